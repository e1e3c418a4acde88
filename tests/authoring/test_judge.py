import json

import pytest

from tests.authoring.conftest import writes
from tests.repositories import BUGGY, FIXED, NEW_TESTS, OLD_TESTS, make_fix


def says(**labels):
    return writes("VERDICT.json", json.dumps({"leak": None, "unfair": None, **labels}))


def opinions(task):
    return [(f.kind, f.evidence) for f in task.audit.findings if f.detector == "judge"]


@pytest.fixture
def desk(desk, calculator):
    calculator.write_tasks(desk.folder / "in.jsonl")
    return desk


def test_a_judge_with_no_objection_leaves_the_task_clean(desk):
    sees = "grep -q 'gives -1' {prompt_file} && grep -q 'a - b' calc.py && git log -1"
    desk.agent(f"{sees} && {says(leak=False)}")
    code, printed = desk.judge()
    (task,) = desk.tasks
    assert (code, task.audit.clean) == (0, True)
    assert (task.audit.judge.model, task.audit.judge.cost_usd) == ("large", 0.5)
    assert "the opinion of a model, large. Cost: $0.50" in printed
    assert "only the mechanical" not in printed


def test_findings_are_opinions_and_last_until_the_task_changes(desk):
    desk.agent(says(leak="It names the operator.", unfair="Five is arbitrary."))
    desk.judge()
    desk.run("audit", "out.jsonl", "-o", "out.jsonl")
    (task,) = desk.tasks
    assert not task.audit.clean
    assert opinions(task) == [
        ("leak", "In the opinion of model: It names the operator."),
        ("fairness", "In the opinion of model: Five is arbitrary."),
    ]
    output = desk.folder / "out.jsonl"
    output.write_text(output.read_text().replace("gives -1", "gives minus one"))
    desk.run("audit", "out.jsonl", "-o", "out.jsonl")
    (task,) = desk.tasks
    assert (opinions(task), task.audit.judge) == ([], None)


def test_a_task_is_judged_once_and_another_model_replaces_the_opinion(desk):
    desk.agent(says(leak="It names the operator."))
    desk.judge()
    assert "Nothing was spent" in desk.judge()[1]
    assert len(opinions(desk.tasks[0])) == len(desk.answers) == 1
    desk.agent(says(), model="larger")
    desk.run("audit", "out.jsonl", "--judge", "model", "-o", "out.jsonl")
    assert opinions(desk.tasks[0]) == []


def test_the_tests_that_a_judge_names_are_set_aside_and_its_other_opinion_stands(desk, repo):
    tests = {"test_calc.py": NEW_TESTS + "\n\ndef test_odd():\n    assert calc.add('a', 'b')\n"}
    listed = ["test_calc.py::test_add", "test_calc.py::test_odd"]
    before = {"calc.py": BUGGY, "test_calc.py": OLD_TESTS}
    fix = make_fix(repo, before, {"calc.py": FIXED}, tests, fail_to_pass=listed)
    fix.write_tasks(desk.folder / "in.jsonl")
    desk.agent(says(leak="It says too much.", unfair="Nobody adds text.", unfair_tests=listed[1:]))
    assert desk.judge("--drop-unfair-tests")[0] == 0
    (task,) = desk.tasks
    assert (task.fail_to_pass, task.audit.judge.agent) == (listed[:1], "model")
    assert opinions(task) == [("leak", "In the opinion of model: It says too much.")]


def test_a_judge_needs_no_environment(desk, calculator):
    calculator.write_tasks(desk.folder / "in.jsonl", {"environment": {"install_command": "false"}})
    desk.agent(says())
    assert desk.judge()[0] == 0


@pytest.mark.parametrize(
    ("command", "fields", "said"),
    [
        ("true", {}, "it wrote no VERDICT.json"),
        (writes("VERDICT.json", "It is fine."), {}, "its VERDICT.json cannot be read"),
        (says(leak="no"), {}, "its VERDICT.json cannot be read"),
        ("sleep 60", {"timeout": 0.5}, "it was stopped at its"),
    ],
    ids=["silent", "prose", "one-word", "slow"],
)
def test_a_task_without_an_answer_is_not_taken_for_judged(desk, command, fields, said):
    desk.agent(command, **fields)
    code, printed = desk.judge()
    assert (code, desk.tasks[0].audit.judge) == (1, None)
    assert said in printed
    assert "Not judged: 1 task." in printed


def test_the_cap_stops_a_judge(desk, calculator):
    changes = [{"id": f"t{n}", "statement": f"add({n}, 3) is wrong."} for n in range(3)]
    calculator.write_tasks(desk.folder / "in.jsonl", *changes)
    desk.agent(says())
    code, printed = desk.judge("--max-cost", "$0.50")
    assert (code, len(desk.answers)) == (1, 1)
    assert "Not judged: 2 tasks. Stopped: the cap of $0.50 was reached." in printed


def test_a_judges_options_are_refused_without_one(desk):
    code, printed = desk.run("audit", "in.jsonl", "--max-cost", "1")
    assert code == 2
    assert "Name one with --judge" in printed


def test_a_judge_from_a_matrix_gets_its_files_but_not_its_prompt(desk):
    (desk.folder / "notes").mkdir()
    (desk.folder / "notes/style.md").touch()
    sees = "test -f notes/style.md && ! grep -q Mine: {prompt_file}"
    matrix = {"notes": {"on": {"files": {"notes": "notes"}}}}
    desk.agent(f"{sees} && {says()}", prompt="Mine: {statement}", matrix=matrix)
    assert desk.judge("--judge", "model/on")[0] == 0
    assert desk.tasks[0].audit.judge.agent == "model/on"
    tasks = (desk.folder / "in.jsonl").rename(desk.folder / "notes/in.jsonl")
    code, printed = desk.run("audit", str(tasks), "--judge", "model/on")
    assert (code, len(desk.answers)) == (2, 1)
    assert "Name a narrower folder" in printed
