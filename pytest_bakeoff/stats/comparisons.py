"""Two agents, or two runs of one, on the same tasks.

Both sequences of a comparison list the tasks in the same order. ``agents`` is how many agents are
judged at once: each level is divided among them (Bonferroni), so that more agents do not bring
more false alarms.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import comb, log
from statistics import fmean
from typing import NamedTuple

from pytest_bakeoff.stats.rates import Tally, pooled
from pytest_bakeoff.stats.significance import sign_flip_p, two_proportion_z, upper_tail

PAIRED_LEVEL = 0.05
Z_LEVEL = 0.025  # z > 1.96
_EPSILON = 1e-6  # Stands in for 0, which has no logarithm.


class PairedLead(NamedTuple):
    """How far one agent is ahead of another. ``p`` is two-sided, and corrected."""

    difference: float
    wins: int
    losses: int
    p: float

    @property
    def significant(self) -> bool:
        return self.p <= PAIRED_LEVEL


class PassRateDrop(NamedTuple):
    """A fall in pass rate. The p-values are one-sided, and not corrected."""

    z: float
    z_p: float
    paired_p: float
    regression: bool


class MeanRise(NamedTuple):
    """A change in a mean. ``paired_p`` is None unless the mean is past its threshold."""

    baseline: float
    current: float
    paired_p: float | None
    regression: bool


def paired_lead(first: Sequence[Tally], second: Sequence[Tally], *, agents: int = 2) -> PairedLead:
    """Compare two agents task by task.

    The p-value is corrected for all pairs of agents, as the results decide which are shown.
    """
    differences = _differences(first, second)
    return PairedLead(
        difference=fmean(differences),
        wins=sum(each > 0 for each in differences),
        losses=sum(each < 0 for each in differences),
        p=min(two_sided_p(differences) * comb(agents, 2), 1.0),
    )


def two_sided_p(differences: Sequence[float]) -> float:
    """Return the sign-flip test's p-value against a difference in either direction."""
    ahead = differences if fmean(differences) > 0 else [-each for each in differences]
    return min(2 * sign_flip_p(ahead), 1.0)


def pass_rate_drop(
    baseline: Sequence[Tally], current: Sequence[Tally], *, agents: int = 1
) -> PassRateDrop:
    """Test whether the pass rate fell, by a pooled z-test and a paired sign-flip test."""
    differences = _differences(baseline, current)
    z = two_proportion_z(pooled(baseline), pooled(current))
    z_p, paired_p = upper_tail(z), sign_flip_p(differences)
    significant = z_p < Z_LEVEL / agents or paired_p <= PAIRED_LEVEL / agents
    # Pooled trials can fall though no task did, when the runs repeat different tasks more often.
    return PassRateDrop(z, z_p, paired_p, regression=significant and fmean(differences) > 0)


def mean_rise(
    baseline: Sequence[float],
    current: Sequence[float],
    *,
    max_percent: float,
    noise: float = 0,
    agents: int = 1,
) -> MeanRise:
    """Test whether a mean rose past the threshold and ``noise``, consistently across tasks."""
    before, after = fmean(baseline), fmean(current)
    if round(after - before - max(before * max_percent / 100, noise), 12) <= 0:
        return MeanRise(before, after, None, regression=False)
    paired_p = sign_flip_p(
        log(max(new, _EPSILON) / max(old, _EPSILON))
        for old, new in zip(baseline, current, strict=True)
    )
    return MeanRise(before, after, paired_p, regression=paired_p <= PAIRED_LEVEL / agents)


def _differences(first: Sequence[Tally], second: Sequence[Tally]) -> list[float]:
    return [one.rate - other.rate for one, other in zip(first, second, strict=True)]
