"""The effect of one change to an agent, paired by task.

``comparisons`` is how many effects are judged at once. The level is divided among them
(Bonferroni), so that all of their intervals hold together 95% of the time.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import exp, fsum, log, sqrt
from statistics import NormalDist, fmean
from typing import NamedTuple

from pytest_bakeoff.stats.comparisons import PAIRED_LEVEL, two_sided_p
from pytest_bakeoff.stats.rates import Interval

_FEWEST_TASKS = 6
# A smaller total counts as 0, and a wider interval as none, so that no figure overflows.
_SMALLEST_TOTAL, _WIDEST = 1e-9, 1e9


class RateEffect(NamedTuple):
    """A change in pass rate. ``p`` is two-sided, and corrected."""

    difference: float
    interval: Interval
    p: float

    @property
    def is_shown(self) -> bool:
        return self.interval.low > 0 or self.interval.high < 0


class Ratio(NamedTuple):
    """One total divided by another. Too few tasks give no interval."""

    ratio: float
    interval: Interval | None

    @property
    def is_shown(self) -> bool:
        return bool(self.interval and (self.interval.low > 1 or self.interval.high < 1))


def rate_effect(differences: Sequence[float], *, comparisons: int = 1) -> RateEffect:
    """Estimate a change in pass rate from each task's own.

    The interval is Agresti and Min's: it adds two made-up tasks, on average half a win and half a
    loss, since a few tasks that happen to agree have no variance. It reaches 0 unless the sign-flip
    test is significant. If that is, enough tasks differ to show how large a win can be.
    """
    p = min(two_sided_p(differences) * comparisons, 1.0)
    win = max(map(abs, differences)) if p <= PAIRED_LEVEL else 1
    size = len(differences) + 2
    centre = fsum(differences) / size
    variance = (fsum(each**2 for each in differences) + win**2) / size - centre**2
    half_width = _z(comparisons) * sqrt(variance / size)
    low, high = max(centre - half_width, -1.0), min(centre + half_width, 1.0)
    if p > PAIRED_LEVEL:
        low, high = min(low, 0.0), max(high, 0.0)
    return RateEffect(fmean(differences), Interval(low, high), p)


def paired_ratio(pairs: Sequence[tuple[float, float]], *, comparisons: int = 1) -> Ratio | None:
    """Divide the tasks' total after a change by that before it. None if either is 0.

    The interval is Student's, on the logarithm and with the jackknife's variance.
    """
    before, after = (fsum(pair[side] for pair in pairs) for side in (0, 1))
    if min(before, after) < _SMALLEST_TOTAL:
        return None
    ratio, size = after / before, len(pairs)
    without_each = [(before - old, after - new) for old, new in pairs]
    if size < _FEWEST_TASKS or min(map(min, without_each)) < _SMALLEST_TOTAL:
        return Ratio(ratio, None)
    squares = fsum(log(new / old / ratio) ** 2 for old, new in without_each)
    half_width = _t(comparisons, size - 1) * sqrt(squares)
    if half_width > log(_WIDEST):
        return Ratio(ratio, None)
    factor = exp(half_width)
    return Ratio(ratio, Interval(round(ratio / factor, 9), round(ratio * factor, 9)))


def _z(comparisons: int) -> float:
    return NormalDist().inv_cdf(1 - PAIRED_LEVEL / 2 / comparisons)


def _t(comparisons: int, degrees: int) -> float:
    """Return Student's critical value, by Gaver and Kafadar's approximation."""
    return sqrt(degrees * (exp(_z(comparisons) ** 2 * (degrees - 1.5) / (degrees - 1) ** 2) - 1))
