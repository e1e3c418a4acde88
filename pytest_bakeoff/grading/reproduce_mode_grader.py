"""Grades an agent's tests for one task: they must fail on the base, and pass with the real fix."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from pathlib import Path

from pytest_bakeoff.errors import UnsupportedTaskError
from pytest_bakeoff.formats.flags import Flag
from pytest_bakeoff.formats.results import Stage, UnsupportedReason
from pytest_bakeoff.formats.text import listing
from pytest_bakeoff.grading.generated_tests import GeneratedTestRunner, GeneratedTests, flaky_tests
from pytest_bakeoff.grading.patch_grader import PatchGrader
from pytest_bakeoff.grading.running import idle_timeout_after
from pytest_bakeoff.grading.verdict import Verdict, failure_of_tests
from pytest_bakeoff.languages.suite_run import SuiteRun
from pytest_bakeoff.preparation.prepared_task import PreparedTask


class ReproduceModeGrader:
    """Grades the trials of reproduce mode."""

    def __init__(self, prepared: PreparedTask, shared_cache_dir: Path) -> None:
        self.prepared = prepared
        self._task = prepared.task
        self._shared_cache_dir = shared_cache_dir

    def check(self) -> None:
        """Raise UnsupportedTaskError or BrokenTaskError unless the task's own tests succeed."""
        if not self._task.fail_to_pass:
            raise UnsupportedTaskError("it is graded by exit code, and not test by test")
        if not self._task.test_patch:
            raise UnsupportedTaskError("its fix came with no test to check the grading on")
        if self._gold.outcome != "resolved":
            PatchGrader(self.prepared, self._shared_cache_dir).check()
            reason = UnsupportedReason("its own tests would not count", str(self._gold.reason))
            raise UnsupportedTaskError(str(reason))

    def grade(self, patch: str) -> Verdict:
        test_runner, excused = self._control
        with test_runner.extract_tests(patch) as generated:
            if not generated.files:
                verdict = Verdict("unresolved", "the agent wrote no test file", stage="none")
            else:
                verdict = _judge(generated, excused)
            if generated.dropped:
                verdict.flags.append(Flag("not-kept", listing(generated.dropped)))
            return verdict

    @cached_property
    def _gold(self) -> Verdict:
        return self.grade(self._task.test_patch or "")

    @cached_property
    def _control(self) -> tuple[GeneratedTestRunner, set[str]]:
        """A runner whose idle timeout suits the task's own tests, and those of them to excuse."""
        test_runner = GeneratedTestRunner(self.prepared, self._shared_cache_dir)
        with test_runner.extract_tests(self._task.test_patch or "") as real:
            run = real.run_once_with_fix()
        unsound = self._task.validation.set_aside if self._task.validation else {}
        excused = {*run.statuses.keys() - run.passed(), *run.unloadable, *unsound}
        return replace(test_runner, idle_timeout=idle_timeout_after(run)), excused


def _judge(generated: GeneratedTests, excused: set[str]) -> Verdict:
    base = generated.on_base
    first = base[0]
    # A test may use what only the fix adds, and then its file cannot be loaded on the base.
    known = base if first.completed and not first.unloadable else [*base, *generated.with_fix]
    written = generated.written(known)

    def verdict(
        stage: Stage, summary: str, excerpt: str | None, tests: list[str], *fixed: SuiteRun
    ) -> Verdict:
        log = "".join(f"\n[with the fix]\n{run.log}" for run in fixed)
        return Verdict(
            "unresolved",
            summary,
            excerpt,
            tests,
            log=f"[on the base]\n{first.log}{log}",
            stage=stage,
        )

    ran = [test for test in written if any(_ran(test, run) for run in known)]
    newly_failing = [
        test for test in generated.newly_failing() if test in first.statuses or not _broken(known)
    ]
    if not (ran or newly_failing):
        why = first.explain(next(iter(first.unloadable), "")) if _broken(known) else "none runs"
        return verdict("generated", "no new test was collected", why, [])
    # A test that was there before and comes and goes is the project's flake, not the agent's.
    old = list(generated.before.statuses)
    excused = excused | set(flaky_tests(old, base))
    written = [test for test in written if test not in excused]
    if flaky := flaky_tests(written, base):
        return verdict("collected", "flaky on the base", listing(flaky), flaky)
    failing = [
        test
        for test in dict.fromkeys([*ran, *newly_failing])
        if all(run.has_failed(test) for run in base)
    ]
    if not failing:
        return verdict("collected", "its tests pass on the base", None, [])

    fixed = generated.with_fix
    excused |= set(flaky_tests(old, fixed))
    written = [test for test in written if test not in excused]
    for run in fixed:
        still_failing = run.not_passed(failing)
        wrong = [test for test in written if test in still_failing or run.has_failed(test)]
        wrong += [
            path for path in run.unloadable if path in generated.files and path not in excused
        ]
        if wrong := wrong or (still_failing if still_failing == failing else []):
            failure = failure_of_tests(wrong, "test", run)
            summary = f"it fails for the wrong reason: with the fix, {failure.summary}"
            return verdict("wrong-reason", summary, failure.excerpt, wrong, run)
    return replace(
        verdict("fail-to-pass", "", None, [], fixed[0]), outcome="resolved", summary=None
    )


def _ran(test: str, run: SuiteRun) -> bool:
    return run.statuses.get(test, "skipped") != "skipped"


def _broken(runs: list[SuiteRun]) -> bool:
    return all(run.unloadable or not run.completed for run in runs)
