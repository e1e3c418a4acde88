import pytest

from tests.stats import simulation
from tests.stats.simulation import EVEN, HARD, POLARISED


@pytest.mark.parametrize("shape", [POLARISED, EVEN, HARD])
def test_the_interval_covers_the_true_rate_about_95_times_in_100(shape):
    assert 0.92 <= simulation.coverage(600, 30, 5, shape) <= 0.98


def test_an_interval_that_took_trials_as_independent_would_not():
    assert simulation.coverage(300, 30, 5, POLARISED, as_independent=True) < 0.8


@pytest.mark.parametrize("agents", [1, 4])
def test_an_unchanged_agent_rarely_fires_the_gate_however_many_there_are(agents):
    assert simulation.alarms(500, 30, 3, EVEN, agents=agents) <= 0.055


@pytest.mark.parametrize(("tasks", "trials"), [(50, 3), (30, 5)])
def test_the_stated_minimum_effect_is_caught_four_times_in_five_and_half_of_it_is_not(
    tasks, trials
):
    effect = simulation.stated_effect(tasks, trials, POLARISED)
    assert simulation.alarms(300, tasks, trials, POLARISED, drop=effect) >= 0.75
    assert simulation.alarms(300, tasks, trials, POLARISED, drop=effect / 2) < 0.7


def test_the_sign_flip_test_spares_the_cost_gate_false_alarms_and_little_power():
    past_threshold, fired = simulation.cost_alarms(300, 10)
    assert fired <= 0.06 < past_threshold
    assert simulation.cost_alarms(100, 10, factor=2.5)[1] > 0.9
