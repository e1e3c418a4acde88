"""Predicting a sum of skewed amounts, such as the costs of tasks, from a sample of them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from math import exp, expm1, log, log1p, sqrt
from random import Random
from statistics import fmean, median, variance

from pytest_bakeoff.stats.rates import Interval

# With fewer, the spread is all but unknown.
MIN_SAMPLE = 3
_DRAWS = 2000
_TAIL = 0.025
# As a share of the median. The logarithm of an amount near 0 would pass for a huge spread.
_FLOOR = 0.05
_LARGEST_EXPONENT = 100


def mean_prediction_interval(sample: Sequence[float], count: int) -> Interval:
    """Return a 95% interval for the mean of ``count`` further amounts, taken to be log-normal.

    It is the predictive interval under the usual vague prior, from seeded draws. A sum of
    log-normal amounts is itself taken to be log-normal (Fenton and Wilkinson). Student's interval
    would be too low, because a small sample seldom holds one of the dearest amounts.
    """
    if not any(sample):
        return Interval(0, 0)
    floor = _FLOOR * median(filter(None, sample))
    logs = [log(max(amount, floor)) for amount in sample]
    centre, spread = fmean(logs), variance(logs)
    means = []
    for ratio, centre_error, noise in _draws(len(sample)):
        of_one = min(spread * ratio, _LARGEST_EXPONENT)
        of_mean = log1p(expm1(of_one) / count)
        location = centre + centre_error * sqrt(of_one) + (of_one - of_mean) / 2
        means.append(location + noise * sqrt(of_mean))
    means.sort()
    low, high = means[round(_TAIL * _DRAWS)], means[-round(_TAIL * _DRAWS)]
    return Interval(min(exp(low), fmean(sample)), max(exp(high), fmean(sample)))


@lru_cache(maxsize=4)
def _draws(size: int) -> list[tuple[float, float, float]]:
    """Return draws of the true variance over the sample's, the error of its mean, and a z-score."""
    random, freedom = Random(0), size - 1
    return [
        (
            freedom / random.gammavariate(freedom / 2, 2),
            random.gauss(0, 1 / sqrt(size)),
            random.gauss(0, 1),
        )
        for _ in range(_DRAWS)
    ]
