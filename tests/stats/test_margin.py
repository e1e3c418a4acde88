from math import sqrt

import pytest

from pytest_bakeoff.stats.margin import within_margin_p
from pytest_bakeoff.stats.significance import upper_tail
from tests.stats.recommendation_simulation import CHANCES, POLARISED, TRAPS, answers


@pytest.mark.parametrize(("won", "lost", "n"), [(0, 0, 80), (5, 0, 30), (12, 9, 100), (0, 2, 200)])
def test_with_single_trials_the_margin_test_is_tangos(won, lost, n):
    margin = 0.05
    linear = -won - lost - (2 * n - won + lost) * margin
    constant = lost * margin * (1 + margin)
    loss = (sqrt(linear**2 - 8 * n * constant) - linear) / (4 * n)
    z = (won - lost + n * margin) / sqrt(n * (2 * loss - margin * (1 + margin)))
    differences = [1] * won + [-1] * lost + [0] * (n - won - lost)
    assert within_margin_p(differences, margin) == pytest.approx(upper_tail(z))


@pytest.mark.parametrize("trap", TRAPS)
def test_a_worse_agent_is_rarely_the_clear_choice(trap):
    assert answers(100, TRAPS[trap], 30, 2, POLARISED)["clear", False] <= 0.05


def test_a_much_better_agent_is_usually_the_clear_choice():
    assert answers(50, CHANCES["20 points better"], 30, 5, POLARISED)["clear", True] >= 0.8
