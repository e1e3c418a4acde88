import pytest

from pytest_bakeoff.stats.sample_size import PairedDesign
from pytest_bakeoff.stats.totals import mean_prediction_interval
from tests.stats.forecast_simulation import cost_coverage, log_normal, power
from tests.stats.simulation import EVEN


@pytest.mark.parametrize("sample", [3, 10, 30])
def test_the_interval_holds_the_cost_of_skewed_tasks(sample):
    covered, _ = cost_coverage(100, sample, 40, log_normal(1), trials=1)
    assert 0.9 <= covered < 1


def test_free_tasks_give_an_interval_too():
    assert mean_prediction_interval([0, 0, 0], 10) == (0, 0)
    low, high = mean_prediction_interval([0, 1, 2], 10)
    assert 0 < low < 1 < high


def test_the_tasks_that_a_pilot_asks_for_are_enough_for_the_paired_test():
    shown, _ = power(100, 20, 1, EVEN, 0.25)
    assert 0.7 <= shown <= 0.9


def test_more_agents_need_more_tasks_and_under_six_show_nothing():
    two, eight = (PairedDesign(0.2, agents, 1) for agents in (2, 8))
    assert two.tasks_needed(0.05) < eight.tasks_needed(0.05)
    assert two.smallest_difference(two.tasks_needed(0.05)) == 0.05
    assert two.smallest_difference(5) is None
