"""Grades patches for one task, and makes sure that a failure is the patch's and not the task's."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import msgspec

from pytest_bakeoff.errors import BrokenTaskError
from pytest_bakeoff.formats.flags import Flag
from pytest_bakeoff.formats.records import digest
from pytest_bakeoff.formats.text import listing
from pytest_bakeoff.grading.awareness import find_test_awareness
from pytest_bakeoff.grading.restoring import restore
from pytest_bakeoff.grading.running import (
    hidden_tests,
    idle_timeout_after,
    regression_tests,
    run_graded,
)
from pytest_bakeoff.grading.shared_runs import run_once
from pytest_bakeoff.grading.verdict import (
    Verdict,
    describe_failures,
    find_tampering,
    judge,
    renamed_cases,
    replacement_cases,
)
from pytest_bakeoff.languages.suite_run import PASSING, SuiteRun
from pytest_bakeoff.preparation.prepared_task import PreparedTask
from pytest_bakeoff.workspace.objects import ObjectStore
from pytest_bakeoff.workspace.scratch import scratch_folder


class PatchGrader:
    """Grades patches against a control run with the solution.

    The workers of a run share results in ``shared_cache_dir``, so that each tree is tested once.
    """

    def __init__(self, prepared: PreparedTask, shared_cache_dir: Path) -> None:
        self.prepared = prepared
        self._task = prepared.task
        self._trees = prepared.trees
        self._shared_cache_dir = shared_cache_dir
        self._key = digest(self._task.digest(), prepared.spec)

    def check(self) -> None:
        """Raise BrokenTaskError unless, here and now, gold resolves and an empty patch does not."""
        if editable := self.prepared.editable_tests:
            raise BrokenTaskError(
                f"its listed test {editable[0]} is in a source file, which an agent may edit"
            )
        if self._noop.outcome == "resolved":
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
        control = self._control
        idle_timeout = idle_timeout_after(control)
        run = control
        if tree != self._control_tree:
            run = self._once(tree, "first", lambda: self._run(tree, store, idle_timeout))
        if evidence := find_tampering(run, control, self.prepared.is_own_test):
            return Verdict("disqualified", f"tampering: {evidence}", log=run.log)
        excused = control.not_passed(regression_tests(self._task))
        excused += renamed_cases(self._current.task.pass_to_pass, run, control)
        verdict = judge(self._current, run, set(excused))
        if verdict.outcome != "resolved" and tree != self._control_tree and self._needs_rerun(run):
            # The machine may have changed since the control ran, or a test may be flaky.
            control = self._run_control(f"control for {tree}")
            excused += control.not_passed(regression_tests(self._task))
            verdict = judge(self._current, run, set(excused))
            longer_idle_timeout = idle_timeout_after(control)
            if verdict.outcome != "resolved" and (
                not run.exceeded or longer_idle_timeout > 2 * idle_timeout
            ):
                again = self._once(
                    tree, "second", lambda: self._run(tree, store, longer_idle_timeout)
                )
                verdict = self._judge_rerun(run, again, excused)
        if verdict.outcome == "resolved" and (spared := run.not_passed(sorted(set(excused)))):
            verdict.flags.append(
                Flag(
                    "excused",
                    f"they fail with the solution too, or were renamed: {listing(spared)}",
                )
            )
        return verdict

    def _needs_rerun(self, run: SuiteRun) -> bool:
        """Whether the run failed in any other way than by a plain failure of a hidden test."""
        return bool(run.exceeded) or not any(
            _was_tried(test, run) for test in run.not_passed(hidden_tests(self._task))
        )

    def _judge_rerun(self, first: SuiteRun, second: SuiteRun, excused: list[str]) -> Verdict:
        """Judge two runs of a patch. A regression test counts only if it fails in both."""
        if evidence := find_tampering(second, self._control, self.prepared.is_own_test):
            return Verdict("disqualified", f"tampering: {evidence}", log=second.log)
        verdict = judge(self._current, second, {*excused, *first.passed()})
        if verdict.outcome != "resolved":
            return verdict
        unstable = judge(self._current, first, set(excused))
        return replace(
            verdict, flags=[Flag("flaky", f"passed on a second run, after {unstable.reason}")]
        )

    @cached_property
    def _current(self) -> PreparedTask:
        """The task, with the cases that its parametrised regression tests have here and now."""
        listed = self._task.pass_to_pass
        current = [*listed, *replacement_cases(listed, self._control)]
        return self.prepared.with_task(msgspec.structs.replace(self._task, pass_to_pass=current))

    @cached_property
    def _noop(self) -> Verdict:
        return self.grade("")

    @cached_property
    def _control_tree(self) -> str:
        """The tree with the solution, or for a task without one, the tree as it is."""
        return restore(self.prepared, self._trees.store, self._trees.with_solution).id

    @cached_property
    def _control(self) -> SuiteRun:
        return self._run_control("control")

    def _run_control(self, purpose: str) -> SuiteRun:
        solved = bool(self._task.solution_patch)
        for attempt in (1, 2):
            run = self._once(
                self._control_tree,
                f"{purpose} {attempt}",
                lambda: run_graded(self.prepared, self._control_tree, stop_early=solved),
            )
            if (problem := self._problem_with_control(run)) is None:
                return run
            if run.exceeded:
                break
        raise BrokenTaskError(problem)

    def _problem_with_control(self, run: SuiteRun) -> str | None:
        hidden = hidden_tests(self._task)
        if any(status in PASSING for status in run.canaries):
            return "the project's own test set-up reports a failing test as passed"
        if self._task.solution_patch:
            verdict = judge(self.prepared, run, set(regression_tests(self._task)))
            return verdict.reason and f"with its own solution, {verdict.reason}"
        unrunnable = [
            test
            for test in run.not_passed(hidden)
            if not run.started
            or run.statuses.get(test) == "skipped"
            or (test not in self._task.fail_to_pass and run.statuses.get(test) == "error")
            or (run.completed and not _was_tried(test, run))
        ]
        return describe_failures(unrunnable, "hidden test", run) if unrunnable else None

    def _run(self, tree: str, store: ObjectStore, idle_timeout: float) -> SuiteRun:
        return run_graded(self.prepared, tree, store=store, idle_timeout=idle_timeout)

    def _once(self, tree: str, purpose: str, run: Callable[[], SuiteRun]) -> SuiteRun:
        return run_once(self._shared_cache_dir / digest(self._key, tree, purpose), run)


def _was_tried(test: str, run: SuiteRun) -> bool:
    return bool(run.matching(test)) or run.could_not_load(test) is not None
