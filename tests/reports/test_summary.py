import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from rich.cells import cell_len

from pytest_bakeoff.errors import InputError
from pytest_bakeoff.reports.drift import compare
from pytest_bakeoff.reports.drift_text import drift_lines
from pytest_bakeoff.reports.summary import summarize
from pytest_bakeoff.reports.summary_json import summary_json
from pytest_bakeoff.reports.text import summary_lines
from tests.store.rows import row, rows


def text(results):
    return " ".join(" ".join(summary_lines(summarize(results))).split())


def agents(results):
    return summary_json(summarize(results))["agents"]


def test_errors_are_left_out_and_disqualified_trials_fail():
    results = rows("PP PD EF EE")
    (agent,) = agents(results)
    counts = {"tasks": 3, "trials": 5, "resolved": 3, "errors": 3, "disqualified": 1}
    assert agent.items() >= {**counts, "pass_rate": 0.5}.items()
    assert "1 disqualified, counted as failed" in text(results)
    assert "3 errors left out" in text(results)


def test_excused_tests_are_counted():
    results = rows("PP", excused_tests=3) + rows("PF", agent="b")
    assert "Excused: 6 failing tests in 2 trials" in text(results)
    assert summary_json(summarize(results))["excused_tests"] == 6
    assert "Excused" not in text(rows("PP"))


def test_an_erratic_agent_has_a_high_pass_at_k_and_a_low_pass_hat_k():
    results = rows("PFF FPP PFP FFP", cost_usd=0.5)
    assert "pass@3 pass^3 cost/pass a 6/12 50% 25% to 75% 100% 0% $1.00" in text(results)


def test_an_agent_with_only_errors_has_no_rate_and_comes_last():
    results = rows("E E", agent="a", reason="key refused") + rows("F F", agent="b")
    ranked = [(agent["name"], agent["pass_rate"]) for agent in agents(results)]
    assert ranked == [("b", 0), ("a", None)]
    assert "key refused" in text(results)


def test_an_attempt_that_ended_in_an_error_is_spending_too():
    (agent,) = agents([row("error", cost_usd=1), row(cost_usd=2)])
    assert (agent["trials"], agent["errors"], agent["cost_per_passed_task"]) == (1, 0, 3)


@pytest.mark.parametrize(
    ("costs", "basis", "shown", "value"),
    [
        ((None, None), None, "unknown", None),
        ((0, None), None, "unknown", None),
        ((0, 0), "reported", "$0", 0),
        ((1, None), None, ">=$0.50", 0.5),
        ((1, 1), "lower-bound", ">=$1.00", 1),
        ((1, 1), "estimate", "~$1.00", 1),
        ((0.0004, 0.0004), None, "$0.00040", 0.0004),
    ],
)
def test_a_cost_is_shown_as_no_surer_than_it_is(costs, basis, shown, value):
    results = [row(task=str(n), cost_usd=cost, cost_basis=basis) for n, cost in enumerate(costs)]
    assert f"100% 100% {shown} " in text(results)
    assert agents(results)[0]["cost_per_passed_task"] == value


def test_one_failure_in_a_thousand_is_not_shown_as_100_percent():
    assert "999/1000 99%" in text(rows("F" + " P" * 999))


def test_overlapping_intervals_are_a_tie_with_the_paired_result_beside_it():
    results = rows("P " * 20 + "F " * 20, agent="new") + rows("P " * 12 + "F " * 28, agent="old")
    assert [agent["tied_with"] for agent in agents(results)] == [["old"], ["new"]]
    assert "new vs old +20 8 0 0.008 tied" in text(results)
    assert "Use new: it passes clearly more" in text(results)


def test_a_clear_lead_is_called_one():
    assert "Use z: it passes clearly more" in text(
        rows("F " * 10, agent="a") + rows("P " * 10, agent="z")
    )


def test_agents_are_paired_on_the_tasks_that_both_were_scored_on():
    results = rows("P P P", agent="a") + rows("P F E", agent="b")
    (comparison,) = summary_json(summarize(results))["comparisons"]
    assert (comparison["tasks"], comparison["difference"]) == (2, 0.5)
    assert "scored on fewer than the 3 tasks (b: 2)" in text(results)


@pytest.mark.parametrize("digest", ["task_digest", "agent_digest"])
def test_versions_of_a_task_or_an_agent_are_never_pooled(digest):
    versions = [("unresolved", "old"), ("resolved", None), ("resolved", "new")]
    results = [
        row(outcome, trial=trial, cost_usd=1, **{digest: version})
        for trial, (outcome, version) in enumerate(versions, start=1)
    ]
    assert (agents(results)[0]["trials"], agents(results)[0]["pass_rate"]) == (2, 1)
    assert "leaves out 1 attempt" in text(results)
    assert "$3.00 spent" in text(results)


def test_runs_are_never_pooled():
    with pytest.raises(InputError, match="'v1', 'v2'"):
        summarize([row(), row(label="v2")])


def test_the_limits_of_a_run_are_stated():
    weak = text(
        rows(
            "P " * 29, sandbox="landlock", sandbox_gaps="network: ports only", graded_by="exit-code"
        )
    )
    sound = text(rows("P " * 30, sandbox="bubblewrap"))
    for limit in ("only 29 tasks", "network: ports only", "exit code only: 29 tasks"):
        assert limit in weak
    assert sound.endswith("points is caught 80% of the time. Sandbox: bubblewrap.")
    assert "Warning" not in sound


def test_a_run_without_results_says_so():
    assert summary_lines(summarize([])) == ["No trial finished."]


@given(st.text(min_size=1, max_size=120))
@example("a-very-long-name-" * 9)
@example("名前" * 30)
@example("[bold]\x1b[2J\n")
def test_any_name_fits_80_columns_and_has_control_characters_escaped(name):
    before = rows("PP " * 6, agent=name, label=name, cost_usd=12345, agent_seconds=5)
    after = rows("FE " * 6, agent=name, label=name, cost_usd=99999, reason=name)
    summary = summarize(after + rows("PF " * 6, agent=f"{name}2", label=name))
    for line in summary_lines(summary) + drift_lines(compare(before, after)):
        assert cell_len(line) <= 80
        assert not set(line) & set("\x1b\n\r")


def test_long_names_that_differ_only_at_the_end_are_shown_whole():
    names = [f"{'claude-code-' * 5}{ending}" for ending in ("terse", "verbose")]
    lines = summary_lines(summarize([row(agent=name) for name in names]))
    assert set(names) <= set(lines)


@pytest.mark.parametrize("cutoff", ["2026-01", "2026-01-31", "January 2026", "2026-01-31T23:30"])
def test_a_cutoff_splits_the_tasks_at_the_end_of_the_period_that_it_names(cutoff):
    results = rows("P " * 10 + "F " * 10, cutoff=cutoff)
    for result in results:
        passed = result.outcome == "resolved"
        result.fixed_date = "2026-01-31T23:00:00Z" if passed else "2026-02-01T01:00:00Z"
    split = agents(results)[0]["cutoff"]
    assert (split["before"]["tasks"], split["after"]["pass_rate"], split["gap"]) == (10, 0, 1)
    assert "it may remember them" in text(results)


def test_editing_tests_is_not_counted_as_flagged():
    results = [
        row(flags=["tests-edited: a.py"]),
        row(trial=2, flags=["history-search: git reflog"]),
    ]
    assert agents(results)[0]["flagged"] == 1


def test_the_errors_of_many_agents_make_one_note():
    results = [r for name in "abc" for r in rows("PP " * 9 + "E", agent=name, reason="overloaded")]
    assert text(results).count("overloaded") == 1
    assert "3 errors left out of the score (a: 1, b: 1, c: 1)" in text(results)


def test_a_rate_that_is_not_the_fraction_beside_it_is_explained():
    assert "A rate gives every task the same weight" in text(rows("PPP FEE"))
    assert "same weight" not in text(rows("PPP FFP"))


def test_the_recommended_agent_is_marked_and_a_corrected_p_explained():
    results = rows("P " * 10, agent="z") + rows("F " * 10) + rows("F " * 10, agent="b")
    assert "z * 10/10" in text(results)
    assert "p is multiplied by 3 and capped at 1" in text(results)
