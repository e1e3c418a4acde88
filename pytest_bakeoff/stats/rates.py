"""Pass rates, their confidence intervals, pass@k and pass^k."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import sqrt
from statistics import NormalDist, fmean, variance
from typing import NamedTuple

_Z_95 = NormalDist().inv_cdf(0.975)


class Tally(NamedTuple):
    """One agent's scored trials of one task. There is at least one."""

    passed: int
    trials: int

    @property
    def rate(self) -> float:
        return self.passed / self.trials


class Interval(NamedTuple):
    low: float
    high: float

    def overlaps(self, other: Interval) -> bool:
        return self.low <= other.high and other.low <= self.high


def pooled(tallies: Sequence[Tally]) -> Tally:
    return Tally(sum(each.passed for each in tallies), sum(each.trials for each in tallies))


def pass_rate(tallies: Sequence[Tally]) -> float:
    """Return the mean of the tasks' pass rates, so that every task has the same weight."""
    return fmean([tally.rate for tally in tallies])


def pass_rate_interval(tallies: Sequence[Tally]) -> Interval:
    """Return Wilson's 95% interval on the effective number of trials."""
    rate, size = pass_rate(tallies), _effective_trials(tallies)
    shrink = _Z_95**2 / size
    centre = (rate + shrink / 2) / (1 + shrink)
    margin = _Z_95 * sqrt((rate * (1 - rate) + shrink / 4) / size) / (1 + shrink)
    # The ends are exact, where rounding would leave 0 or 1 just outside.
    return Interval(centre - margin if rate > 0 else 0.0, centre + margin if rate < 1 else 1.0)


def _effective_trials(tallies: Sequence[Tally]) -> float:
    """Return how many independent trials would be as informative.

    Those of one task are correlated.
    """
    tasks, trials = len(tallies), pooled(tallies).trials
    spread = variance(tally.rate for tally in tallies) if 1 < tasks < trials else 0
    if not spread:
        return tasks
    rate = pass_rate(tallies)
    return min(max(rate * (1 - rate) / (spread / tasks), tasks), trials)


def pass_hat_k(tallies: Sequence[Tally]) -> dict[int, float]:
    """Return, for each k, the chance that all of k trials pass: C(c, k) / C(n, k).

    The mean is over the tasks that have at least k trials.
    """
    chances: defaultdict[int, float] = defaultdict(float)
    tasks: Counter[int] = Counter()
    for (passed, trials), count in Counter(tallies).items():
        chance = 1.0
        for drawn in range(trials):
            chance *= max(passed - drawn, 0) / (trials - drawn)
            chances[drawn + 1] += count * chance
            tasks[drawn + 1] += count
    return {k: total / tasks[k] for k, total in chances.items()}


def pass_at_k(tallies: Sequence[Tally]) -> dict[int, float]:
    """Return, for each k, the chance that any of k trials passes: 1 - C(n - c, k) / C(n, k)."""
    failures = [Tally(trials - passed, trials) for passed, trials in tallies]
    return {k: 1 - all_fail for k, all_fail in pass_hat_k(failures).items()}
