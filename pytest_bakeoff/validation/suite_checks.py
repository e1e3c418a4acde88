"""The four checks, for a task that is graded test by test. They also sort its tests into lists.

The cheapest run that can reject a candidate comes first, so the order is RED, GOLD, BASE, NOOP.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

import msgspec

from pytest_bakeoff.formats.tasks import Task, Validation
from pytest_bakeoff.formats.text import counted, last_lines, listing
from pytest_bakeoff.grading.restoring import restore
from pytest_bakeoff.grading.running import (
    MIN_IDLE_TIMEOUT,
    idle_timeout_after,
    run_graded,
    run_tests,
)
from pytest_bakeoff.grading.verdict import (
    describe_failures,
    find_tampering,
    judge,
    replacement_cases,
)
from pytest_bakeoff.languages.runner import Selection
from pytest_bakeoff.languages.suite_run import FAILING, PASSING, SuiteRun
from pytest_bakeoff.languages.test_ids import file_of
from pytest_bakeoff.preparation.prepared_task import PreparedTask
from pytest_bakeoff.validation.rejection import RejectionError
from pytest_bakeoff.validation.source_alone import SourceAlone

SLOW_SUITE_SECONDS = 60


class _SolutionHoldsTestFilesError(Exception):
    """The tests need these files of the solution, which the product does not use."""

    def __init__(self, paths: set[str]) -> None:
        self.paths = paths


class SuiteChecks:
    def __init__(self, prepared: PreparedTask, evidence: Validation) -> None:
        self._prepared = prepared
        self._task = task = prepared.task
        self._trees = trees = prepared.trees
        self._evidence = evidence
        self._red_tree = restore(prepared, trees.store, trees.base).id
        self._source_alone = SourceAlone(prepared)
        self._gold_tree = self._source_alone.tree
        self._idle_timeout = math.inf
        # None is the whole suite.
        self._suite = _files(task.fail_to_pass + task.pass_to_pass) if task.pass_to_pass else None
        self._red_files = _files(task.fail_to_pass) or self._changed_test_modules()

    def run(self) -> Task:
        """Return the task with its two lists of tests. Raises RejectionError."""
        try:
            return self._sort_tests()
        except _SolutionHoldsTestFilesError as error:
            self._evidence.set_aside.clear()
            return SuiteChecks(
                self._prepared.with_files_in_tests(error.paths), self._evidence
            ).run()

    def _sort_tests(self) -> Task:
        if editable := set(self._prepared.editable_tests).intersection(self._task.fail_to_pass):
            raise RejectionError(
                "tests-in-source", f"{min(editable)} is in a source file. Move it to a test file."
            )
        red = self._run(self._red_tree, self._red_files, MIN_IDLE_TIMEOUT)
        suspects, stopped = self._suspect_files(red), red.exceeded or red.interrupted
        if self._task.solution_patch:
            gold = self._require_source_alone(self._run(self._gold_tree, suspects))
            # A test that was stopped may only have been slow.
            if stopped and (idle_timeout := idle_timeout_after(gold)) > MIN_IDLE_TIMEOUT:
                red = self._run(self._red_tree, self._red_files, idle_timeout)
            hidden = self._flipped(red, gold)
        else:
            gold = red = self._run(self._red_tree, self._red_files) if stopped else red
            suspects = self._red_files
            hidden = self._failing_without_solution(red)
        if suspects is not None:
            gold = self._require_source_alone(self._rest_of_suite(suspects)).joined(gold)
        self._remember(self._gold_tree, self._suite, gold)
        self._idle_timeout = idle_timeout_after(gold)
        others = self._other_passing(gold, hidden)

        repeated = self._worth_repeating(others, hidden, gold)
        repeat = self._graded(self._gold_tree, hidden, repeated, stop_early=False)
        if evidence := find_tampering(repeat, repeat, self._prepared.is_own_test):
            raise RejectionError("gold-fails", f"with the project's own test set-up, {evidence}")
        if self._task.solution_patch:
            hidden = self._keep_stable(hidden, repeat.not_passed(hidden), repeat)
        others = self._set_aside(others, repeat.not_passed(repeated), "unstable")

        passed_before = self._passed_before(red, hidden)
        self._require_no_regression(passed_before, gold, repeat)
        others = self._set_aside(others, set(others) - passed_before, "did not pass before the fix")

        # Old tests in a file that cannot load without the fix guard against regressions, no more.
        if new := [test for test in hidden if test not in passed_before]:
            hidden, others = new, [test for test in hidden if test in passed_before] + others

        noop = self._graded(self._red_tree, hidden, others)
        if judge(self._with_lists(hidden, others), noop).outcome == "resolved":
            raise RejectionError(
                "noop-resolves", f"{listing(hidden)} failed once, then passed unfixed"
            )
        hidden = self._keep_stable(hidden, noop.passed(), noop)
        if self._task.solution_patch:
            verdict = judge(self._with_lists(hidden, []), repeat)
            if verdict.outcome != "resolved":
                raise RejectionError("gold-fails", str(verdict.reason))
        self._evidence.checks |= {
            "RED": f"{counted(len(hidden), 'hidden test')} failed: {red.explain(hidden[0])}",
            "GOLD": f"{counted(len(hidden) + len(others), 'test')} passed twice"
            if self._task.solution_patch
            else "not applicable: no solution",
            "NOOP": "unresolved",
        }
        return msgspec.structs.replace(self._task, fail_to_pass=hidden, pass_to_pass=others)

    def _require_source_alone(self, gold: SuiteRun) -> SuiteRun:
        if paths := self._source_alone.missed_files(gold):
            raise _SolutionHoldsTestFilesError(paths)
        return gold

    def _changed_test_modules(self) -> list[str] | None:
        """Return the changed test modules, or None if a helper that any test may use changed."""
        present = self._trees.store.files(self._red_tree)
        changed = sorted(
            path
            for path in self._trees.test_paths
            if path in present and not self._prepared.layout.is_package_marker(path)
        )
        # To the runner, a test module in another language is one more fixture.
        runner, layout = self._prepared.runner, self._prepared.layout
        own = [
            path
            for path in filter(runner.can_load, changed)
            if layout.is_test_module(path) or layout.has_inline_tests(path)
        ]
        return changed if changed and own == changed else None

    def _suspect_files(self, red: SuiteRun) -> list[str] | None:
        """Return the files with tests that the solution may fix."""
        if self._task.fail_to_pass and not red.not_passed(self._task.fail_to_pass):
            raise RejectionError(
                "no-flip", f"{listing(self._task.fail_to_pass)} pass without the fix"
            )
        present = self._trees.store.files(self._red_tree)
        failing = _files(test for test, status in red.statuses.items() if status in FAILING)
        suspects = sorted({*failing, *red.unloadable})
        if self._task.fail_to_pass or not red.completed or not set(suspects) <= present.keys():
            return self._red_files
        if not suspects and not red.statuses:
            raise RejectionError(
                "no-flip", f"no test was collected:\n{last_lines(red.log, 5)}", red
            )
        if not suspects:
            detail = f"none of {counted(len(red.statuses), 'test')} fails before it"
            skipped = [test for test, status in red.statuses.items() if status == "skipped"]
            raise RejectionError(
                "no-flip", detail + f"; skipped: {listing(skipped, 3)}" * bool(skipped)
            )
        return suspects

    def _flipped(self, red: SuiteRun, gold: SuiteRun) -> list[str]:
        _require_running(gold)
        if declared := self._task.fail_to_pass:
            if failed := gold.not_passed(declared):
                raise RejectionError("gold-fails", describe_failures(failed, "hidden test", gold))
            candidates = _expanded(declared, gold)
        else:
            candidates = [
                test
                for test, status in gold.statuses.items()
                if status == "passed" and self._prepared.layout.can_hold_tests(file_of(test))
            ]
        if flipped := [test for test in candidates if red.has_failed(test)]:
            return flipped
        # Blame the fix only for tests that came with it.
        for test in [*gold.unloadable, *gold.statuses]:
            if file_of(test) in self._trees.test_paths and gold.statuses.get(test, "error") in (
                "failed",
                "error",
            ):
                raise RejectionError(
                    "gold-fails", f"no test flips, and {test} fails: {gold.explain(test)}"
                )
        if not gold.completed:
            raise RejectionError("gold-fails", f"with the fix, {gold.explain('')}")
        raise RejectionError("no-flip", "no test goes from failing to passing")

    def _failing_without_solution(self, red: SuiteRun) -> list[str]:
        if not red.started:
            _require_running(red)
        declared = self._task.fail_to_pass
        candidates = [name for test in declared for name in red.matching(test) or [test]]
        if not declared:
            candidates = [test for test in red.statuses if file_of(test) in self._trees.test_paths]
        if failing := [test for test in candidates if red.has_failed(test)]:
            return failing
        raise RejectionError(
            "no-flip", f"no hidden test runs and fails:\n{last_lines(red.log, 5)}", red
        )

    def _rest_of_suite(self, done: Sequence[str]) -> SuiteRun:
        if recent := self._recall(self._gold_tree):
            return recent
        rest = self._suite and [path for path in self._suite if path not in done]
        selection = Selection(rest, except_files=done if rest is None else ())
        return run_tests(self._prepared, self._gold_tree, selection)

    def _other_passing(self, gold: SuiteRun, hidden: Sequence[str]) -> list[str]:
        if declared := self._task.pass_to_pass:
            editable = self._prepared.editable_tests
            declared = self._set_aside(declared, editable, "is in a source file")
            candidates = _expanded([*declared, *self._task.fail_to_pass], gold)
            candidates += replacement_cases(declared, gold)
        else:
            # A test outside the test files, such as a doctest, cannot be put back for grading.
            is_test = {
                path: self._prepared.layout.can_hold_tests(path) for path in _files(gold.statuses)
            }
            candidates = [test for test in gold.statuses if is_test[file_of(test)]]
        taken = set(hidden)
        others = sorted(
            (test for test in dict.fromkeys(candidates) if test not in taken), key=file_of
        )
        failing = [test for test in others if gold.statuses[test] in ("failed", "error")]
        self._set_aside(others, failing, "fails with the fix too")
        return [test for test in others if gold.statuses[test] == "passed"]

    def _worth_repeating(self, others: list[str], hidden: list[str], gold: SuiteRun) -> list[str]:
        """Return the tests to run twice. In a slow suite, BASE counts as the second run of most."""
        if gold.seconds < SLOW_SUITE_SECONDS or self._task.pass_to_pass:
            return others
        own_files = self._trees.test_paths.union(_files(hidden))
        return [test for test in others if file_of(test) in own_files]

    def _passed_before(self, red: SuiteRun, hidden: Sequence[str]) -> set[str]:
        covered = self._red_files is None and red.completed
        # Where RED has run everything else, BASE need only show that the base runs by itself.
        files = _files(hidden) if covered else self._suite
        base = self._recall(self._trees.base)
        if base is None:
            base = self._run(self._trees.base, files, self._idle_timeout)
            self._remember(self._trees.base, files, base)
        if not base.started:
            raise RejectionError(
                "base-broken", f"the runner does not start:\n{last_lines(base.log)}", base
            )
        failing = sum(status in ("failed", "error") for status in base.statuses.values())
        self._evidence.checks["BASE"] = f"{len(base.passed()):,} pass, {failing:,} fail"
        from_base = {test for test in base.passed() if test not in red.statuses}
        return red.passed() | from_base

    def _require_no_regression(self, before: set[str], gold: SuiteRun, repeat: SuiteRun) -> None:
        broken = [
            test
            for test in sorted(before)
            if (gold.statuses.get(test) in ("failed", "error") or gold.could_not_load(test))
            and self._prepared.layout.can_hold_tests(file_of(test))
        ]
        if untried := [test for test in broken if test not in repeat.statuses]:
            repeat = repeat.joined(self._run(self._gold_tree, _files(untried), self._idle_timeout))
        twice = repeat.not_passed(broken)
        self._set_aside(broken, set(broken) - set(twice), "unstable")
        if twice and self._task.solution_patch:
            # One more run without the fix tells a test that it broke from one that comes and goes.
            unfixed = self._run(self._red_tree, _files(twice), self._idle_timeout).passed()
            if regressed := [test for test in twice if test in unfixed]:
                raise RejectionError(
                    "gold-regresses", describe_failures(regressed, "old test", gold)
                )

    def _keep_stable(self, hidden: list[str], unstable: Iterable[str], run: SuiteRun) -> list[str]:
        if stable := self._set_aside(hidden, unstable, "unstable"):
            return stable
        raise RejectionError(
            "flaky", f"{hidden[0]} does not repeat its result: {run.explain(hidden[0])}"
        )

    def _set_aside(self, tests: list[str], unwanted: Iterable[str], why: str) -> list[str]:
        dropped = set(unwanted)
        self._evidence.set_aside |= {test: why for test in tests if test in dropped}
        return [test for test in tests if test not in dropped]

    def _recall(self, tree: str) -> SuiteRun | None:
        recent = self._prepared.harness.recent_runs
        return recent.get(tree, self._prepared.spec) if self._suite is None else None

    def _remember(self, tree: str, files: Sequence[str] | None, run: SuiteRun) -> None:
        if files is None:
            self._prepared.harness.recent_runs.add(tree, self._prepared.spec, run)

    def _run(
        self, tree: str, files: Sequence[str] | None, idle_timeout: float = math.inf
    ) -> SuiteRun:
        return run_tests(self._prepared, tree, Selection(files), idle_timeout=idle_timeout)

    def _graded(
        self, tree: str, hidden: list[str], others: list[str], stop_early: bool = True
    ) -> SuiteRun:
        prepared = self._with_lists(hidden, others)
        return run_graded(prepared, tree, idle_timeout=self._idle_timeout, stop_early=stop_early)

    def _with_lists(self, hidden: list[str], others: list[str]) -> PreparedTask:
        task = msgspec.structs.replace(
            self._task,
            fail_to_pass=hidden,
            pass_to_pass=others,
            repro_command=None,
            regression_command=None,
        )
        return self._prepared.with_task(task)


def _files(tests: Iterable[str]) -> list[str]:
    return sorted(set(map(file_of, tests)))


def _expanded(declared: Iterable[str], run: SuiteRun) -> list[str]:
    return list(dict.fromkeys(name for test in declared for name in run.matching(test)))


def _require_running(run: SuiteRun) -> None:
    """Reject the environment if no test either passes or plainly fails."""
    if not any(status in (*PASSING, "failed") for status in run.statuses.values()):
        cause = next(iter(run.messages.items()), None)
        detail = ": ".join(cause) if cause else last_lines(run.log)
        raise RejectionError("environment", f"the tests cannot run: {detail}", run)
