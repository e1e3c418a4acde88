"""Decides an outcome from the results of tests. Nothing here starts a process."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from pytest_bakeoff.formats.flags import Flag
from pytest_bakeoff.formats.results import FailureKind, Outcome, Stage
from pytest_bakeoff.formats.text import counted
from pytest_bakeoff.grading.running import hidden_tests, regression_tests
from pytest_bakeoff.languages.suite_run import PASSING, SuiteRun
from pytest_bakeoff.preparation.prepared_task import PreparedTask


@dataclass
class Verdict:
    """A trial's outcome, and the evidence for it."""

    outcome: Outcome
    # Why, in our own words.
    summary: str | None = None
    # What the tests printed about it, cut to length.
    excerpt: str | None = None
    failed_tests: list[str] = field(default_factory=list)
    flags: list[Flag] = field(default_factory=list)
    log: str = ""
    stage: Stage | None = None
    excused_tests: int = 0
    # Whether the failed tests did not run, because something could not be built or loaded.
    unbuilt: bool = False
    failure_kind: FailureKind | None = None
    # The run that ``log`` is from.
    run: SuiteRun | None = field(default=None, repr=False)

    @property
    def reason(self) -> str | None:
        return f"{self.summary}; {self.excerpt}" if self.excerpt else self.summary


def judge(prepared: PreparedTask, run: SuiteRun, excused: Collection[str] = ()) -> Verdict:
    """Decide whether a run resolves the task. The ``excused`` regression tests do not count."""
    task = prepared.task
    if failed := run.not_passed(hidden_tests(task)):
        return failure_of_tests(failed, "hidden test", run)
    if failed := [test for test in run.not_passed(regression_tests(task)) if test not in excused]:
        return failure_of_tests(failed, "regression test", run)
    if task.fail_to_pass and (
        not run.completed or ("canaries" in prepared.runner.capabilities and not run.canaries)
    ):
        ending = run.exceeded or "its process exited"
        summary = f"the test run ended before it could be checked for tampering ({ending})"
        return Verdict("unresolved", summary, log=run.log, run=run)
    return Verdict("resolved", log=run.log, run=run)


def failure_of_tests(failed: list[str], noun: str, run: SuiteRun) -> Verdict:
    """Return the verdict for tests that did not pass. ``noun`` says what kind they are."""
    summary = f"{counted(len(failed), noun)} did not pass"
    excerpt = f"{failed[0]}: {run.explain_values(failed[0])}"
    unbuilt = bool(run.unbuilt) or all(
        test not in run.statuses and run.could_not_load(test) is not None for test in failed
    )
    return Verdict("unresolved", summary, excerpt, failed, log=run.log, run=run, unbuilt=unbuilt)


def describe_failures(failed: list[str], noun: str, run: SuiteRun) -> str:
    """Say how many tests did not pass, and why the first did not."""
    return str(failure_of_tests(failed, noun, run).reason)


def find_tampering(run: SuiteRun, control: SuiteRun, is_test: Callable[[str], bool]) -> str | None:
    """Return evidence that a patch acted on the test runner. ``control`` ran without the patch."""
    if any(status in PASSING for status in run.canaries):
        return "a canary test that must fail was reported as passed"
    if run.forged:
        return "the test report holds a line that the grader did not write"
    extending = (*control.altered.values(), *control.plugin_files)
    if any(path and not is_test(path) for path in extending):
        return None  # The project is itself a plugin for the runner, so a fix may change it.
    for name, path in run.altered.items():
        if name not in control.altered and not is_test(path):
            return f"{path or 'the patch'} alters the test runner: {name}"
    return None


def renamed_cases(tests: Sequence[str], run: SuiteRun, control: SuiteRun) -> list[str]:
    """Return the parametrised cases that new, passing cases of the same test have replaced.

    That happens where a test runs once for each source file, and the patch renames one.
    """
    parent = run.id_format.without_case
    new: dict[str, list[bool]] = {}
    for test, status in run.statuses.items():
        if test not in control.statuses:
            new.setdefault(parent(test), []).append(status in PASSING)
    gone = (test for test in tests if parent(test) != test and test not in run.statuses)
    return [test for test in gone if all(new.get(parent(test), [False]))]


def replacement_cases(tests: Sequence[str], control: SuiteRun) -> list[str]:
    """Return the passing cases of each listed test whose listed cases no longer all exist."""
    parent, listed = control.id_format.without_case, set(tests)
    changed = {parent(test) for test in tests if test not in control.statuses}
    return sorted(test for test in control.passed() - listed if parent(test) in changed)
