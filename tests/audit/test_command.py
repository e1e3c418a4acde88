import json

import pytest

from pytest_bakeoff.cli import main
from pytest_bakeoff.formats.tasks import read_tasks
from tests.repositories import BUGGY, FIXED, NEW_TESTS, make_fix

LEAKY = {"id": "leaky", "statement": "add(2, 3) is not 5. It needs `return a + b` [bold]\x1b[2J"}
REJECTED = {"id": "rejected", "review": {"decision": "rejected"}}


@pytest.fixture
def tasks(calculator, tmp_path):
    return calculator.write_tasks(tmp_path / "tasks.jsonl", {}, LEAKY, REJECTED)


def read(path):
    return [task for _, task in read_tasks(path)]


def test_only_clean_tasks_are_kept_and_the_input_stays(tasks, tmp_path, capsys):
    before, clean = tasks.read_bytes(), tmp_path / "clean.jsonl"
    assert main(["audit", str(tasks), "--filter-clean", str(clean)]) == 0
    printed = capsys.readouterr().out
    assert [(task.id, task.is_audited) for task in read(clean)] == [("add", True)]
    assert tasks.read_bytes() == before
    assert "return a + b" in printed
    assert "1 task left" in printed
    assert max(map(len, printed.splitlines())) <= 80


def test_json_has_each_finding_and_the_effect_that_can_be_detected(calculator, tmp_path, capsys):
    many = [{"id": f"t{number}"} for number in range(40)]
    main(["audit", str(calculator.write_tasks(tmp_path / "t.jsonl", LEAKY, *many)), "--json"])
    report = json.loads(capsys.readouterr().out)
    leaky = report["tasks"][0]
    assert (leaky["id"], leaky["clean"], report["kept"]) == ("leaky", False, 40)
    assert {each["detector"]: each["removed_by_sealing"] for each in leaky["findings"]} == {
        "solution-in-statement": False,
        "fix-in-history": True,
    }
    assert 0.1 < report["minimum_detectable_effect"] < 0.25


def test_an_audit_is_saved_in_place_and_lapses_when_the_task_changes(tasks):
    main(["audit", str(tasks), "-o", str(tasks)])
    assert [task.is_audited for task in read(tasks)] == [True] * 3
    assert "$unknown" not in tasks.read_text()
    tasks.write_text(tasks.read_text().replace("is not 5", "is off"))
    assert [task.is_audited for task in read(tasks)] == [True, False, True]


def test_added_interfaces_reach_the_saved_statement(repo, tmp_path):
    solution = {"calc.py": BUGGY + "\n\ndef total(numbers):\n    return sum(numbers)\n"}
    tests = {"tests/test_calc.py": "from calc import total\n"}
    fix = make_fix(repo, {"calc.py": BUGGY}, solution, tests)
    tasks, clean = fix.write_tasks(tmp_path / "tasks.jsonl"), tmp_path / "clean.jsonl"
    main(["audit", str(tasks), "--add-interfaces", "--filter-clean", str(clean)])
    (task,) = read(clean)
    assert "def total(numbers)" in task.statement
    assert task.is_audited


def test_the_input_cannot_be_filtered_in_place(tasks, capsys):
    assert main(["audit", str(tasks), "--filter-clean", str(tasks)]) == 2
    assert "Name another file" in capsys.readouterr().err
    assert len(read(tasks)) == 3


def test_a_missing_commit_is_reported_with_its_line(calculator, tmp_path, capsys):
    tasks = calculator.write_tasks(tmp_path / "t.jsonl", {}, {"id": "b", "base_commit": "1" * 40})
    assert main(["audit", str(tasks)]) == 2
    assert "t.jsonl:2" in capsys.readouterr().err


def test_a_wrong_patch_that_passes_is_shown_line_by_line(repo, tmp_path, capsys):
    solution = {"calc.py": FIXED + "\n\ndef half(a):\n    return a / 2\n"}
    tests = {"tests/test_calc.py": NEW_TESTS}
    fix = make_fix(repo, {"calc.py": BUGGY}, solution, tests, fail_to_pass=["tests/test_calc.py"])
    assert main(["audit", str(fix.write_tasks(tmp_path / "t.jsonl")), "--strength"]) == 0
    assert "      -    return a / 2" in capsys.readouterr().out.splitlines()
