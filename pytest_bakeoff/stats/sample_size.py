"""How many tasks the paired test of two agents needs, judged from a few."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from math import ceil, comb, log2
from statistics import NormalDist, fmean, variance
from typing import NamedTuple

from pytest_bakeoff.stats.comparisons import PAIRED_LEVEL
from pytest_bakeoff.stats.power import POWER


class PairedDesign(NamedTuple):
    """A comparison of ``agents`` agents with ``trials`` trials of each task.

    ``noise`` is the variance of a task's difference in pass rate between two of them.
    """

    noise: float
    agents: int
    trials: int

    def tasks_needed(self, difference: float) -> int:
        """Return the tasks with which ``paired_lead`` shows this difference 80% of the time."""
        level = PAIRED_LEVEL / 2 / comb(self.agents, 2)
        step = 1 / self.trials
        # To lead at all, an agent must differ on some tasks, by one trial at least.
        noise = max(self.noise, difference * (step - difference))
        # The test takes its variance around 0, and is exact, which costs about one more step.
        errors = NormalDist().inv_cdf(1 - level) * (noise + difference**2) ** 0.5
        errors += NormalDist().inv_cdf(POWER) * noise**0.5
        by_variance = (errors / difference) ** 2 + step / difference
        # However steady the agents, n flipped signs cannot give a p-value below 1 / 2**n.
        return ceil(max(by_variance, -log2(level)))

    def smallest_difference(self, tasks: int) -> float | None:
        """Return the least difference, in hundredths, for which these tasks are enough."""
        points = bisect_left(
            range(101), True, lo=1, key=lambda each: self.tasks_needed(each / 100) <= tasks
        )
        return points / 100 if points <= 100 else None


def paired_noise(pairs: Sequence[Sequence[float]], trials: int) -> float:
    """Estimate ``noise`` from each pair's differences, of which there are at least two.

    One made-up task is added on which luck alone decides, since a few tasks that happen to agree
    have no variance.
    """
    return fmean((variance(each) * (len(each) - 1) + 1 / trials) / len(each) for each in pairs)
