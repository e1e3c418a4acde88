from math import comb
from random import Random

import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.proportion import proportion_confint, proportions_ztest

from pytest_bakeoff.stats.comparisons import mean_rise, paired_lead, pass_rate_drop
from pytest_bakeoff.stats.power import minimum_detectable_effect
from pytest_bakeoff.stats.rates import Tally, pass_at_k, pass_hat_k, pass_rate, pass_rate_interval
from pytest_bakeoff.stats.significance import sign_flip_p, two_proportion_z, upper_tail

PASS, FAIL = Tally(1, 1), Tally(0, 1)
tallies = st.integers(1, 12).flatmap(lambda n: st.builds(Tally, st.integers(0, n), st.just(n)))


def wilson(rate, size):
    return pytest.approx(proportion_confint(rate * size, size, method="wilson"), abs=1e-9)


def scipy_sign_flip(differences, resamples=numpy.inf):
    return stats.permutation_test(
        (differences,),
        numpy.sum,
        permutation_type="samples",
        alternative="greater",
        n_resamples=resamples,
        random_state=0,
    ).pvalue


def test_the_pass_rate_weighs_tasks_and_not_trials():
    assert pass_rate([Tally(9, 9), FAIL]) == 0.5


@given(tallies)
def test_the_interval_is_plain_wilson_at_one_trial(total):
    run = [PASS] * total.passed + [FAIL] * (total.trials - total.passed)
    assert pass_rate_interval(run) == wilson(total.rate, total.trials)


def test_repeated_trials_count_for_as_much_as_they_vary():
    run = [Tally(passed, 5) for passed in (0, 1, 5, 4, 2, 5, 3, 0)]
    size = 0.25 / stats.sem([tally.rate for tally in run]) ** 2
    assert 8 < size < 40
    assert pass_rate_interval(run) == wilson(0.5, size)


@pytest.mark.parametrize(
    ("passes", "size"), [((5, 5, 0, 0), 4), ((2, 3, 2, 3), 20), ((1, 1, 1), 3), ((3,), 1)]
)
def test_the_effective_size_stays_between_tasks_and_trials(passes, size):
    run = [Tally(passed, 5) for passed in passes]
    assert pass_rate_interval(run) == wilson(pass_rate(run), size)


@given(st.lists(tallies, min_size=1))
def test_the_interval_holds_the_rate_and_stays_between_0_and_1(run):
    low, high = pass_rate_interval(run)
    assert 0 <= low <= pass_rate(run) <= high <= 1


@given(st.lists(tallies, min_size=1))
def test_pass_at_k_and_pass_hat_k_match_their_definitions(run):
    for k in range(1, max(n for _, n in run) + 1):
        enough = [(c, n) for c, n in run if n >= k]
        some = numpy.mean([1 - comb(n - c, k) / comb(n, k) for c, n in enough])
        every = numpy.mean([comb(c, k) / comb(n, k) for c, n in enough])
        assert (pass_at_k(run)[k], pass_hat_k(run)[k]) == pytest.approx((some, every))


@given(tallies, tallies)
def test_z_matches_statsmodels(first, second):
    z = two_proportion_z(first, second)
    if first.passed + second.passed in (0, first.trials + second.trials):
        assert z == 0
    else:
        expected = proportions_ztest(*zip(first, second, strict=True), alternative="larger")
        assert (z, upper_tail(z)) == pytest.approx(expected)


@given(st.lists(st.integers(-6, 6), min_size=2, max_size=9), st.sampled_from([1, 3, 6, 37]))
def test_the_exact_sign_flip_test_matches_scipy_ties_included(passes, trials):
    assert sign_flip_p(each / trials for each in passes) == pytest.approx(scipy_sign_flip(passes))


def test_the_seeded_sign_flip_test_is_near_scipy_and_ignores_order():
    random = Random(0)
    differences = [random.gauss(0.3, 1) for _ in range(30)]
    assert sign_flip_p(differences) == pytest.approx(
        scipy_sign_flip(differences, 20_000), abs=0.012
    )
    assert sign_flip_p(differences) == sign_flip_p(sorted(differences))


def test_the_normal_sign_flip_test_is_near_scipy_where_it_decides():
    random = Random(0)
    differences = [random.choice([-3, -2, -1, 1, 2, 3]) / 3 for _ in range(600)] + [1 / 3] * 90
    expected = scipy_sign_flip(differences, 10_000)
    assert 0.005 < expected < 0.2
    assert sign_flip_p(differences) == pytest.approx(expected, rel=0.2)


def test_many_equal_differences_give_the_sign_test():
    expected = stats.binomtest(525, 1000, alternative="greater").pvalue
    assert sign_flip_p([1] * 525 + [-1] * 475) == pytest.approx(expected, abs=0.005)


def test_five_broken_tasks_are_a_regression_that_z_alone_would_miss():
    baseline, current = [PASS] * 25 + [FAIL] * 25, [FAIL] * 5 + [PASS] * 20 + [FAIL] * 25
    drop = pass_rate_drop(baseline, current)
    assert drop.z < 1.96
    assert (drop.paired_p, drop.regression) == (1 / 32, True)
    assert not pass_rate_drop(baseline, current, agents=2).regression
    assert not pass_rate_drop(current, baseline).regression


def test_z_fires_where_there_are_too_few_tasks_for_the_paired_test():
    drop = pass_rate_drop([Tally(3, 3)] * 3, [Tally(0, 3)] * 3)
    assert (drop.paired_p, drop.regression) == (1 / 8, True)


def test_repeating_other_tasks_more_often_is_no_regression():
    drop = pass_rate_drop([Tally(20, 20), FAIL], [PASS, Tally(0, 20)])
    assert drop.z > 1.96
    assert not drop.regression


def test_a_lead_is_two_sided_and_corrected_for_every_pair():
    ahead, behind = [PASS] * 7, [FAIL] * 6 + [PASS]
    assert paired_lead(ahead, behind) == pytest.approx((6 / 7, 6, 0, 2 / 64))
    assert paired_lead(behind, ahead, agents=3) == pytest.approx((-6 / 7, 0, 6, 6 / 64))


@pytest.mark.parametrize(
    ("baseline", "current", "fires"),
    [
        ([0.1] * 10, [0.13] * 10, True),
        ([0.1] * 10, [0.125] * 10, False),
        ([0.1] * 10, [0.1] * 9 + [50], False),
        ([0] * 10, [0.01] * 10, True),
        ([0] * 10, [0] * 10, False),
    ],
    ids=["past", "at the threshold", "one outlier", "no longer free", "still free"],
)
def test_a_rise_must_pass_the_threshold_and_hold_across_tasks(baseline, current, fires):
    assert mean_rise(baseline, current, max_percent=25).regression is fires


def test_the_detectable_effect_shrinks_with_tasks_and_never_to_nothing():
    def effect(tasks, agents=1):
        steady = [Tally(3, 3), Tally(0, 3)] * (tasks // 2)
        return minimum_detectable_effect(steady, steady, agents=agents)

    assert effect(2) > effect(30) > effect(100) == 5 / 100
    assert effect(100, agents=4) > effect(100)
    assert minimum_detectable_effect([PASS], [PASS]) == 1
