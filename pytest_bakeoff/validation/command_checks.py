"""The four checks, for a task that is graded by exit code."""

from __future__ import annotations

import msgspec

from pytest_bakeoff.formats.tasks import Validation
from pytest_bakeoff.formats.text import last_lines
from pytest_bakeoff.grading.restoring import restore
from pytest_bakeoff.grading.running import REGRESSION, REPRO, idle_timeout_after, run_graded
from pytest_bakeoff.languages.suite_run import SuiteRun
from pytest_bakeoff.preparation.prepared_task import PreparedTask
from pytest_bakeoff.validation.rejection import RejectionError


def check_commands(prepared: PreparedTask, evidence: Validation) -> None:
    """Run the checks and record them in ``evidence``. Raises RejectionError if one fails."""
    task, trees = prepared.task, prepared.trees
    graded = prepared.with_task(msgspec.structs.replace(task, fail_to_pass=[], pass_to_pass=[]))
    golds = []
    if task.solution_patch:
        solved = restore(graded, trees.store, trees.with_solution).id
        golds.append(run_graded(graded, solved))
        _require_built(golds[0], "environment", "with the solution")
        _require_pass(golds[0], REPRO, "gold-fails", "with the solution")
    idle_timeout = idle_timeout_after(*golds) if golds else float("inf")

    if task.repro_command:
        unsolved = restore(graded, trees.store, trees.base).id
        repro = graded.with_task(msgspec.structs.replace(graded.task, regression_command=None))
        for check, reason in (("RED", "no-flip"), ("NOOP", "flaky")):
            run = run_graded(repro, unsolved, idle_timeout=idle_timeout)
            if run.statuses.get(REPRO) == "passed":
                raise RejectionError(reason, f"{REPRO} exits 0 without the solution")
            if not golds and (run.unbuilt or run.statuses[REPRO] == "error"):
                raise RejectionError(
                    "environment", f"{REPRO} cannot run: {run.explain(REPRO)}", run
                )
            evidence.checks[check] = f"{REPRO} fails"
    if task.regression_command:
        regression = graded.with_task(msgspec.structs.replace(graded.task, repro_command=None))
        run = run_graded(regression, trees.base, idle_timeout=idle_timeout)
        _require_built(run, "base-broken", "on the base")
        _require_pass(run, REGRESSION, "base-broken", "on the base")
        evidence.checks["BASE"] = f"{REGRESSION} passes"

    evidence.checks["GOLD"] = "passes twice" if golds else "not applicable: no solution"
    if golds:
        _require_pass(golds[0], REGRESSION, "gold-regresses", "with the solution")
        again = run_graded(graded, solved, idle_timeout=idle_timeout)
        _require_built(again, "flaky", "on a second run with the solution")
        for name in again.statuses:
            _require_pass(again, name, "flaky", "on a second run with the solution")


def _require_built(run: SuiteRun, reason: str, when: str) -> None:
    if run.unbuilt:
        raise RejectionError(reason, f"{when}, {run.unbuilt}", run)


def _require_pass(run: SuiteRun, name: str, reason: str, when: str) -> None:
    status = run.statuses.get(name, "passed")
    if status != "passed":
        raise RejectionError(
            "environment" if status == "error" else reason,
            f"{name} fails {when}: {run.explain(name)}\n{last_lines(run.log)}",
            run,
        )
