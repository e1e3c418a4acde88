"""Files that a release wrote must open, whole, in every later version."""

import json
import shutil
from pathlib import Path

import pytest

from pytest_bakeoff.cli import main
from pytest_bakeoff.formats.records import to_dict
from pytest_bakeoff.formats.tasks import read_tasks, task_line
from pytest_bakeoff.store.sources import load_results

pytestmark = pytest.mark.parametrize(
    "stored", sorted(Path(__file__).parent.glob("format-*")), ids=lambda folder: folder.name
)


def holds(new, old):
    """Later versions may add fields, but lose or change none."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def rows(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def test_tasks_open_whole_and_are_the_ones_that_were_run(stored):
    path = stored / "tasks.jsonl"
    tasks = [task for _, task in read_tasks(path)]
    assert holds([json.loads(task_line(task, path)) for task in tasks], rows(path))
    run = {row["task"]: row["task_digest"] for row in rows(stored / "results.jsonl")}
    assert {task.id: task.digest() for task in tasks} == run


@pytest.mark.parametrize("name", ["results.jsonl", "bakeoff.db"])
def test_results_open_whole_and_give_the_same_report(stored, name, tmp_path, capsys):
    copy = tmp_path / name
    copy.write_bytes((stored / name).read_bytes())
    results = load_results([copy], "v1", pytest.fail)
    assert holds(list(map(to_dict, results)), rows(stored / "results.jsonl"))
    assert main(["report", str(copy), "--format=json"]) == 0
    report = json.loads((stored / "report.json").read_text("utf-8"))
    assert holds(json.loads(capsys.readouterr().out), report)


@pytest.fixture
def run_on(stored, pytester):
    """Runs pytest with the stored tasks, agents and database."""
    shutil.copytree(stored, pytester.path, dirs_exist_ok=True)

    def run(*arguments):
        files = ["--bakeoff=tasks.jsonl", "--agents=agents.json", "--bakeoff-db=bakeoff.db"]
        return pytester.runpytest_subprocess(*files, *arguments)

    return run


def test_a_run_resumes_without_repeating_a_trial(run_on, pytester):
    more = ["--bakeoff-trials=2", "-k", "scripted"]
    assert run_on("--bakeoff-resume", "--bakeoff-label=v1", *more).ret == 0
    results = load_results([pytester.path / "bakeoff.db"], "v1", pytest.fail)
    assert [(each.agent, each.trial) for each in results[6:]] == [("scripted", 2)] * 2


@pytest.mark.parametrize("baseline", ["v1", "results.jsonl"])
def test_a_run_serves_as_a_baseline(run_on, pytester, baseline):
    gate = [f"--bakeoff-baseline={baseline}", "--bakeoff-fail-on-regression"]
    assert run_on("--bakeoff-label=v2", *gate, "--json-report").ret == 0
    drift = json.loads((pytester.path / ".report.json").read_text())["bakeoff"]["drift"]
    assert {each["name"]: (each["tasks"], each["flipped"]) for each in drift["agents"]} == {
        name: (2, []) for name in ("gold", "noop", "scripted")
    }
