import pytest

from pytest_bakeoff.reports.drift import compare, drift_json
from pytest_bakeoff.reports.drift_text import changed_task_rows, drift_lines, drift_rows
from tests.store.rows import row, rows

GOOD, BAD = "P " * 10, "F " * 10


def test_a_drop_is_a_regression_and_a_rise_is_not():
    drift = compare(rows(GOOD), rows(BAD))
    (agent,) = drift_json(drift)["agents"]
    assert (agent["z"], agent["paired_p"]) == pytest.approx((20**0.5, 2**-10))
    assert drift.regression
    assert drift_lines(drift)[-1] == drift.gate_problem == "Regression: a (pass rate)."
    assert drift_lines(compare(rows(BAD), rows(GOOD)))[-1] == "No regression."


def test_an_agent_that_regressed_comes_first_with_every_task_that_got_worse():
    steady = rows(GOOD, cost_usd=1)
    drift = compare(steady + rows(GOOD, agent="b"), steady + rows(BAD, agent="b"))
    assert drift_rows(drift)[1:] == [
        ("b", "10", "100%", "0%", "-100", "<0.001", "unknown", "unknown", "pass rate"),
        ("a", "10", "100%", "100%", "0", "1.000", "0%", "unknown", "no"),
    ]
    worse = [(f"t{number}", "1/1", "0/1", "worse") for number in range(10)]
    assert changed_task_rows(drift.worst_first[0])[1:] == worse
    text = " ".join(drift_lines(drift))
    assert text.index("b, on 10 tasks") < text.index("t9 (1/1") < text.index("a, on 10 tasks")


def test_only_tasks_that_both_runs_scored_unchanged_count():
    baseline = [*rows(GOOD, task_digest="old"), row(task="same"), row(task="dropped")]
    current = [*rows(BAD, task_digest="new"), row(task="same", task_digest="new")]
    drift = compare(baseline, current, min_overlap=0)
    assert (drift.agents[0].tasks, drift.changed_tasks, drift.gate_problem) == (1, 10, None)
    assert "11 left out" in " ".join(drift_lines(drift))


def test_a_changed_agent_is_compared_and_said_to_have_changed():
    drift = compare(rows(GOOD, agent_digest="old"), rows(BAD, agent_digest="new"))
    assert drift.regression
    assert "changed configuration" in " ".join(drift_lines(drift))


@pytest.mark.parametrize(
    ("current", "problem"),
    [
        ([], "Nothing to compare"),
        (rows(GOOD, agent="renamed"), "Nothing to compare"),
        ([row(task="other")], "Nothing to compare for a"),
        (rows("E " * 10), "10 of its 10 trials in the current run"),
        (rows("E " * 3 + "P " * 7), "Too many errors"),
    ],
)
def test_a_gate_that_cannot_judge_does_not_pass(current, problem):
    drift = compare(rows(GOOD), current)
    assert not drift.regression
    assert problem in drift.gate_problem
    assert "No regression." not in drift_lines(drift)


@pytest.mark.parametrize(
    "current", [[row(), *rows("F " * 30, task_digest="new")[1:]], [row()]], ids=["reworded", "one"]
)
def test_the_gate_does_not_pass_on_a_sliver_of_the_baseline(current):
    drift = compare(rows("P " * 30, task_digest="old"), current)
    assert "1 of the baseline's 30" in drift.gate_problem
    assert "No regression." not in drift_lines(drift)


def test_half_of_the_baseline_is_enough_for_each_agent_and_for_the_run():
    both = rows(GOOD) + rows(GOOD, agent="b")
    assert compare(both, rows(GOOD) + rows("P " * 5, agent="b")).gate_problem is None
    assert "judge b: 4 of" in compare(both, rows(GOOD) + rows("P " * 4, agent="b")).gate_problem
    small = rows("P P", agent="b")
    assert "judge the run: 2 of" in compare(rows(GOOD) + small, small).gate_problem


def test_a_few_errors_and_errors_that_were_retried_do_not_stop_the_gate():
    assert compare(rows(GOOD), rows("E " * 10) + rows("P " * 8)).gate_problem is None


def test_a_healthy_agent_does_not_hide_the_errors_of_another():
    healthy = rows("PPP " * 30, agent="b")
    assert "judge a" in compare(healthy + rows(GOOD), healthy + rows("E " * 10)).gate_problem


def test_an_agent_in_one_run_only_is_named_and_takes_no_share_of_the_level():
    baseline, current = rows("P " * 25 + "F " * 25), rows("P " * 20 + "F " * 30)
    other = rows(GOOD, agent="b")
    drift = compare(baseline + other, current)
    assert (drift.regression, drift.not_compared) == (True, ["b"])
    assert not compare(baseline + other, current + other).regression


@pytest.mark.parametrize(
    ("field", "before", "after", "options", "problem"),
    [
        ("cost_usd", 1, 1.3, {}, "Regression: a (cost)."),
        ("cost_usd", 1, 1.3, {"max_cost_increase": 40}, None),
        ("cost_usd", None, 5, {}, None),
        ("cost_usd", 0, 5, {}, "Regression: a (cost)."),
        ("agent_seconds", 10, 16, {}, "Regression: a (latency)."),
        ("agent_seconds", 10, 14, {}, None),
        ("agent_seconds", 10, 14, {"max_latency_increase": 20}, "Regression: a (latency)."),
        ("agent_seconds", 0.01, 0.4, {}, None),
    ],
)
def test_cost_and_latency_fire_past_their_thresholds(field, before, after, options, problem):
    drift = compare(rows(GOOD, **{field: before}), rows(GOOD, **{field: after}), **options)
    assert drift_lines(drift)[-1] == (problem or "No regression.")


def test_a_baseline_still_matches_when_a_second_repository_prefixes_its_ids():
    alone = [row(task="add", task_digest="1")]
    both = [
        row("unresolved", task="shop/add", task_digest="1"),
        row(task="blog/add", task_digest="2"),
    ]
    assert [flip.task for flip in compare(alone, both).agents[0].flips] == ["shop/add"]
    assert [flip.task for flip in compare(both, alone).agents[0].flips] == ["add"]
    assert compare([row(task="add", task_digest="3")], both).agents == []
