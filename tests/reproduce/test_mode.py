"""Reproduce mode: success is a test that fails on the base and passes with the real fix."""

import json

import msgspec
import pytest

from pytest_bakeoff.cli import main
from pytest_bakeoff.errors import InputError
from pytest_bakeoff.reports.drift import compare
from pytest_bakeoff.reports.summary import summarize
from pytest_bakeoff.trial.trial import TrialOptions
from tests.languages.javascript.projects import make_project
from tests.plugin.conftest import GOLD, NOOP, priced_agent, project  # noqa: F401
from tests.programs import require_program
from tests.repositories import BUGGY, FIX_COMMAND, OLD_TESTS, Repository, make_calculator, make_fix
from tests.trials import SingleTaskRun, write

REPRODUCE = TrialOptions(mode="reproduce")


def new_test(body):
    return write("tests/test_new.py", f"import calc\n\ndef test_new():\n    {body}")


@pytest.fixture(scope="module")
def play(calculator, tmp_path_factory):
    with SingleTaskRun(calculator, tmp_path_factory.mktemp("mode"), options=REPRODUCE) as task_run:
        yield task_run.result


@pytest.mark.parametrize(
    ("command", "stage"),
    [
        (FIX_COMMAND, "none"),
        (new_test("def ("), "generated"),
        (new_test("assert calc.add(1, 0) == 1"), "collected"),
        (new_test("assert calc.add(1, 1) == 3"), "wrong-reason"),
        (new_test("assert calc.add(1, 1) == 2\ndef test_more(): assert False"), "wrong-reason"),
        (new_test("assert calc.add(1, 1) == 2") + FIX_COMMAND, "fail-to-pass"),
        (write("tests/test_calc.py", OLD_TESTS.replace("double(4)", "add(4, 4)")), "fail-to-pass"),
    ],
    ids=["fix only", "syntax", "passes", "always fails", "one fails", "with a fix", "edited"],
)
def test_a_result_records_how_far_the_tests_got(play, command, stage):
    result = play(command)
    assert (result.mode, result.stage) == ("reproduce", stage)
    assert result.outcome == ("resolved" if stage == "fail-to-pass" else "unresolved")


def test_a_test_that_imports_what_the_fix_adds_counts(tmp_path):
    fix = make_fix(
        Repository(tmp_path / "project"),
        {"calc.py": BUGGY, "tests/test_calc.py": OLD_TESTS},
        {"calc.py": BUGGY + "ONE = 1\n"},
        {"tests/test_calc.py": f"from calc import ONE\n{OLD_TESTS}def test_0(): assert ONE\n"},
        fail_to_pass=["tests/test_calc.py::test_0"],
    )
    with SingleTaskRun(fix, tmp_path, options=REPRODUCE) as task_run:
        assert task_run.result(preset="gold").stage == "fail-to-pass"


def test_gold_succeeds_in_javascript(tmp_path):
    require_program("npm")
    fix = make_project(tmp_path / "project", "node-test")
    adds = ["test/calc.test.js::calc > adds"]
    with SingleTaskRun(fix, tmp_path, options=REPRODUCE, fail_to_pass=adds) as task_run:
        assert task_run.result(preset="gold").stage == "fail-to-pass"


def test_the_two_modes_are_never_pooled_or_compared(play):
    result = play(preset="noop")
    other = msgspec.structs.replace(result, mode="fix", trial=2)
    with pytest.raises(InputError, match="cannot be pooled"):
        summarize([result, other])
    with pytest.raises(InputError, match="cannot be pooled"):
        compare([result], [other])


def test_a_run_shows_the_whole_funnel_and_resumes_in_its_own_mode_only(project, capsys):  # noqa: F811
    by_exit_code = {"id": "script", "fail_to_pass": [], "repro_command": "false"}
    project.tasks({}, by_exit_code, {"id": "open", "solution_patch": None})
    project.agents(GOLD, NOOP, priced_agent("always", 0.25, new_test("assert False")))
    run = project.run("--bakeoff-mode=reproduce")
    assert run.ret == 0
    run.stdout.re_match_lines([r"always +1 +1 +1 +1 +0$", r"always +1 +1 .* s .*\$0\.25$"])

    def report(form):
        capsys.readouterr()
        assert main(["report", str(project.path / "out.jsonl"), "--format", form]) == 0
        return capsys.readouterr().out

    agents = {each["name"]: each for each in json.loads(report("json"))["agents"]}
    counts = ("generated", "collected", "fails_on_base", "passes_with_fix", "wrong_reason")
    assert {name: [each["funnel"][key] for key in counts] for name, each in agents.items()} == {
        "gold": [1, 1, 1, 1, 0],
        "always": [1, 1, 1, 0, 1],
        "noop": [0, 0, 0, 0, 0],
    }
    assert (agents["gold"]["pass_rate"], agents["gold"]["errors"]) == (1, 0)
    why = "it is graded by exit code, and not test by test"
    assert agents["always"]["funnel"]["unsupported"] == {why: 1}
    for form in ("markdown", "html"):
        assert "passes with fix" in (text := report(form))
        assert why in text
    project.run("--bakeoff-resume").stderr.fnmatch_lines(["*is in reproduce mode*"])


def test_an_old_test_that_comes_and_goes_is_not_held_against_the_one_who_edits_it(tmp_path):
    flaky = (
        f"def test_flaky():\n    with open({str(tmp_path / 'count')!r}, 'a') as stream:\n"
        "        stream.write('x')\n        assert stream.tell() % 2\n"
    )
    fix = make_calculator(tmp_path / "project", {"tests/test_old.py": flaky})
    edit = write("tests/test_old.py", "    pass", ">>")
    with SingleTaskRun(fix, tmp_path, options=REPRODUCE, sandbox="none") as task_run:
        assert (
            task_run.result(edit + new_test("assert calc.add(1, 1) == 2")).stage == "fail-to-pass"
        )
        assert task_run.result(edit).outcome == "unresolved"
