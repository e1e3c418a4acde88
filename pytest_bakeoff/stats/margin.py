"""A paired test of non-inferiority: is one agent less than a margin behind another?"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from math import fsum, sqrt
from statistics import fmean

from pytest_bakeoff.stats.significance import upper_tail

_BISECTIONS = 40


def within_margin_p(differences: Sequence[float], margin: float) -> float:
    """Return the one-sided p-value against a true mean difference of ``-margin`` or less.

    The differences are between pass rates, one for each task. This is a score test: it takes the
    variance that they would have at the margin, since a few tasks that happen to agree have none.
    With one trial of each task it is Tango's test for paired proportions.
    """
    excess = fmean(differences) + margin
    if margin >= 1:
        return 0.0
    if round(excess, 12) <= 0:
        return 1.0
    return upper_tail(excess / sqrt(_variance_at_margin(differences, margin) / len(differences)))


def _variance_at_margin(differences: Sequence[float], margin: float) -> float:
    """Return the variance of the likeliest distribution on [-1, 1] whose mean is ``-margin``."""
    shares = {
        difference + margin: count / len(differences)
        for difference, count in Counter(differences).items()
    }
    # Empirical likelihood: find the multiplier at which the reweighted mean is the margin.
    low, high = 0.0, 1 / (1 - margin)
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        mean = fsum(share * value / (1 + middle * value) for value, share in shares.items())
        low, high = (middle, high) if mean > 0 else (low, middle)
    weights = {value: share / (1 + low * value) for value, share in shares.items()}
    # Any weight that is left over goes to a task that is lost outright, though none was seen.
    unseen = max(1 - fsum(weights.values()), 0) * (1 - margin) ** 2
    return unseen + fsum(weight * value**2 for value, weight in weights.items())
