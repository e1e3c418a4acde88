"""How often an experiment finds a true effect, and names a false one.

Run: python -m tests.benchmarks.effects [RUNS]
"""

import sys

from tests.stats.effect_simulation import outcomes
from tests.stats.recommendation_simulation import EVEN, POLARISED

SIZES = ((10, 1), (30, 1), (30, 3), (100, 1))


def main(runs=1000):
    worst = 0
    for effect in (0, 0.1, 0.2):
        for size in SIZES:
            halves = [outcomes(runs // 2, *size, shape, effect) for shape in (POLARISED, EVEN)]
            shares = {key: (halves[0][key] + halves[1][key]) / 2 for key in halves[0]}
            worst = max(worst, shares["names another"])
            cells = (f"{key} {share:.1%}" for key, share in shares.items())
            print(
                f"{effect * 100:g} points", "{} x {}".format(*size), *cells, sep=" | ", flush=True
            )
    return 0 if worst <= 0.05 else "A target is missed: a false effect in at most 5% of runs."


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
