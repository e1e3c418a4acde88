from contextlib import closing

import pytest

from pytest_bakeoff.errors import InputError
from pytest_bakeoff.formats.results import TrialState
from pytest_bakeoff.store.attempts import final_attempts
from pytest_bakeoff.store.database import Database
from pytest_bakeoff.store.recorder import Recorder
from pytest_bakeoff.store.sources import load_results
from tests.store.rows import row, write_rows


def load(*sources, label=None):
    warnings = []
    return load_results(sources, label, warnings.append), " ".join(warnings)


def test_sources_are_told_apart_by_content_and_a_row_in_two_counts_once(tmp_path):
    database, file = tmp_path / "database.jsonl", tmp_path / "file.db"
    with closing(Recorder(database, file)) as recorder:
        twice = [recorder.record(TrialState(row("error", cost_usd=1))) for _ in range(2)]
    assert load(database, file, file) == (twice, "")


def test_of_several_runs_the_latest_is_used_and_named(tmp_path):
    file = write_rows(tmp_path / "r", [row(label="old"), row(label="new")])
    results, warning = load(file)
    assert results == [row(label="new")]
    assert "latest of 2 runs, 'new' (not 'old')" in warning
    assert load(file, label="old") == ([row(label="old")], "")


def test_a_run_without_a_result_is_not_the_latest(tmp_path):
    with Database(tmp_path / "db") as database:
        database.add(row())
        database.start_run("interrupted")
    assert load(database.path)[0] == [row()]


def test_time_and_not_the_order_of_sources_says_what_is_latest(tmp_path):
    early = row(finished_at="2026-01-01T12:00:00+05:00")
    retry = row("unresolved", finished_at="2026-01-01T08:00:00+00:00")
    next_run = row(label="v2", finished_at="2026-01-02T00:00:00Z")
    files = [write_rows(tmp_path / str(n), [r]) for n, r in enumerate([next_run, retry, early])]
    assert load(*files)[0] == [next_run]
    assert load(*files, label="v1")[0] == [early, retry]


def test_half_a_line_is_named_and_passed_over(tmp_path):
    file = tmp_path / "r.jsonl"
    file.write_text('{"task": "t0", "agent": "a", "trial": 1, "outcome": "resolved"}\n{"task": "')
    results, warning = load(file)
    assert results == [row(label=None)]
    assert "r.jsonl:2" in warning


def test_no_results_or_an_unknown_label_is_an_error(tmp_path):
    with pytest.raises(InputError, match="no results"):
        load(write_rows(tmp_path / "empty", []))
    with pytest.raises(InputError, match="Did you mean 'nightly'"):
        load(write_rows(tmp_path / "r", [row(label="nightly")]), label="nigthly")


@pytest.mark.parametrize(
    ("outcomes", "chosen"),
    [("error resolved", 1), ("resolved error", 0), ("resolved unresolved", 1), ("error error", 1)],
)
def test_the_verdict_is_the_last_attempt_that_was_no_error(outcomes, chosen):
    attempts = [row(outcome, reason=str(n)) for n, outcome in enumerate(outcomes.split())]
    assert final_attempts(attempts) == [attempts[chosen]]
