import io
import json

import pytest

from pytest_bakeoff.cli import main
from pytest_bakeoff.errors import InputError
from pytest_bakeoff.formats.tasks import read_tasks
from pytest_bakeoff.preparation.harness import Harness
from pytest_bakeoff.session.benchmark import BenchmarkSession
from pytest_bakeoff.session.task_filter import TaskCriteria, TaskFilter
from pytest_bakeoff.trial.trial import TrialOptions

WEAK = {"detector": "test-strength", "kind": "strength", "evidence": "a wrong patch"}
UNFAIR = {"detector": "names", "kind": "fairness", "evidence": "plus", "offer": "def plus(a, b)"}


@pytest.fixture
def write(calculator, tmp_path):
    def write(**tasks):
        changes = ({"id": name, **fields} for name, fields in tasks.items())
        return calculator.write_tasks(tmp_path / "tasks.jsonl", *changes)

    return write


@pytest.fixture
def audit(calculator):
    def audit(*findings, **fields):
        digest = calculator.task(**fields).digest()
        record = {"clean": not findings, "findings": findings, "task_digest": digest}
        return {**fields, "audit": record}

    return audit


@pytest.fixture
def review(monkeypatch):
    def review(path, answers, *options):
        monkeypatch.setattr("sys.stdin", io.StringIO(answers))
        return main(["review", str(path), *options])

    return review


def records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def decisions(path):
    return [task.review and task.review.decision for _, task in read_tasks(path)]


def test_it_resumes_at_the_first_undecided_task_and_changes_nothing_else(write, audit, review):
    path = write(one=audit() | {"mine": [1]}, two=audit(), three=audit())
    before = [record | {"format": 1} for record in records(path)]

    assert review(path, "reject too vague\ns\na\n") == 0
    assert records(path) == [
        before[0] | {"review": {"decision": "rejected", "note": "too vague"}},
        before[1],
        before[2] | {"review": {"decision": "accepted"}},
    ]
    assert review(path, "r\n") == 0
    assert decisions(path) == ["rejected", "rejected", "accepted"]
    assert review(path, "a\n", "--all") == 0
    assert decisions(path) == ["accepted", "rejected", "accepted"]


def test_ctrl_c_loses_no_decision(write, audit, monkeypatch):
    path, answers = write(one=audit(), two=audit()), ["a"]

    def answer(prompt):
        if not answers:
            raise KeyboardInterrupt
        return answers.pop()

    monkeypatch.setattr("builtins.input", answer)
    assert main(["review", str(path)]) == 130
    assert decisions(path) == ["accepted", None]


def test_a_script_stops_at_an_answer_that_does_not_fit(write, audit, review):
    path = write(one=audit(), two=audit())
    assert review(path, "a\noffers\nr\n") == 2
    assert decisions(path) == ["accepted", None]


def test_flags_decide_all_or_nothing(write, review, capsys):
    path = write(one={}, two={}, three={})
    assert review(path, "", "--accept", "one", "--reject", "tree") == 2
    assert "Did you mean 'three'?" in capsys.readouterr().err
    assert review(path, "", "--accept", "one", "--reject", "one") == 2
    assert decisions(path) == [None] * 3
    assert review(path, "", "--reject", "one", "three", "--note", "flaky") == 0
    assert capsys.readouterr().out == "0 accepted, 2 rejected, 1 left\n"
    assert records(path)[2]["review"] == {"decision": "rejected", "note": "flaky"}


def test_a_reworded_task_is_audited_again_and_its_tests_stay_weak(
    write, audit, review, monkeypatch
):
    path = write(one=audit(WEAK, UNFAIR))
    for editor in ("false", ": >"):
        monkeypatch.setenv("VISUAL", editor)
        assert review(path, "e\n") == 0
        assert records(path)[0]["statement"] == "add(2, 3) gives -1, not 5."

    monkeypatch.setenv("VISUAL", "echo 'The sum is wrong.' >")
    assert review(path, "reword\na\n") == 0
    ((_, task),) = read_tasks(path)
    assert (task.statement, task.statement_source) == ("The sum is wrong.", "reworded")
    assert task.is_audited
    assert {"a wrong patch", "plus"} & {f.evidence for f in task.audit.findings} == {
        "a wrong patch"
    }
    assert task.review.decision == "accepted"


def test_offered_signatures_go_into_the_statement(write, audit, review):
    path = write(one=audit(UNFAIR))
    assert review(path, "o\n") == 0
    ((_, task),) = read_tasks(path)
    assert "def plus(a, b)" in task.statement
    assert task.is_audited


def test_text_stays_text_and_long_patches_wait_for_a_request(write, audit, review, capsys):
    patch = "".join(f"+line {number}\n" for number in range(100))
    path = write(one=audit(WEAK, statement="[red]x[/red]\x1b[2J\nFindings", solution_patch=patch))
    review(path, "")
    shown = capsys.readouterr().out
    assert "    [red]x[/red]\\x1b[2J\n    Findings\n" in shown
    assert "a wrong patch" in shown
    assert "+def test_add" in shown
    assert "line 99" not in shown
    review(path, "f\n")
    assert "line 99" in capsys.readouterr().out


def load(path, wanted):
    benchmark = BenchmarkSession(Harness(), [], path.parent, TrialOptions())
    try:
        benchmark.load_tasks([path], TaskFilter(criteria=wanted), check=True)
    finally:
        benchmark.task_store.close()
    return [task.id for task in benchmark.task_store.tasks], benchmark.loader.notes


def test_a_run_leaves_rejected_tasks_out_and_counts_the_doubtful(write, audit):
    path = write(
        clean=audit(),
        flagged=audit(WEAK),
        stale=audit() | {"statement": "Changed since."},
        rejected={"review": {"decision": "rejected"}},
    )
    assert load(path, TaskCriteria()) == (
        ["clean", "flagged", "stale"],
        [
            "Left out: 1 task rejected in review.",
            "Of 3 tasks: 1 flagged, 1 unaudited. See `bakeoff audit`.",
        ],
    )


def test_a_run_selects_by_kind_and_size(write):
    path = write(
        small={"kind": "fix", "size": {"files": 1, "lines": 10}},
        large={"kind": "feature", "size": {"files": 1, "lines": 11}},
        unknown={},
    )
    assert load(path, TaskCriteria(kind="feature"))[0] == ["large"]
    assert load(path, TaskCriteria(max_lines=10))[0] == ["small"]
    with pytest.raises(InputError, match="1 task of another kind, 1 task too large"):
        load(path, TaskCriteria("feature", 10))
