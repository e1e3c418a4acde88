"""How often the recommendation is wrong, and how often it speaks.

Run: python -m tests.benchmarks.recommendation [RUNS]
"""

import sys

from tests.stats.recommendation_simulation import CHANCES, EVEN, POLARISED, TRAPS, answers

SIZES = ((30, 1), (30, 5), (100, 1), (100, 3))


def measure(runs, agents):
    """The answers at each size, half of the runs with each distribution of tasks."""
    for size in SIZES:
        first, second = (answers(runs // 2, agents, *size, shape) for shape in (POLARISED, EVEN))
        total = first + second
        yield {key: total[key] / 2 for key in (("clear", False), ("clear", True), ("lean", True))}


def main(runs=1000):
    print("Tasks x trials:", *(f"{tasks} x {trials}" for tasks, trials in SIZES), sep=" | ")
    worst = 0
    for name, agents in TRAPS.items():
        wrong = [each["clear", False] for each in measure(runs, agents)]
        worst = max(worst, *wrong)
        print(name, *(f"{each:.1%}" for each in wrong), sep=" | ", flush=True)
    print("Right and clear (right and clear or lean):")
    for name, agents in CHANCES.items():
        cells = (
            f"{each['clear', True]:.0%} ({each['clear', True] + each['lean', True]:.0%})"
            for each in measure(runs, agents)
        )
        print(name, *cells, sep=" | ", flush=True)
    return 0 if worst <= 0.05 else "A target is missed: a wrong `clear` in at most 5% of runs."


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
