"""How often a pilot's interval holds the real cost, and whether the tasks it asks for are enough.

Run: python -m tests.benchmarks.forecasts [RUNS]
"""

import sys

from tests.stats.forecast_simulation import cost_coverage, log_normal, power
from tests.stats.simulation import EVEN, POLARISED

SAMPLES = (3, 5, 10, 20, 30)
LOG_NORMAL = {f"log-normal, sigma {sigma}": log_normal(sigma) for sigma in (0.5, 1, 1.5)}
OTHERS = {
    "exponential": lambda random: random.expovariate(1),
    "one task in 20 costs tenfold": lambda random: 10 if random.random() < 0.05 else 1,
}


def main(runs=1000):
    print("Coverage (median upper limit over the real cost), by sample:", *SAMPLES, sep=" | ")
    worst = 1
    for tasks in (40, 200):
        for name, draw_size in (LOG_NORMAL | OTHERS).items():
            found = [cost_coverage(runs, sample, tasks, draw_size) for sample in SAMPLES]
            if name in LOG_NORMAL:
                worst = min(worst, *(covered for covered, _ in found))
            cells = (f"{covered:.1%} ({limit:,.1f})" for covered, limit in found)
            print(f"{tasks} tasks, {name}", *cells, sep=" | ", flush=True)
    print("Power for 10 points (median tasks asked for), by sample:", *SAMPLES, sep=" | ")
    for name, shape in {"polarised": POLARISED, "even": EVEN}.items():
        for trials in (1, 3):
            found = (power(runs // 5, sample, trials, shape, 0.1) for sample in SAMPLES)
            cells = (f"{shown:.0%} ({size:.0f})" for shown, size in found)
            print(f"{name}, {trials} a task", *cells, sep=" | ", flush=True)
    lowest = 0.95 - 3 * (0.95 * 0.05 / runs) ** 0.5
    return 0 if worst >= lowest else "A target is missed: 95% coverage of log-normal costs."


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
