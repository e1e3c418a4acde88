"""The runs of a task's tests that patches are compared with: with the solution, and without."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property

from pytest_bakeoff.errors import BrokenTaskError
from pytest_bakeoff.grading.restoring import restore
from pytest_bakeoff.grading.running import (
    hidden_tests,
    idle_timeout_after,
    regression_tests,
    run_graded,
    run_hidden,
    run_only,
)
from pytest_bakeoff.grading.shared_runs import SharedRuns
from pytest_bakeoff.grading.verdict import describe_failures, judge
from pytest_bakeoff.languages.suite_run import PASSING, SuiteRun
from pytest_bakeoff.preparation.prepared_task import PreparedTask
from pytest_bakeoff.workspace.objects import ObjectStore

_FIRST = "first"


class Controls:
    """Makes each control run when it is first needed. Most tasks need only the hidden tests'.

    A property or method raises BrokenTaskError if the run shows that no patch can be judged.
    """

    def __init__(self, prepared: PreparedTask, runs: SharedRuns) -> None:
        self._prepared = prepared
        self._task = prepared.task
        self._trees = prepared.trees
        self._runs = runs

    @cached_property
    def tree(self) -> str:
        """The tree with the solution, or for a task without one, the tree as it is."""
        return restore(self._prepared, self._trees.store, self._trees.with_solution).id

    @cached_property
    def hidden(self) -> SuiteRun:
        """A run of the hidden tests on ``tree``."""
        prepared = self._prepared.with_hidden_tests_only()
        return self._sound_run(
            prepared,
            "hidden",
            lambda: run_hidden(prepared, self.tree, lambda run: not _problem_with(prepared, run)),
        )

    @cached_property
    def full(self) -> SuiteRun:
        """A run of every listed test on ``tree``."""
        return self.full_again(_FIRST)

    @property
    def has_full(self) -> bool:
        """Whether ``full`` has been run, and so costs nothing."""
        return self._runs.has([self.tree, f"full {_FIRST}", 1])

    def full_again(self, purpose: str) -> SuiteRun:
        """Run every listed test on ``tree`` once more, since the machine may have changed."""
        stop_early = bool(self._task.solution_patch)
        return self._sound_run(
            self._prepared,
            f"full {purpose}",
            lambda: run_graded(self._prepared, self.tree, stop_early=stop_early),
        )

    @cached_property
    def idle_timeout(self) -> float:
        """How long tests may print nothing, going by the hidden tests and by validation."""
        validation = self._task.validation
        recorded = SuiteRun(longest_silence=validation.longest_silence if validation else 0)
        return idle_timeout_after(self.hidden, recorded)

    @cached_property
    def unfixed(self) -> SuiteRun:
        """A run of the hidden tests on ``unfixed_tree``."""
        prepared, idle_timeout = self._prepared.with_hidden_tests_only(), self.idle_timeout
        if not self._task.solution_patch:
            return self.hidden

        def fails(run: SuiteRun) -> bool:
            return judge(prepared, run).outcome != "resolved"

        return self._runs.once(
            [self.unfixed_tree, "unfixed"],
            lambda: run_hidden(prepared, self.unfixed_tree, fails, idle_timeout),
        )

    def run_like_hidden(self, store: ObjectStore, tree: str) -> SuiteRun:
        """Run the hidden tests on a patched tree, with their files if ``hidden`` needed those."""
        own = {name for test in hidden_tests(self._task) for name in self.hidden.matching(test)}
        return run_graded(
            self._prepared.with_hidden_tests_only(),
            tree,
            store=store,
            idle_timeout=self.idle_timeout,
            listed_only=self.hidden.statuses.keys() <= own,
        )

    def failing_before_fix(self, tests: Sequence[str], *, alone: bool) -> list[str]:
        """Return the regression tests that do not pass without the solution.

        They are run ``alone``, or with all the others. Full validation has left out any such test.
        """
        if not (self._task.validation and self._task.validation.partial):
            return []
        selected = tests if alone else self._task.pass_to_pass
        # A file may load only with the fix. Then the base's own version of it decides.
        for tree in (self.unfixed_tree, self._trees.base):
            if tests:
                run = self._run_only(tree, selected)
                tests = run.not_passed(tests)
        return list(tests)

    @cached_property
    def unfixed_tree(self) -> str:
        """The base with the hidden tests."""
        return restore(self._prepared, self._trees.store, self._trees.base).id

    def _run_only(self, tree: str, tests: Sequence[str]) -> SuiteRun:
        idle_timeout = self.idle_timeout
        return self._runs.once(
            [tree, tests], lambda: run_only(self._prepared, tree, tests, idle_timeout=idle_timeout)
        )

    def _sound_run(
        self, prepared: PreparedTask, purpose: str, start: Callable[[], SuiteRun]
    ) -> SuiteRun:
        for attempt in (1, 2):
            run = self._runs.once([self.tree, purpose, attempt], start)
            if (problem := _problem_with(prepared, run)) is None:
                return run
            if run.exceeded:
                break
        raise BrokenTaskError(problem)


def _problem_with(prepared: PreparedTask, control: SuiteRun) -> str | None:
    task = prepared.task
    if any(status in PASSING for status in control.canaries):
        return "the project's own test set-up reports a failing test as passed"
    if task.solution_patch:
        verdict = judge(prepared, control, set(regression_tests(task)))
        return verdict.reason and f"with its own solution, {verdict.reason}"
    unrunnable = [
        test
        for test in control.not_passed(hidden_tests(task))
        if not control.started
        or control.statuses.get(test) == "skipped"
        or (test not in task.fail_to_pass and control.statuses.get(test) == "error")
        or (control.completed and not control.has_tried(test))
    ]
    return describe_failures(unrunnable, "hidden test", control) if unrunnable else None
