"""Grades patches for one task, and makes sure that a failure is the patch's and not the task's."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from pytest_bakeoff.errors import BrokenTaskError
from pytest_bakeoff.formats.records import digest
from pytest_bakeoff.formats.text import listing
from pytest_bakeoff.runners.base import PASSING, SuiteRun
from pytest_bakeoff.trial.grading import (
    hidden_tests,
    matching,
    not_passed,
    patience_after,
    regression_tests,
    run_graded,
)
from pytest_bakeoff.trial.prepared import PreparedTask
from pytest_bakeoff.trial.restoring import restore
from pytest_bakeoff.trial.run_notes import run_once
from pytest_bakeoff.trial.verdict import Verdict, describe, judge, renamed_cases, tampering
from pytest_bakeoff.workspace.objects import ObjectStore
from pytest_bakeoff.workspace.scratch import scratch_folder


class Referee:
    """``notes`` is a folder that lasts for one run. Through it, workers test each tree once."""

    def __init__(self, prepared: PreparedTask, notes: Path) -> None:
        self.prepared = prepared
        self._task = prepared.task
        self._trees = prepared.trees
        self._notes = notes
        self._key = digest(self._task.digest(), prepared.spec)

    def check(self) -> None:
        """Raise BrokenTaskError unless, here and now, gold resolves and an empty patch does not."""
        if self._noop.outcome == "resolved":
            raise BrokenTaskError("its hidden tests pass without any fix")

    def grade(self, patch: str) -> Verdict:
        """Raises BrokenTaskError if no patch can be judged."""
        with scratch_folder() as folder:
            store = self._trees.store.fork(folder / "git")
            graded = restore(self.prepared, store, store.apply(self._trees.base, patch))
            if self.prepared.uses_runner and (
                found := self.prepared.runner.impostors(graded.added)
            ):
                verdict = Verdict("disqualified", f"tampering: {found[0]} shadows the test runner")
            else:
                verdict = self._test(store, graded.id)
        for code, paths in (
            ("tests-edited", graded.edited_tests),
            ("setup-edited", graded.edited_setup),
        ):
            verdict.flags += [f"{code}: {listing(paths)}"] if paths else []
        return verdict

    def _test(self, store: ObjectStore, tree: str) -> Verdict:
        control = self._control
        patience = patience_after(control)
        run = control
        if tree != self._control_tree:
            run = self._once(tree, "first", lambda: self._run(tree, store, patience))
        if evidence := tampering(run, control, self.prepared.is_own_test):
            return Verdict("disqualified", f"tampering: {evidence}", log=run.log)
        excused = not_passed(regression_tests(self._task), control)
        excused += renamed_cases(self._task.pass_to_pass, run, control)
        verdict = judge(self._task, run, set(excused))
        if verdict.outcome != "resolved" and tree != self._control_tree and self._in_doubt(run):
            # The machine may have changed since the control ran, or a test may be flaky.
            control = self._sound_control(f"control for {tree}")
            excused += not_passed(regression_tests(self._task), control)
            verdict = judge(self._task, run, set(excused))
            more_patience = patience_after(control)
            if verdict.outcome != "resolved" and (not run.exceeded or more_patience > 2 * patience):
                again = self._once(tree, "second", lambda: self._run(tree, store, more_patience))
                verdict = self._second_opinion(run, again, excused)
        if verdict.outcome == "resolved" and (spared := not_passed(sorted(set(excused)), run)):
            verdict.flags.append(
                f"excused: they fail with the solution too, or were renamed: {listing(spared)}"
            )
        return verdict

    def _in_doubt(self, run: SuiteRun) -> bool:
        """Whether the run failed in any other way than by a plain failure of a hidden test."""
        return bool(run.exceeded) or not any(
            _was_tried(test, run) for test in not_passed(hidden_tests(self._task), run)
        )

    def _second_opinion(self, first: SuiteRun, second: SuiteRun, excused: list[str]) -> Verdict:
        """A regression test is held against a patch only if it fails both times."""
        if evidence := tampering(second, self._control, self.prepared.is_own_test):
            return Verdict("disqualified", f"tampering: {evidence}", log=second.log)
        verdict = judge(self._task, second, {*excused, *first.passed()})
        if verdict.outcome != "resolved":
            return verdict
        unstable = judge(self._task, first, set(excused))
        return replace(verdict, flags=[f"flaky: passed on a second run, after {unstable.reason}"])

    @cached_property
    def _noop(self) -> Verdict:
        return self.grade("")

    @cached_property
    def _control_tree(self) -> str:
        """The tree with the solution, or for a task without one, the tree as it is."""
        return restore(self.prepared, self._trees.store, self._trees.solved).id

    @cached_property
    def _control(self) -> SuiteRun:
        return self._sound_control("control")

    def _sound_control(self, occasion: str) -> SuiteRun:
        solved = bool(self._task.solution_patch)
        for attempt in (1, 2):
            run = self._once(
                self._control_tree,
                f"{occasion} {attempt}",
                lambda: run_graded(self.prepared, self._control_tree, stop_early=solved),
            )
            if (problem := self._problem_with_control(run)) is None:
                return run
            if run.exceeded:
                break
        raise BrokenTaskError(problem)

    def _problem_with_control(self, run: SuiteRun) -> str | None:
        hidden = hidden_tests(self._task)
        if any(status in PASSING for status in run.planted):
            return "the project's own test set-up reports a failing test as passed"
        if self._task.solution_patch:
            verdict = judge(self._task, run, set(regression_tests(self._task)))
            return verdict.reason and f"with its own solution, {verdict.reason}"
        unrunnable = [
            test
            for test in not_passed(hidden, run)
            if not run.started
            or run.statuses.get(test) == "skipped"
            or (test not in self._task.fail_to_pass and run.statuses.get(test) == "error")
            or (run.completed and not _was_tried(test, run))
        ]
        return describe(unrunnable, "hidden test", run) if unrunnable else None

    def _run(self, tree: str, store: ObjectStore, patience: float) -> SuiteRun:
        return run_graded(self.prepared, tree, store=store, patience=patience)

    def _once(self, tree: str, occasion: str, run: Callable[[], SuiteRun]) -> SuiteRun:
        return run_once(self._notes / digest(self._key, tree, occasion), run)


def _was_tried(test: str, run: SuiteRun) -> bool:
    return bool(matching(test, run.statuses)) or run.could_not_load(test) is not None
