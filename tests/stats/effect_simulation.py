"""Seeded experiments in which one axis has a known effect and the others have none."""

from collections import Counter
from itertools import product
from random import Random

from pytest_bakeoff.reports.effects import find_effects
from pytest_bakeoff.reports.runs import group_results
from tests.stats.simulation import draw_tasks
from tests.store.rows import row

AXES = {"model": ("small", "large"), "prompt": ("plain", "tdd"), "skills": ("off", "on")}
COST_RATIO = 3


def draw_experiment(random, tasks, trials, shape, effect, *, errors=0.05):
    """The large model passes ``effect`` more and costs three times as much. Nothing else counts."""
    best = shape[0] / sum(shape)
    for task, ease in enumerate(draw_tasks(random, tasks, shape)):
        size = random.lognormvariate(0, 0.8)
        for index, cell in enumerate(product(*AXES.values())):
            is_large = "large" in cell
            for trial in range(1, trials + 1):
                passed = random.random() < ease * (1 if is_large else 1 - effect / best)
                is_error = random.random() < errors
                yield row(
                    "error" if is_error else "resolved" if passed else "unresolved",
                    task=str(task),
                    agent="/".join(("a", *cell)),
                    trial=trial,
                    experiment="a",
                    axes=dict(zip(AXES, cell, strict=True)),
                    matrix_index=index,
                    cost_usd=size * (COST_RATIO if is_large else 1) * random.lognormvariate(0, 0.5),
                )


def outcomes(runs, tasks, trials, shape, effect):
    """The share of runs in which each of these happens."""
    random, counts = Random(f"{tasks} {trials} {shape} {effect}"), Counter()
    for _ in range(runs):
        effects = find_effects(group_results(draw_experiment(random, tasks, trials, shape, effect)))
        for each in effects:
            counts["found"] += each.axis == "model" and each.pass_rate.interval.low > 0
        true = [(each, effect if each.axis == "model" else 0) for each in effects]
        counts["names another"] += any(e.pass_rate.is_shown for e, size in true if not size)
        counts["or for cost"] += any(
            each.pass_rate.is_shown or each.cost.is_shown
            for each in effects
            if each.axis != "model"
        )
        counts["covers"] += all(holds(e.pass_rate.interval, size) for e, size in true)
        counts["covers cost"] += all(
            holds(each.cost.interval, COST_RATIO if each.axis == "model" else 1)
            for each in effects
            if each.cost.interval
        )
    return {key: count / runs for key, count in counts.items()}


def holds(interval, value):
    return interval.low <= value <= interval.high
