"""Seeded simulations. `python -m tests.stats.simulation` prints the figures in the docs."""

from random import Random
from statistics import fmean

from pytest_bakeoff.stats.comparisons import Z_LEVEL, mean_rise, pass_rate_drop
from pytest_bakeoff.stats.power import minimum_detectable_effect
from pytest_bakeoff.stats.rates import Tally, pass_rate_interval, pooled

# Beta distributions of a task's chance of passing. Most real tasks are nearly sure either way.
POLARISED, EVEN, HARD = (0.3, 0.3), (2, 2), (0.3, 1.2)


def mean_of(shape):
    return shape[0] / sum(shape)


def draw_tasks(random, tasks, shape):
    return [random.betavariate(*shape) for _ in range(tasks)]


def draw_run(random, chances, trials):
    return [Tally(sum(random.random() < p for _ in range(trials)), trials) for p in chances]


def coverage(runs, tasks, trials, shape, *, as_independent=False):
    """How often the interval holds the true pass rate."""
    random, covered = Random(1), 0
    for _ in range(runs):
        tallies = draw_run(random, draw_tasks(random, tasks, shape), trials)
        if as_independent:
            passed, total = pooled(tallies)
            tallies = [Tally(1, 1)] * passed + [Tally(0, 1)] * (total - passed)
        low, high = pass_rate_interval(tallies)
        covered += low <= mean_of(shape) <= high
    return covered / runs


def drops(runs, tasks, trials, shape, *, drop=0.0, agents=1):
    """The gate's findings when every task's chance shrinks by one factor."""
    random, kept = Random(2), 1 - drop / mean_of(shape)
    for _ in range(runs * agents):
        chances = draw_tasks(random, tasks, shape)
        baseline = draw_run(random, chances, trials)
        current = draw_run(random, [p * kept for p in chances], trials)
        yield pass_rate_drop(baseline, current, agents=agents)


def alarms(runs, tasks, trials, shape, *, drop=0.0, agents=1):
    """How often the pass-rate gate fires for any agent."""
    fired = [
        each.regression for each in drops(runs, tasks, trials, shape, drop=drop, agents=agents)
    ]
    return fmean(any(fired[run * agents : (run + 1) * agents]) for run in range(runs))


def stated_effect(tasks, trials, shape):
    random = Random(3)
    runs = [draw_run(random, draw_tasks(random, tasks, shape), trials) for _ in range(100)]
    return fmean(minimum_detectable_effect(run, run) for run in runs)


def cost_alarms(runs, tasks, *, factor=1.0):
    """How often the threshold is passed, and how often the gate fires, at one trial a task."""
    random, rises = Random(4), []
    for _ in range(runs):
        usual = [random.lognormvariate(0, 0.8) for _ in range(tasks)]
        baseline = [cost * random.lognormvariate(0, 0.5) for cost in usual]
        current = [cost * factor * random.lognormvariate(0, 0.5) for cost in usual]
        rises.append(mean_rise(baseline, current, max_percent=25))
    past_threshold = fmean(rise.paired_p is not None for rise in rises)
    return past_threshold, fmean(rise.regression for rise in rises)


def main(runs=2000):
    for tasks, trials in ((10, 3), (30, 1), (30, 5), (50, 3)):
        for name, shape in (("polarised", POLARISED), ("even", EVEN), ("hard", HARD)):
            setting = runs, tasks, trials, shape
            effect = stated_effect(tasks, trials, shape)
            by_z = fmean(each.z_p < Z_LEVEL for each in drops(*setting, drop=0.1))
            at_effect = f"{alarms(*setting, drop=effect):.0%}" if effect < mean_of(shape) else "-"
            print(
                f"{tasks} x {trials} {name}: coverage {coverage(*setting):.1%}"
                f" (pooled {coverage(*setting, as_independent=True):.1%}),"
                f" false alarms {alarms(*setting):.1%},"
                f" 10 points caught {alarms(*setting, drop=0.1):.0%} (z alone {by_z:.0%}),"
                f" stated effect {effect:.0%} caught {at_effect}"
            )
    print(f"50 x 3 even, 5 agents: false alarms {alarms(runs, 50, 3, EVEN, agents=5):.1%}")
    for factor in (1.0, 1.6):
        threshold, gate = cost_alarms(runs // 4, 30, factor=factor)
        print(f"cost x {factor}: past the threshold {threshold:.1%}, gate fires {gate:.1%}")


if __name__ == "__main__":
    main()
