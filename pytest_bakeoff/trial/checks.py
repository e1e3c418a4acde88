"""Runs the project's own checks, such as a linter, on a patch and on the historical fix."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import msgspec

from pytest_bakeoff.formats.text import without_middle
from pytest_bakeoff.grading.patch_grader import PatchGrader
from pytest_bakeoff.grading.restoring import restore
from pytest_bakeoff.grading.running import REPRO, idle_timeout_after, run_graded
from pytest_bakeoff.languages.suite_run import SuiteRun
from pytest_bakeoff.trial.check_trees import trees_to_check
from pytest_bakeoff.workspace.objects import ObjectStore
from pytest_bakeoff.workspace.scratch import scratch_folder

# With the historical fix, a check that prints nothing for this many seconds is taken to hang.
_LONGEST_SILENCE = 600
_LONGEST_OUTPUT = 50_000
# Within a pipe or $(...), a missing program leaves no trace in the exit code.
_NOT_FOUND = re.compile(r"(?m)^/bin/sh: .+: (?:command )?not found$")


@dataclass(frozen=True)
class CheckControl:
    """A run of one check with the historical fix."""

    run: SuiteRun
    # Whether the hidden tests were there too. They then take the place of a patch's own.
    has_hidden_tests: bool = False

    @property
    def lacks_program(self) -> bool:
        return self.run.could_not_start or bool(_NOT_FOUND.search(self.run.log))

    @property
    def counts(self) -> bool:
        """Whether the check counts against patches."""
        return _has_passed(self.run) and not self.lacks_program


class CheckResults(NamedTuple):
    # None where a check does not count.
    passed: dict[str, bool | None]
    # The output of those that failed or do not count.
    log: str


class ProjectChecks:
    """The ``checks`` of the run's settings, for one task. Workers share their runs."""

    def __init__(self, grader: PatchGrader) -> None:
        self._commands = grader.prepared.harness.settings.checks
        self._prepared = grader.prepared
        self._runs = grader.runs

    def control(self, name: str) -> CheckControl:
        """Run a check on the historical fix, and if that fails, on the fix with its tests.

        A type checker may reject old tests that the fix has outdated.
        """
        trees = self._prepared.trees
        alone = CheckControl(self._run(name, None, trees.with_solution, _LONGEST_SILENCE))
        if alone.counts or alone.lacks_program or alone.run.exceeded:
            return alone
        tested = restore(self._prepared, trees.store, trees.with_solution).id
        return CheckControl(self._run(name, None, tested, _LONGEST_SILENCE), has_hidden_tests=True)

    def run(self, patch: str, shown: Callable[[str], str]) -> CheckResults:
        """Run every check on a patch. ``shown`` makes text fit to store."""
        passed: dict[str, bool | None] = {}
        log = ""
        for name in self._commands:
            try:
                passed[name], remark, output = self._judge(name, patch)
            except Exception as error:
                passed[name], remark, output = None, "does not count: it could not run", str(error)
            if not passed[name]:
                log += f"== {name} {remark}\n{without_middle(shown(output), _LONGEST_OUTPUT)}\n"
        return CheckResults(passed, log)

    def _judge(self, name: str, patch: str) -> tuple[bool | None, str, str]:
        """Return whether the patch passes, and if not, a remark and the check's output."""
        prepared = self._prepared
        if not prepared.task.solution_patch:
            return None, "does not count: the task has no historical fix", ""
        if not (control := self.control(name)).counts:
            why = (
                "its program is missing" if control.lacks_program else "the historical fix fails it"
            )
            return None, f"does not count: {why}", control.run.log
        with scratch_folder() as folder:
            store = prepared.trees.store.fork(folder / "git")
            patched = store.apply(prepared.trees.base, patch)
            for tree, remark in trees_to_check(prepared, store, patched, self._commands[name]):
                checked = restore(prepared, store, tree).id if control.has_hidden_tests else tree
                run = self._run(name, store, checked, idle_timeout_after(control.run))
                if not _has_passed(run):
                    return False, f"failed{remark}", run.log
        return True, "", ""

    def _run(
        self, name: str, store: ObjectStore | None, tree: str, idle_timeout: float
    ) -> SuiteRun:
        """Run a check in a checkout of its own, as a command that grades a task would be."""
        command = self._prepared.in_project_dir(self._commands[name])
        task = msgspec.structs.replace(
            self._prepared.task,
            fail_to_pass=[],
            pass_to_pass=[],
            repro_command=command,
            regression_command=None,
        )
        prepared = self._prepared.with_task(task)
        return self._runs.once(
            [tree, "check", command],
            lambda: run_graded(prepared, tree, store=store, idle_timeout=idle_timeout),
        )


def _has_passed(run: SuiteRun) -> bool:
    return REPRO in run.passed()
