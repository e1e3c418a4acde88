"""From a run of tests to an outcome. Nothing here starts a process."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from pytest_bakeoff.formats.results import Outcome, Stage
from pytest_bakeoff.formats.tasks import Task
from pytest_bakeoff.formats.text import counted
from pytest_bakeoff.runners.base import PASSING, SuiteRun
from pytest_bakeoff.trial.grading import hidden_tests, not_passed, regression_tests


@dataclass
class Verdict:
    outcome: Outcome
    reason: str | None = None
    failed_tests: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    log: str = ""
    stage: Stage | None = None


def judge(task: Task, run: SuiteRun, excused: Collection[str] = ()) -> Verdict:
    """``excused`` names regression tests that are not held against the patch."""
    if failed := not_passed(hidden_tests(task), run):
        return Verdict("unresolved", describe(failed, "hidden test", run), failed, log=run.log)
    if failed := [test for test in not_passed(regression_tests(task), run) if test not in excused]:
        return Verdict("unresolved", describe(failed, "regression test", run), failed, log=run.log)
    if task.fail_to_pass and not (run.planted and run.completed):
        ending = run.exceeded or "its process exited"
        reason = f"the test run ended before it could be checked for tampering ({ending})"
        return Verdict("unresolved", reason, log=run.log)
    return Verdict("resolved", log=run.log)


def tampering(run: SuiteRun, control: SuiteRun, is_test: Callable[[str], bool]) -> str | None:
    """Evidence that the patch acted on the grader. ``control`` is a run without that patch."""
    if any(status in PASSING for status in run.planted):
        return "a planted test that must fail was reported as passed"
    if run.forged:
        return "the test report holds a line that the grader did not write"
    if any(path and not is_test(path) for path in control.altered.values()):
        return None  # The project extends the runner for a living, and so may a fix.
    for name, path in run.altered.items():
        if name not in control.altered and not is_test(path):
            return f"{path or 'the patch'} alters the test runner: {name}"
    return None


def renamed_cases(tests: Sequence[str], run: SuiteRun, control: SuiteRun) -> list[str]:
    """Cases that gave way to others that all pass, as where a test runs for each source file."""
    new: dict[str, list[bool]] = {}
    for test, status in run.statuses.items():
        if test not in control.statuses:
            new.setdefault(test.partition("[")[0], []).append(status in PASSING)
    gone = (test for test in tests if "[" in test and test not in run.statuses)
    return [test for test in gone if all(new.get(test.partition("[")[0], [False]))]


def describe(failed: Sequence[str], noun: str, run: SuiteRun) -> str:
    return f"{counted(len(failed), noun)} did not pass; {failed[0]}: {run.explain(failed[0])}"
