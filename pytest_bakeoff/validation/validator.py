"""Validates one task, in the first of its possible environments that runs its tests."""

from __future__ import annotations

import time

import msgspec

from pytest_bakeoff.errors import EnvironmentBuildError, InstallCommandError, PatchError
from pytest_bakeoff.formats.tasks import Task, Validation
from pytest_bakeoff.preparation.granted_resources import redact_test_env
from pytest_bakeoff.preparation.harness import Harness
from pytest_bakeoff.preparation.prepared_task import PreparedTask
from pytest_bakeoff.preparation.preparing import prepare_alternatives
from pytest_bakeoff.validation.advice import with_advice
from pytest_bakeoff.validation.command_checks import check_commands
from pytest_bakeoff.validation.rejection import Rejection, RejectionError
from pytest_bakeoff.validation.suite_checks import SuiteChecks


def validate(task: Task, harness: Harness, *, partial: bool = False) -> Task | Rejection:
    """Return the task with its environment, its lists of tests and the evidence, or why not.

    With ``partial``, tests outside the task's own files run only once, with the solution.
    """
    started, languages = time.monotonic(), harness.registry.languages
    rejections = []
    try:
        for prepared in prepare_alternatives(task, harness):
            evidence = Validation(sandbox=harness.sandbox.name, partial=partial)
            try:
                checked = _check(_with_test_command(prepared), evidence)
            except RejectionError as error:
                detail = redact_test_env(error.detail, prepared.spec)
                rejections.append(
                    Rejection(error.reason, with_advice(detail, languages, error.problem))
                )
                if error.reason != "environment":
                    return rejections[-1]
            else:
                for name, shown in evidence.checks.items():
                    evidence.checks[name] = redact_test_env(shown, prepared.spec)
                evidence.seconds = round(time.monotonic() - started, 1)
                evidence.unknown = task.validation.unknown if task.validation else {}
                return msgspec.structs.replace(
                    checked, environment=prepared.spec, validation=evidence
                )
    except PatchError as error:
        return Rejection("bad-patch", str(error))
    except InstallCommandError as error:
        rejections.append(Rejection("environment", with_advice(str(error), languages, "install")))
    except EnvironmentBuildError as error:
        rejections.append(Rejection("environment", with_advice(str(error), languages)))
    return rejections[0]


def _with_test_command(prepared: PreparedTask) -> PreparedTask:
    """Give a task that names no way to be graded the project's test command as its check."""
    task, command = prepared.task, prepared.spec.test_command
    if not command or task.fail_to_pass or task.repro_command:
        return prepared
    if prepared.runner.accepts_test_command(command):
        return prepared
    repro_command = prepared.in_project_dir(command)
    return prepared.with_task(msgspec.structs.replace(task, repro_command=repro_command))


def _check(prepared: PreparedTask, evidence: Validation) -> Task:
    task = prepared.task
    if task.repro_command or task.regression_command:
        check_commands(prepared, evidence)
    if task.fail_to_pass or not task.repro_command:
        return SuiteChecks(prepared, evidence).run()
    evidence.partial = False  # A command cannot be run in part.
    return task
