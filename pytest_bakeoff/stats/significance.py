"""The two-proportion z-test and the sign-flip test."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from math import comb, erfc, fsum, gcd, lcm, sqrt
from random import Random

from pytest_bakeoff.stats.rates import Tally

# Differences become whole numbers, so that 1/3 + 2/3 and 1 are the same sum.
_UNITS = lcm(*range(1, 31))
_MAX_EXACT_DIFFERENCES = 500
_MAX_EXACT_STEPS = 2**16
_DRAWS = 20_000
# A sum is as good as normal if no one difference has more than this share of its variance.
_NORMAL_SHARE = 0.01


def two_proportion_z(first: Tally, second: Tally) -> float:
    """Return the pooled z-score: positive if the first passes more, 0 if all trials agree."""
    rate = (first.passed + second.passed) / (first.trials + second.trials)
    error = sqrt(rate * (1 - rate) * (1 / first.trials + 1 / second.trials))
    return (first.rate - second.rate) / error if error else 0.0


def upper_tail(z: float) -> float:
    """Return the one-sided p-value of a z-score."""
    return erfc(z / sqrt(2)) / 2


def sign_flip_p(differences: Iterable[float]) -> float:
    """Return the chance of a sum at least this large if each difference could have had either sign.

    Exact where that is cheap, else from the normal distribution or, for a few or very unequal
    differences, from seeded draws. The order of the input never matters.
    """
    units = [unit for difference in differences if (unit := round(difference * _UNITS))]
    sizes = sorted(Counter(map(abs, units)).items())
    # One unit of slack for each rounding, so that a tie with the observed sum still counts.
    observed = sum(unit for unit in units if unit > 0) - len(units)
    chances = _exact_sums(sizes) if len(units) <= _MAX_EXACT_DIFFERENCES else None
    if chances is not None:
        return min(fsum(chance for total, chance in chances.items() if total >= observed), 1.0)
    squares = sum(unit**2 for unit in units)
    if sizes[-1][0] ** 2 <= _NORMAL_SHARE * squares:
        half_step = gcd(*units)  # The correction for continuity.
        return upper_tail((sum(units) - half_step) / sqrt(squares))
    coins = Random(0).getrandbits
    as_large = sum(
        sum([size * coins(count).bit_count() for size, count in sizes]) >= observed
        for _ in range(_DRAWS)
    )
    return (as_large + 1) / (_DRAWS + 1)


def _exact_sums(sizes: list[tuple[int, int]]) -> dict[int, float] | None:
    """Return the chance of each sum of the positive differences, or None if there are too many
    sums.
    """
    chances = {0: 1.0}
    for size, count in sizes:
        if len(chances) * (count + 1) > _MAX_EXACT_STEPS:
            return None
        extended: defaultdict[int, float] = defaultdict(float)
        for positive in range(count + 1):
            weight = comb(count, positive) / 2**count
            for total, chance in chances.items():
                extended[total + positive * size] += chance * weight
        chances = extended
    return chances
