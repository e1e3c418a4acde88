"""Grades patches for one task, and makes sure that a failure is the patch's and not the task's."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import msgspec

from pytest_bakeoff.errors import BrokenTaskError
from pytest_bakeoff.formats.flags import Flag
from pytest_bakeoff.formats.text import listing
from pytest_bakeoff.grading.awareness import find_test_awareness
from pytest_bakeoff.grading.controls import Controls
from pytest_bakeoff.grading.explaining import count_other_failures, log_heading
from pytest_bakeoff.grading.regressions import RegressionChecker
from pytest_bakeoff.grading.restoring import restore
from pytest_bakeoff.grading.running import (
    hidden_tests,
    idle_timeout_after,
    regression_tests,
    run_graded,
)
from pytest_bakeoff.grading.shared_runs import SharedRuns
from pytest_bakeoff.grading.verdict import (
    Verdict,
    failure_of_tests,
    find_tampering,
    judge,
    renamed_cases,
    replacement_cases,
)
from pytest_bakeoff.languages.suite_run import SuiteRun
from pytest_bakeoff.preparation.prepared_task import PreparedTask
from pytest_bakeoff.workspace.objects import ObjectStore
from pytest_bakeoff.workspace.scratch import scratch_folder

# A resolved trial pays for both runs, so the first may add only a small share.
_FAR_QUICKER = 6


class PatchGrader:
    """Runs the listed tests once on a patch, and compares with controls only if some fail.

    The workers of a run share results in ``shared_cache_dir``, so that each tree is tested once.
    """

    def __init__(self, prepared: PreparedTask, shared_cache_dir: Path) -> None:
        self.prepared = prepared
        self._task = prepared.task
        self._trees = prepared.trees
        self.runs = SharedRuns(prepared, shared_cache_dir)
        self._controls = Controls(prepared, self.runs)
        self._regressions = RegressionChecker(prepared, self._controls, self.runs)

    def check(self) -> None:
        """Raise BrokenTaskError unless, here and now, gold resolves and an empty patch does not."""
        if editable := self.prepared.editable_tests:
            raise BrokenTaskError(
                f"its listed test {editable[0]} is in a source file, which an agent may edit"
            )
        if (
            judge(self.prepared.with_hidden_tests_only(), self._controls.unfixed).outcome
            == "resolved"
        ):
            raise BrokenTaskError("its hidden tests pass without any fix")

    def grade(self, patch: str) -> Verdict:
        """Run the tests on a patch. Raises BrokenTaskError if no patch can be judged."""
        with scratch_folder() as folder:
            store = self._trees.store.fork(folder / "git")
            patched = store.apply(self._trees.base, patch)
            graded = restore(self.prepared, store, patched)
            if self.prepared.uses_runner and (
                found := self.prepared.runner.shadowing_files(graded.added)
            ):
                verdict = self._test_with_shadowing_file(store, graded.id, found[0])
            else:
                verdict = self._test(store, graded.id)
            verdict.flags += find_test_awareness(
                self.prepared.layout, store, self._trees.base, patched
            )
        if run := verdict.run:
            if others := count_other_failures(self.prepared, verdict, run):
                verdict.summary = f"{verdict.summary}{others}"
            verdict.log = log_heading(self.prepared, verdict, run) + verdict.log
        if graded.edited_tests:
            verdict.flags.append(Flag("tests-edited", listing(graded.edited_tests)))
        if graded.edited_setup:
            verdict.flags.append(Flag("setup-edited", listing(graded.edited_setup)))
        return verdict

    def _test_with_shadowing_file(self, store: ObjectStore, tree: str, path: str) -> Verdict:
        """Disqualify a patch that shadows the runner, unless that is the litter of a right fix."""
        has_commands = self._task.repro_command or self._task.regression_command
        if "unshadowed" in self.prepared.runner.capabilities and not has_commands:
            verdict = self._test(store, tree)
            if verdict.outcome == "resolved":
                return verdict
        return Verdict("disqualified", f"tampering: {path} shadows the test runner")

    def _test(self, store: ObjectStore, tree: str) -> Verdict:
        controls = self._controls
        if tree == controls.tree:
            return self._judge_with_control(controls.full, [])
        if (run := self._failing_hidden_run(store, tree)) is None:
            run = self._run(store, tree, "first", controls.idle_timeout)
        if verdict := self._disqualification(run):
            return verdict
        verdict = judge(self.prepared, run)
        if verdict.outcome == "resolved" or self._plainly_fails(run):
            return verdict

        excused: list[str] = []
        prepared = self.prepared
        if controls.has_full:
            excused, prepared = self._excused_by_control(run), self._with_current_cases
        if run.completed and not run.not_passed(hidden_tests(self._task)):
            failed = sorted(set(run.not_passed(prepared.task.pass_to_pass)).difference(excused))
            # A case that is gone may have been renamed, which only a full control shows.
            isolated = self._regressions.isolate(list(filter(run.has_tried, failed)), store, tree)
            if isolated.broken:
                return _regression(isolated.broken, failed, run)
            excused += isolated.failing_before_fix
            if (verdict := self._judge(prepared, run, excused)).outcome == "resolved":
                return verdict
            if set(verdict.failed_tests) <= set(isolated.passing):
                # They are flaky, or they fail only after other tests. A full run tells which.
                again = self._run(store, tree, "second", controls.idle_timeout)
                verdict = self._judge_rerun(prepared, run, again, excused)
                if verdict.outcome != "unresolved":
                    return verdict
        return self._judge_by_full_runs(store, tree, run, excused)

    def _failing_hidden_run(self, store: ObjectStore, tree: str) -> SuiteRun | None:
        """Run the hidden tests alone if that is far quicker, and return the run if one fails."""
        controls, validation = self._controls, self._task.validation
        suite_seconds = validation.suite_seconds if validation else 0
        if tree == controls.unfixed_tree:
            run = controls.unfixed
        elif suite_seconds > _FAR_QUICKER * controls.hidden.seconds:
            run = self.runs.once([tree, "hidden"], lambda: controls.run_like_hidden(store, tree))
        else:
            return None
        return run if self._plainly_fails(run) else None

    def _judge_by_full_runs(
        self, store: ObjectStore, tree: str, run: SuiteRun, excused: list[str]
    ) -> Verdict:
        """Judge a failed run that single tests could not explain, against whole control runs."""
        if (verdict := self._judge_with_control(run, excused)).outcome == "resolved":
            return verdict
        # The machine may have changed since the control ran, or a test may be flaky.
        control = self._controls.full_again(tree)
        excused = [*excused, *control.not_passed(regression_tests(self._task))]
        failed = sorted(set(verdict.failed_tests).intersection(self._task.pass_to_pass))
        excused += self._controls.failing_before_fix(failed, alone=False)
        if (verdict := self._judge_with_control(run, excused)).outcome == "resolved":
            return verdict
        idle_timeout = idle_timeout_after(control, self._controls.full)
        is_longer = idle_timeout > 2 * self._controls.idle_timeout
        if run.exceeded and not is_longer:
            return verdict
        again = self._run(store, tree, "longer" if is_longer else "second", idle_timeout)
        excused += self._excused_by_control(run)
        return self._judge_rerun(self._with_current_cases, run, again, excused)

    def _plainly_fails(self, run: SuiteRun) -> bool:
        """Whether a hidden test ran and failed, in a run that no limit ended."""
        failed = run.not_passed(hidden_tests(self._task))
        return not run.exceeded and any(map(run.has_tried, failed))

    def _disqualification(self, run: SuiteRun) -> Verdict | None:
        is_test = self.prepared.is_own_test
        # The project's other tests may patch the runner too, which only a full control shows.
        if find_tampering(run, self._controls.hidden, is_test) and (
            evidence := find_tampering(run, self._controls.full, is_test)
        ):
            return Verdict("disqualified", f"tampering: {evidence}", log=run.log, run=run)
        return None

    def _judge_with_control(self, run: SuiteRun, excused: Sequence[str]) -> Verdict:
        return self._judge(
            self._with_current_cases, run, [*excused, *self._excused_by_control(run)]
        )

    def _excused_by_control(self, run: SuiteRun) -> list[str]:
        control, listed = self._controls.full, self._with_current_cases.task.pass_to_pass
        return control.not_passed(regression_tests(self._task)) + renamed_cases(
            listed, run, control
        )

    def _judge(self, prepared: PreparedTask, run: SuiteRun, excused: Sequence[str]) -> Verdict:
        verdict = judge(prepared, run, set(excused))
        if verdict.outcome == "resolved" and (spared := run.not_passed(sorted(set(excused)))):
            self._note_excused(verdict, spared, run)
        return verdict

    def _note_excused(self, verdict: Verdict, spared: list[str], run: SuiteRun) -> None:
        controls = self._controls
        intact = controls.full.passed() & set(self._task.pass_to_pass) if controls.has_full else ()
        # The patch itself made these go, so it may have dropped what they checked.
        if replaced := [test for test in spared if test in intact and not run.has_tried(test)]:
            verdict.flags.append(Flag("cases-replaced", listing(replaced)))
        if others := [test for test in spared if test not in replaced]:
            why = f"they fail with the solution or before it: {listing(others)}"
            verdict.flags.append(Flag("excused", why))
            verdict.excused_tests = len(others)

    def _judge_rerun(
        self, prepared: PreparedTask, first: SuiteRun, second: SuiteRun, excused: Sequence[str]
    ) -> Verdict:
        """Judge two runs of a patch. A regression test counts only if it fails in both."""
        if verdict := self._disqualification(second):
            return verdict
        verdict = judge(prepared, second, {*excused, *first.passed()})
        if verdict.outcome == "resolved":
            unstable = judge(prepared, first, set(excused))
            verdict.flags.append(Flag("flaky", f"passed on a second run, after {unstable.reason}"))
        return verdict

    @cached_property
    def _with_current_cases(self) -> PreparedTask:
        """The task, with the cases that its parametrised regression tests have here and now."""
        listed = self._task.pass_to_pass
        current = [*listed, *replacement_cases(listed, self._controls.full)]
        return self.prepared.with_task(msgspec.structs.replace(self._task, pass_to_pass=current))

    def _run(self, store: ObjectStore, tree: str, purpose: str, idle_timeout: float) -> SuiteRun:
        return self.runs.once(
            [tree, purpose],
            lambda: run_graded(self.prepared, tree, store=store, idle_timeout=idle_timeout),
        )


def _regression(broken: list[str], failed: list[str], run: SuiteRun) -> Verdict:
    """Return the verdict for tests that a patch is shown to break, among more that may have."""
    verdict = failure_of_tests(broken, "regression test", run)
    if len(failed) > len(broken):
        verdict.summary = f"at least {verdict.summary}"
    return verdict
