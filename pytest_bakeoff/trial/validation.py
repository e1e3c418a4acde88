"""The four checks that make a task valid: BASE, RED, GOLD and NOOP."""

from __future__ import annotations

import time

import msgspec

from pytest_bakeoff.errors import EnvironmentBuildError, PatchError
from pytest_bakeoff.formats.tasks import Task, Validation
from pytest_bakeoff.runners.pytest_command import pytest_arguments
from pytest_bakeoff.trial.advice import with_advice
from pytest_bakeoff.trial.allowances import without_passed_values
from pytest_bakeoff.trial.command_checks import check_commands
from pytest_bakeoff.trial.harness import Harness
from pytest_bakeoff.trial.prepared import PreparedTask, preparations
from pytest_bakeoff.trial.rejection import REASONS, Rejected, Rejection
from pytest_bakeoff.trial.suite_checks import SuiteChecks

__all__ = ["REASONS", "Rejection", "validate"]


def validate(task: Task, harness: Harness) -> Task | Rejection:
    """The task with its environment, its lists of tests and the evidence; or why it is no task."""
    started = time.monotonic()
    rejections = []
    try:
        for prepared in preparations(task, harness):
            evidence = Validation(sandbox=harness.sandbox.name)
            try:
                checked = _check(_with_test_command(prepared), evidence)
            except Rejected as error:
                detail = without_passed_values(error.rejection.detail, prepared.spec)
                rejections.append(Rejection(error.rejection.reason, with_advice(detail)))
                if error.rejection.reason != "environment":
                    return rejections[-1]
            else:
                for name, shown in evidence.checks.items():
                    evidence.checks[name] = without_passed_values(shown, prepared.spec)
                evidence.seconds = round(time.monotonic() - started, 1)
                evidence.unknown = task.validation.unknown if task.validation else {}
                return msgspec.structs.replace(
                    checked, environment=prepared.spec, validation=evidence
                )
    except PatchError as error:
        return Rejection("bad-patch", str(error))
    except EnvironmentBuildError as error:
        rejections.append(Rejection("environment", with_advice(str(error))))
    return rejections[0]


def _with_test_command(prepared: PreparedTask) -> PreparedTask:
    """A task that names no way to be graded is graded by the project's test command."""
    task, command = prepared.task, prepared.spec.test_command
    if not command or task.fail_to_pass or task.repro_command:
        return prepared
    if prepared.spec.runner == "pytest" and pytest_arguments(command) is not None:
        return prepared
    repro_command = prepared.in_project_dir(command)
    return prepared.with_task(msgspec.structs.replace(task, repro_command=repro_command))


def _check(prepared: PreparedTask, evidence: Validation) -> Task:
    task = prepared.task
    if task.repro_command or task.regression_command:
        check_commands(prepared, evidence)
    if task.fail_to_pass or not task.repro_command:
        return SuiteChecks(prepared, evidence).run()
    return task
