import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pytest_bakeoff.cli import main
from pytest_bakeoff.formats.tasks import read_tasks
from pytest_bakeoff.languages.failures import ClassifiedFailure
from pytest_bakeoff.languages.python.failures import PYTHON_FAILURES
from pytest_bakeoff.reproduce.failure_matching import match_failure
from tests.repositories import (
    BUGGY,
    FIX_COMMAND,
    OLD_TESTS,
    WITHOUT_PLUGINS,
    WITHOUT_PLUGINS_TOML,
    PastFix,
)
from tests.trials import SingleTaskRun, write

ISSUE = {"title": "add is wrong", "body": "add(2, 3) gives -1, not 5.", "comments": []}
TEST = write("tests/test_calc.py", "def test_sum():\n    assert calc.add(2, 3) == 5", ">>")


@pytest.fixture
def reproduce(calculator, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("bakeoff.toml").write_text('environment = "host"\n' + WITHOUT_PLUGINS_TOML)

    def run(command, *more, issue=ISSUE, **agent):
        Path("issue.json").write_text(json.dumps(issue))
        Path("agents.json").write_text(json.dumps([{"name": "a", "command": command, **agent}]))
        files = ["--issue=issue.json", "--agents=agents.json"]
        rev = f"--rev={calculator.record['base_commit']}"
        return main(
            ["reproduce", str(calculator.repo.path), rev, *files, *more]
        ), capsys.readouterr()

    return run


def test_a_reproduction_can_be_repeated_and_saved_as_a_task(reproduce, calculator, tmp_path):
    before = calculator.repo.fingerprint()
    code, output = reproduce(TEST, "--json", "--save-task=tasks.jsonl")
    report = json.loads(output.out)
    assert (code, report["verdict"]) == (0, "reproduced")
    assert [each["test"] for each in report["tests"]] == ["tests/test_calc.py::test_sum"]
    assert json.loads(Path("reproduction/report.json").read_text()) == report
    assert "assert -1 == 5" in Path("reproduction/report.md").read_text()
    assert calculator.repo.fingerprint() == before

    shutil.copytree(calculator.repo.path, "clone")
    shutil.copy("reproduction/candidate.patch", "clone")
    variables = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", **WITHOUT_PLUGINS}
    again = subprocess.run(
        report["repeat"], shell=True, cwd="clone", env=variables, capture_output=True, text=True
    )
    assert "1 failed in" in again.stdout

    [(_, task)] = read_tasks(Path("tasks.jsonl"))
    assert (task.type, task.pass_to_pass) == (
        "open-limitation",
        ["tests/test_calc.py::test_double"],
    )
    record = json.loads(Path("tasks.jsonl").read_text()) | {"repo": task.repo}
    with SingleTaskRun(PastFix(calculator.repo, record), tmp_path) as task_run:
        assert task_run.result(FIX_COMMAND).outcome == "resolved"


def test_an_application_gets_the_variables_that_its_files_give(reproduce, repo):
    reads = "import os\nos.environ['SHOP_MODE']\n"
    files = {"calc.py": reads + BUGGY, "tests/test_calc.py": OLD_TESTS}
    repo.commit("Start", files | {".env.example": "SHOP_MODE=demo\n"})
    Path("issue.json").write_text(json.dumps(ISSUE))
    Path("agents.json").write_text(json.dumps([{"name": "a", "command": TEST}]))

    assert main(["reproduce", str(repo.path), "--issue=issue.json", "--agents=agents.json"]) == 0


def test_without_a_test_the_reporter_gets_questions(reproduce):
    asks = write("REPORTER_QUESTIONS.md", "- Which numbers?")
    code, output = reproduce(asks, issue={"title": "It is broken", "body": None})
    assert code == 1
    assert output.out.startswith("inconclusive: no-test")
    assert "  Which numbers?\n  What code or command" in output.out


def test_a_verdict_is_printed_even_if_the_agent_cannot_start(reproduce):
    Path("reproduction").mkdir()
    for earlier in ("candidate.patch", "trajectory.json"):
        Path("reproduction", earlier).touch()
    code, output = reproduce("no-such-agent-program", "--json")
    assert not Path("reproduction/trajectory.json").exists()
    assert (code, json.loads(output.out)["reason"]) == (1, "agent-error")


def test_a_key_in_the_test_reaches_no_report(reproduce):
    key = "sk-0123456789abcdefghijklmnop"
    leak = """echo "def test_k(): assert calc.add(1, 1) == 2, '$MY_KEY'" >> tests/test_calc.py"""
    code, output = reproduce(leak, "--json", env={"MY_KEY": key})
    assert code == 0
    assert key not in output.out + "".join(map(Path.read_text, Path("reproduction").iterdir()))


@pytest.mark.parametrize(
    ("more", "issue", "message"),
    [
        ([], [ISSUE], "not one issue"),
        ([], {"body": " "}, "is empty"),
        (["--agent=b"], ISSUE, "cannot write a test"),
        (["--rev=nowhere"], ISSUE, "nowhere"),
        (["--save-task=agents.json"], ISSUE, "agents.json"),
    ],
)
def test_bad_input_is_refused_before_the_agent_starts(reproduce, more, issue, message):
    code, output = reproduce("true", *more, issue=issue)
    assert (code, message in output.err, Path("reproduction").exists()) == (2, True, False)


KEY_ERROR = ClassifiedFailure("exception", "KeyError: 'colour'", "KeyError")
VALUE_ERROR = ClassifiedFailure("exception", "ValueError: width must be positive", "ValueError")
ASSERTION = ClassifiedFailure("assertion", "assert 1 == 2")


@pytest.mark.parametrize(
    ("failure", "report", "code", "fits"),
    [
        (KEY_ERROR, "It crashes.\nKeyError: 'size'", "", True),
        (KEY_ERROR, "It crashes with IndexError.", "", False),
        (KEY_ERROR, "It should raise UsageError.", "with raises(UsageError):", True),
        (ASSERTION, "It crashes with IndexError.", "", False),
        (ASSERTION, "It should throw RangeError.", "assert.throws(f, RangeError)", True),
        (VALUE_ERROR, "ValueError: unknown encoding", "", False),
        (VALUE_ERROR, "It says width must be positive, and not OSError.", "", True),
    ],
)
def test_the_failure_that_a_report_names_must_be_the_one_seen(failure, report, code, fits):
    assert match_failure(failure, report, code, PYTHON_FAILURES, in_project=True).matches == fits
