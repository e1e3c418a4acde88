"""Predicting a sum of skewed amounts, such as the costs of tasks, from a sample of them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from math import exp, expm1, log, log1p, sqrt
from random import Random
from statistics import NormalDist, fmean, median, quantiles, variance

from pytest_bakeoff.stats.rates import Interval

# With fewer, the spread is all but unknown.
MIN_SAMPLE = 3
_DRAWS, _QUANTILES, _BISECTIONS = 20_000, 200, 20
_TAIL = 0.025
# As a share of the median. The logarithm of an amount near 0 would pass for a huge spread.
_FLOOR = 0.05
_SMALLEST_VARIANCE, _LARGEST_VARIANCE = 1e-24, 100


def mean_prediction_interval(sample: Sequence[float], count: int) -> Interval:
    """Return a 95% interval for the mean of ``count`` further amounts, taken to be log-normal.

    It is the predictive interval under the usual vague prior. A sum of
    log-normal amounts is itself taken to be log-normal (Fenton and Wilkinson). Student's interval
    would be too low, because a small sample seldom holds one of the dearest amounts.
    """
    if not any(sample):
        return Interval(0, 0)
    floor = _FLOOR * median(filter(None, sample))
    logs = [log(max(amount, floor)) for amount in sample]
    centre, spread = fmean(logs), variance(logs)
    # The logarithm of the mean is a mixture of normals, one for each likely true variance.
    mixture = []
    for ratio in _variance_ratios(len(sample) - 1):
        of_one = min(max(spread * ratio, _SMALLEST_VARIANCE), _LARGEST_VARIANCE)
        of_mean = log1p(expm1(of_one) / count)
        mixture.append(
            NormalDist(centre + (of_one - of_mean) / 2, sqrt(of_one / len(sample) + of_mean))
        )
    low, high = (exp(_quantile(mixture, share)) for share in (_TAIL, 1 - _TAIL))
    return Interval(min(low, fmean(sample)), max(high, fmean(sample)))


@lru_cache(maxsize=4)
def _variance_ratios(freedom: int) -> list[float]:
    """Return evenly spaced quantiles of the true variance over the sample's, from seeded draws."""
    random = Random(0)
    draws = [freedom / random.gammavariate(freedom / 2, 2) for _ in range(_DRAWS)]
    return quantiles(draws, n=2 * _QUANTILES)[::2]


def _quantile(mixture: Sequence[NormalDist], share: float) -> float:
    each = [part.inv_cdf(share) for part in mixture]
    low, high = min(each), max(each)
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        is_below = fmean([part.cdf(middle) for part in mixture]) < share
        low, high = (middle, high) if is_below else (low, middle)
    return low
