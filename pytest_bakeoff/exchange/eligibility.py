"""Which tasks can be graded soundly in an image, away from this machine."""

from __future__ import annotations

import re
from pathlib import Path

from pytest_bakeoff.errors import BakeoffError
from pytest_bakeoff.formats.tasks import EnvironmentSpec, Task
from pytest_bakeoff.preparation.harness import Harness
from pytest_bakeoff.preparation.prepared_task import PreparedTask
from pytest_bakeoff.preparation.preparing import prepare
from pytest_bakeoff.session.task_filter import TaskFilter

_VALIDATE = "Run `bakeoff validate` with -o first."


class LeftOut(BakeoffError):
    """One task cannot make the journey. The others can."""


def prepare_for_export(task: Task, harness: Harness) -> PreparedTask:
    if objection := TaskFilter().objection(task):
        raise LeftOut(f"it is {objection}.")
    if objection := _objection(task, task.environment or EnvironmentSpec()):
        raise LeftOut(objection)
    prepared = prepare(task, harness)
    if shared := prepared.trees.test_paths & prepared.trees.solution_paths:
        raise LeftOut(f"its hidden tests share {min(shared)} with the fix.")
    return prepared


def _objection(task: Task, spec: EnvironmentSpec) -> str | None:
    if not (task.fail_to_pass or task.repro_command):
        return f"it lists no hidden test. {_VALIDATE}"
    if spec.kind == "host":
        return "it runs on this machine's own packages, so there is nothing to pin."
    if spec.kind and (spec.kind, spec.runner or "pytest") != ("python", "pytest"):
        return f"it needs {spec.kind} and {spec.runner}; only Python and pytest are exported."
    if not (spec.kind and spec.interpreter and spec.versions_from and spec.dependencies):
        return f"its environment is not pinned. {_VALIDATE}"
    if spec.install_command:
        return "what its install_command fetches is not pinned."
    if spec.test_read or spec.test_network or True in spec.test_env.values():
        return "its tests use this machine's files, hosts or variables."
    if any("@" in pin for pin in spec.dependencies):
        return "one of its dependencies comes from an address or a path."
    commands = [task.repro_command, task.regression_command, spec.build_command, spec.test_command]
    written = "\n".join(map(str, [*commands, *spec.test_env.values()]))
    local = [re.escape(task.repo), re.escape(f"{Path.home()}/"), r"://[^/\s]*@", "index[-_]url"]
    if re.search("|".join(local), written):
        return "a command or a variable of its tests holds a local path, a login or an index."
    return None
