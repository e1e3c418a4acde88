from math import log, sqrt
from statistics import NormalDist, stdev

import pytest
from scipy import stats

from pytest_bakeoff.stats.effects import paired_ratio, rate_effect
from tests.stats.effect_simulation import outcomes
from tests.stats.recommendation_simulation import EVEN


def test_with_single_trials_the_interval_is_agresti_and_mins():
    won, lost, tasks = 20, 4, 60
    size = tasks + 2
    error = sqrt((won + lost + 1) - (won - lost) ** 2 / size) / size
    half_width = NormalDist().inv_cdf(0.975) * error
    effect = rate_effect([1] * won + [-1] * lost + [0] * (tasks - won - lost))
    centre = (won - lost) / size
    assert effect.interval == pytest.approx((centre - half_width, centre + half_width))


@pytest.mark.parametrize(("comparisons", "fewest"), [(1, 6), (2, 7), (3, 7), (4, 8)])
@pytest.mark.parametrize("sign", [1, -1])
def test_an_effect_is_not_shown_on_fewer_tasks_than_the_exact_test_needs(comparisons, fewest, sign):
    assert rate_effect([sign] * fewest, comparisons=comparisons).is_shown
    assert not rate_effect([sign] * (fewest - 1), comparisons=comparisons).is_shown


def test_tasks_that_all_agree_do_not_prove_that_there_is_no_effect():
    low, high = rate_effect([0] * 10).interval
    assert low < -0.1 < 0.1 < high


def test_a_ratio_is_of_the_totals_and_needs_a_few_tasks_for_an_interval():
    assert paired_ratio([(1, 1), (9, 19)]) == (2, None)
    assert paired_ratio([(0, 1)] * 10) is None
    assert not paired_ratio([(0.1 + 0.2, 0.3)] * 10).is_shown


@pytest.mark.parametrize("tasks", [6, 12, 100])
def test_a_ratios_interval_is_students(tasks):
    costs = [1.0, 1.02] * (tasks // 2)
    ratio, interval = paired_ratio([(1, cost) for cost in costs], comparisons=9)
    error = stdev(costs) / sqrt(tasks - 1) / ratio
    expected = stats.t.ppf(1 - 0.025 / 9, tasks - 1) * error
    assert log(interval.high / ratio) == pytest.approx(expected, rel=0.02)


def test_the_true_axis_is_found_and_another_rarely_named():
    shares = outcomes(100, 30, 2, EVEN, 0.2)
    assert shares["found"] >= 0.9
    assert shares["names another"] <= 0.05
    assert min(shares["covers"], shares["covers cost"]) >= 0.9


def test_extreme_amounts_give_no_ratio_or_no_interval():
    assert paired_ratio([(1e-320, 1e15)] * 6) is None
    assert paired_ratio([(1e6, 1e-9), (1e-9, 1e6), *[(1e-9, 1e-9)] * 4], comparisons=99) == (
        1,
        None,
    )
