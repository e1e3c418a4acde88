"""Tries the project's checks before any agent starts, so that none is useless unnoticed."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress

from pytest_bakeoff.errors import BakeoffError, InputError
from pytest_bakeoff.formats.text import counted, last_lines, one_line
from pytest_bakeoff.grading.patch_grader import PatchGrader
from pytest_bakeoff.trial.checks import CheckControl, ProjectChecks

# Of each repository, this many tasks are worth trying.
TASKS_TO_TRY = 3


def try_checks(tasks: Iterable[tuple[Mapping[str, str], Callable[[], PatchGrader]]]) -> list[str]:
    """Run each check on historical fixes until one passes it. Return a warning for each other.

    A task is given as its checks and a function that builds its environment. Raises InputError for
    a check whose program no task has.
    """
    tried: dict[tuple[str, str], list[CheckControl]] = {}
    for commands, find_grader in tasks:
        for name, command in commands.items():
            controls = tried.setdefault((name, command), [])
            if not any(control.counts or control.run.exceeded for control in controls):
                with suppress(BakeoffError, OSError):  # The task's own trials report it.
                    controls.append(ProjectChecks(find_grader()).control(name))
    warnings = []
    for (name, command), controls in tried.items():
        if not controls or any(control.counts for control in controls):
            continue
        if not (started := [control for control in controls if not control.lacks_program]):
            raise InputError(
                f"the check {name!r} cannot start: {_error_of(controls[0], command)} "
                "Install its program on your PATH, or take it out of checks in the settings."
            )
        warnings.append(
            f"the check {name!r} may never count: the historical fix fails it in the "
            f"{counted(len(controls), 'task')} tried: "
            f"{_error_of(started[0], command)}"
        )
    return warnings


def _error_of(control: CheckControl, command: str) -> str:
    output = control.run.log.partition(f"{command}\n")[2] or control.run.log
    return f"{one_line(last_lines(output, 3), 300)}."
