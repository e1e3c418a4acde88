"""Finds out whether a patch broke a regression test, by running that test alone."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from pytest_bakeoff.grading.controls import Controls
from pytest_bakeoff.grading.running import idle_timeout_after, run_only
from pytest_bakeoff.grading.shared_runs import SharedRuns
from pytest_bakeoff.languages.suite_run import SuiteRun
from pytest_bakeoff.preparation.prepared_task import PreparedTask
from pytest_bakeoff.workspace.objects import ObjectStore

# One broken test decides a trial, so a patch that fails thousands need not have them all repeated.
_MOST_TESTS = 20
# A flaky test is charged only if it fails one time more than this, and passes this often with the
# solution: at worst, less than one time in a hundred.
_REPEATS = 3


class Isolated(NamedTuple):
    """What became of the failed tests that were run alone. Any other needs a full run to tell."""

    # They always pass with the solution, pass before it, and always fail with the patch.
    broken: list[str]
    # They pass with the solution, but not before it.
    failing_before_fix: list[str]
    # They pass with the patch after all.
    passing: list[str]


class RegressionChecker:
    """Repeats failed tests with the solution, without it and with the patch."""

    def __init__(self, prepared: PreparedTask, controls: Controls, runs: SharedRuns) -> None:
        self._prepared = prepared
        self._controls = controls
        self._runs = runs

    def isolate(self, failed: Sequence[str], store: ObjectStore, tree: str) -> Isolated:
        """Sort the first few of the tests that failed on a patched tree."""
        tests, idle_timeout = list(failed[:_MOST_TESTS]), self._controls.idle_timeout
        # Keyed by the patch too: what passed an hour ago may not pass now.
        for number in range(_REPEATS):
            if tests:
                control = self._run(tests, None, self._controls.tree, [tree, number], math.inf)
                tests = _without(tests, control.not_passed(tests))
                idle_timeout = max(idle_timeout, idle_timeout_after(control))
        failing_before_fix = self._controls.failing_before_fix(tests, alone=True)
        broken = tests = _without(tests, failing_before_fix)
        for number in range(_REPEATS):
            if broken:
                run = self._run(broken, store, tree, [number], idle_timeout)
                broken = run.not_passed(broken)
                if run.timed_out or run.seconds > idle_timeout:
                    break  # It hangs, and each repeat would wait as long.
        return Isolated(broken, failing_before_fix, _without(tests, broken))

    def _run(
        self,
        tests: list[str],
        store: ObjectStore | None,
        tree: str,
        key: list[object],
        idle_timeout: float,
    ) -> SuiteRun:
        return self._runs.once(
            [tree, tests, *key],
            lambda: run_only(self._prepared, tree, tests, store=store, idle_timeout=idle_timeout),
        )


def _without(tests: Sequence[str], unwanted: Sequence[str]) -> list[str]:
    return [test for test in tests if test not in unwanted]
