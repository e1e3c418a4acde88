"""Grades an agent's tests for one task: they must fail on the base, and pass with the real fix."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from pathlib import Path

from pytest_bakeoff.errors import UnsupportedTaskError
from pytest_bakeoff.formats.results import Stage
from pytest_bakeoff.formats.text import listing
from pytest_bakeoff.runners.base import SuiteRun
from pytest_bakeoff.trial.examiner import Candidate, Examiner, unsteady
from pytest_bakeoff.trial.grading import not_passed, patience_after
from pytest_bakeoff.trial.prepared import PreparedTask
from pytest_bakeoff.trial.referee import Referee
from pytest_bakeoff.trial.suite_checks import fails
from pytest_bakeoff.trial.verdict import Verdict, describe


class ReproductionReferee:
    def __init__(self, prepared: PreparedTask, notes: Path) -> None:
        self.prepared = prepared
        self._task = prepared.task
        self._notes = notes

    def check(self) -> None:
        """Raise UnsupportedTaskError or BrokenTaskError unless the task's own tests succeed."""
        if not self._task.fail_to_pass:
            raise UnsupportedTaskError("it is graded by exit code, and not test by test")
        if not self._task.test_patch:
            raise UnsupportedTaskError("its fix came with no test to check the grading on")
        if self._gold.outcome != "resolved":
            Referee(self.prepared, self._notes).check()
            raise UnsupportedTaskError(f"its own tests would not count; {self._gold.reason}")

    def grade(self, patch: str) -> Verdict:
        examiner, excused = self._control
        with examiner.examine(patch) as candidate:
            if not candidate.files:
                verdict = Verdict("unresolved", "the agent wrote no test file", stage="none")
            else:
                verdict = _judge(candidate, excused)
            if candidate.dropped:
                verdict.flags.append(f"not-kept: {listing(candidate.dropped)}")
            return verdict

    @cached_property
    def _gold(self) -> Verdict:
        return self.grade(self._task.test_patch or "")

    @cached_property
    def _control(self) -> tuple[Examiner, set[str]]:
        """An examiner with patience for the real tests, and those that the fix does not mend."""
        examiner = Examiner(self.prepared, self._notes)
        with examiner.examine(self._task.test_patch or "") as real:
            run = real.unhurried_with_fix()
        unsound = self._task.validation.set_aside if self._task.validation else {}
        excused = {*run.statuses.keys() - run.passed(), *run.unloadable, *unsound}
        return replace(examiner, patience=patience_after(run)), excused


def _judge(candidate: Candidate, excused: set[str]) -> Verdict:
    base = candidate.on_base
    first = base[0]
    # A test may use what only the fix adds, and then its file cannot be loaded on the base.
    known = base if first.completed and not first.unloadable else [*base, *candidate.with_fix]
    written = candidate.written(known)

    def verdict(stage: Stage, reason: str, tests: list[str], *fixed: SuiteRun) -> Verdict:
        log = "".join(f"\n[with the fix]\n{run.log}" for run in fixed)
        return Verdict(
            "unresolved", reason, tests, log=f"[on the base]\n{first.log}{log}", stage=stage
        )

    ran = [test for test in written if any(_ran(test, run) for run in known)]
    upset = [test for test in candidate.upset() if test in first.statuses or not _broken(known)]
    if not (ran or upset):
        why = first.explain(next(iter(first.unloadable), "")) if _broken(known) else "none runs"
        return verdict("generated", f"no new test was collected; {why}", [])
    # A test that was there before and comes and goes is the project's flake, not the agent's.
    old = list(candidate.before.statuses)
    excused = excused | set(unsteady(old, base))
    written = [test for test in written if test not in excused]
    if flaky := unsteady(written, base):
        return verdict("collected", f"flaky on the base; {listing(flaky)}", flaky)
    failing = [
        test for test in dict.fromkeys([*ran, *upset]) if all(fails(test, run) for run in base)
    ]
    if not failing:
        return verdict("collected", "its tests pass on the base", [])

    fixed = candidate.with_fix
    excused |= set(unsteady(old, fixed))
    written = [test for test in written if test not in excused]
    for run in fixed:
        unmended = not_passed(failing, run)
        wrong = [test for test in written if test in unmended or fails(test, run)]
        wrong += [
            path for path in run.unloadable if path in candidate.files and path not in excused
        ]
        if wrong := wrong or (unmended if unmended == failing else []):
            reason = f"it fails for the wrong reason: with the fix, {describe(wrong, 'test', run)}"
            return verdict("wrong-reason", reason, wrong, run)
    return replace(verdict("fail-to-pass", "", [], fixed[0]), outcome="resolved", reason=None)


def _ran(test: str, run: SuiteRun) -> bool:
    return run.statuses.get(test, "skipped") != "skipped"


def _broken(runs: list[SuiteRun]) -> bool:
    return all(run.unloadable or not run.completed for run in runs)
