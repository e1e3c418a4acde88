"""Statistical power: the smallest change that a run can detect."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from math import ceil, log2, sqrt
from statistics import NormalDist, fmean
from typing import NamedTuple

from pytest_bakeoff.stats.comparisons import PAIRED_LEVEL, Z_LEVEL
from pytest_bakeoff.stats.rates import Tally, pass_rate

POWER = 0.8
ENOUGH_TASKS = 30
_STEPS = 1000


def minimum_detectable_effect(
    baseline: Sequence[Tally],
    current: Sequence[Tally],
    *,
    agents: int = 1,
    tasks: int | None = None,
    trials: int | None = None,
) -> float:
    """Return the smallest drop that the gate catches 80% of the time, or 1 if there is none.

    Only the current run's numbers of trials are used, so that a drop cannot change the answer.
    ``tasks`` and ``trials`` override the size of the runs.
    """
    size, rate = tasks or len(baseline), pass_rate(baseline)
    before, after = (
        fmean([1 / (trials or each.trials) for each in side]) for side in (baseline, current)
    )
    noise = _variance_within_tasks(baseline) * (before + after)
    paired_errors, pooled_errors = (
        _standard_errors_needed(at / agents) for at in (PAIRED_LEVEL, Z_LEVEL)
    )
    # However steady the agent, n flipped signs cannot give a p-value below 1 / 2**n.
    fewest_changed = ceil(log2(agents / PAIRED_LEVEL))

    def is_caught(step: int) -> bool:
        drop = step / _STEPS
        middle = max(rate, drop) - drop / 2
        pooled_error = sqrt(middle * (1 - middle) * (before + after) / size)
        paired_error = sqrt((noise + drop * after) / size)
        return drop >= pooled_errors * pooled_error or (
            drop >= paired_errors * paired_error and drop * size >= fewest_changed
        )

    return bisect_left(range(_STEPS), True, lo=1, key=is_caught) / _STEPS


class RequiredSize(NamedTuple):
    """The tasks, or else the trials, needed to detect ``effect``. None means too many."""

    effect: float
    tasks: int | None
    trials: int | None


def needed_to_detect(
    effect: float, baseline: Sequence[Tally], current: Sequence[Tally], *, agents: int = 1
) -> RequiredSize:
    def fewest(what: str, most: int) -> int | None:
        def is_enough(count: int) -> bool:
            found = minimum_detectable_effect(baseline, current, agents=agents, **{what: count})
            return found <= effect

        count = bisect_left(range(most + 1), True, lo=1, key=is_enough)
        return count if count <= most else None

    return RequiredSize(effect, fewest("tasks", 100_000), fewest("trials", 100))


def _standard_errors_needed(level: float) -> float:
    """Return how many standard errors an effect must span to be found at a one-sided level."""
    return NormalDist().inv_cdf(1 - level) + NormalDist().inv_cdf(POWER)


def _variance_within_tasks(tallies: Sequence[Tally]) -> float:
    repeated = [
        passed * (trials - passed) / (trials * (trials - 1))
        for passed, trials in tallies
        if trials > 1
    ]
    if repeated:
        return fmean(repeated)
    # Single trials cannot tell luck from difficulty, so assume the worst: all luck.
    rate = pass_rate(tallies)
    return rate * (1 - rate)
