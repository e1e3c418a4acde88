"""Seeded pilots, to compare a forecast with what the whole run then gives."""

from random import Random
from statistics import fmean, median

from pytest_bakeoff.reports.forecast import Workload
from pytest_bakeoff.stats.comparisons import paired_lead
from pytest_bakeoff.stats.sample_size import PairedDesign, paired_noise
from tests.stats.simulation import draw_run, draw_tasks, mean_of
from tests.store.rows import row

PRICES = {"cheap": 0.3, "dear": 2.0}


def log_normal(sigma):
    return lambda random: random.lognormvariate(0, sigma)


def cost_coverage(runs, sample, tasks, draw_size, trials=2):
    """How often the interval holds the cost of the other tasks, and its usual upper limit.

    A task has a size that all of its trials share. Each trial varies around that.
    """
    random, covered, limits = Random(4), 0, []
    turns = [(agent, trial) for agent in PRICES for trial in range(1, trials + 1)]
    left = Workload([(f"t{task}", agent) for task in range(sample, tasks) for agent, _ in turns])
    for _ in range(runs):
        costs = [
            [size * PRICES[agent] * random.lognormvariate(0, 0.3) for agent, _ in turns]
            for size in [draw_size(random) for _ in range(tasks)]
        ]
        low, high = left.cost(
            row(task=f"t{task}", agent=agent, trial=trial, cost_usd=cost)
            for task in range(sample)
            for (agent, trial), cost in zip(turns, costs[task], strict=True)
        ).interval
        actual = sum(map(sum, costs[sample:]))
        covered += low <= actual <= high
        limits.append(high / actual)
    return covered / runs, median(limits)


def power(runs, sample, trials, shape, difference, agents=2):
    """How often the report's test shows a real difference, on the tasks that a pilot asked for."""
    random, kept = Random(5), 1 - difference / mean_of(shape)

    def draw_pair(tasks):
        chances = draw_tasks(random, tasks, shape)
        return [draw_run(random, [p * share for p in chances], trials) for share in (1, kept)]

    def needed():
        differences = [a.rate - b.rate for a, b in zip(*draw_pair(sample), strict=True)]
        design = PairedDesign(paired_noise([differences], trials), agents, trials)
        return design.tasks_needed(difference)

    sizes = [needed() for _ in range(runs)]
    shown = [paired_lead(*draw_pair(size), agents=agents).significant for size in sizes]
    return fmean(shown), median(sizes)
