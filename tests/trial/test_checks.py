"""The project's own checks, on a task that is graded by exit code."""

from functools import partial

import pytest

from pytest_bakeoff.errors import DiskFullError, InputError
from pytest_bakeoff.formats.settings import Settings, read_settings
from pytest_bakeoff.grading.patch_grader import PatchGrader
from pytest_bakeoff.preparation.harness import Harness
from pytest_bakeoff.preparation.preparing import prepare
from pytest_bakeoff.trial.check_preflight import try_checks
from pytest_bakeoff.trial.checks import ProjectChecks
from tests.repositories import FIX_COMMAND
from tests.trials import SingleTaskRun

BY_EXIT_CODE = {"fail_to_pass": [], "pass_to_pass": [], "repro_command": "! grep 'a - b' calc.py"}


def test_a_check_counts_only_where_the_historical_fix_passes_it(calculator, tmp_path):
    checks = {
        "format": 'sed -i /TODO/d calc.py; test -z "$API_KEY"',
        "lint": "test -e .lintrc || ! grep TODO calc.py",
        "types": "grep test_add tests/test_calc.py",
        "old": "echo always wrong; false",
        "absent": 'test -z "$(no-such-linter)"',
    }
    settings = Settings(checks=checks)
    with SingleTaskRun(calculator, tmp_path, settings=settings, **BY_EXIT_CODE) as task_run:
        work = f'{FIX_COMMAND}; echo "# TODO $API_KEY" >> calc.py; touch .lintrc'
        finished = task_run.run_trial(work, env={"API_KEY": "dummy-key-1234"})
        unresolved = task_run.run_trial("exit 1")
    assert (finished.result.outcome, finished.result.task_digest) == (
        "resolved",
        calculator.task(**BY_EXIT_CODE).digest(),
    )
    assert list(finished.result.checks.values()) == [True, False, True, None, None]
    log = finished.artifacts["checks.log"]
    assert [line for line in log.splitlines() if line.startswith("==")] == [
        "== lint failed without the patch's changes to .lintrc",
        "== old does not count: the historical fix fails it",
        "== absent does not count: its program is missing",
    ]
    assert "# TODO [redacted]" in log
    assert (unresolved.result.checks, "checks.log" in unresolved.artifacts) == (None, False)


def test_the_verdict_outlasts_checks_that_are_interrupted_or_break(
    calculator, tmp_path, monkeypatch
):
    def failing_with(error):
        def control(*_):
            raise error

        monkeypatch.setattr(ProjectChecks, "control", control)

    settings = Settings(checks={"lint": "true"})
    with SingleTaskRun(calculator, tmp_path, settings=settings, **BY_EXIT_CODE) as task_run:
        failing_with(KeyboardInterrupt())
        with pytest.raises(KeyboardInterrupt):
            task_run.run_trial(FIX_COMMAND)
        saved = task_run.checkpoints[-1]
        assert (saved.result.outcome, saved.result.checks) == ("resolved", {"lint": None})

        failing_with(DiskFullError(tmp_path))
        broken = task_run.run_trial("exit 9", earlier=saved)
        assert (broken.result.outcome, broken.stops) == ("resolved", None)
        assert "lint does not count: it could not run" in broken.artifacts["checks.log"]

        monkeypatch.undo()
        resumed = task_run.run_trial("exit 9", earlier=task_run.checkpoints[-1])
    assert (resumed.result.checks, resumed.result.attempts) == ({"lint": True}, 1)
    assert "checks.log" not in resumed.artifacts


def test_a_useless_check_is_named_before_any_agent_starts(calculator, tmp_path):
    def tried(**checks):
        prepared = prepare(calculator.task(), Harness(settings=Settings(checks=checks)))
        return try_checks([(checks, partial(PatchGrader, prepared, tmp_path))])

    (warning,) = tried(fine="true", lint="echo 3 errors; false")
    assert warning.startswith("the check 'lint' may never count")
    assert "3 errors" in warning
    with pytest.raises(InputError, match=r"'lint' cannot start: .*no-such-linter.*Install"):
        tried(lint="no-such-linter .")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('checks = ["ruff check ."]', ":2: checks: found .* Give each command a name"),
        ('[checks]\nlint = ["ruff", "check"]', ":3: checks.lint: found .* Write a shell command"),
        ('checks = { lint = " " }', ":2: checks.lint: found ' '"),
        ('checks = { "" = "true" }', ":2: checks: the name '' is empty"),
    ],
)
def test_a_faulty_check_is_refused_with_its_line(tmp_path, text, message):
    (tmp_path / "bakeoff.toml").write_text(f"test_timeout = 5\n{text}\n")
    with pytest.raises(InputError, match=message):
        read_settings(tmp_path)
