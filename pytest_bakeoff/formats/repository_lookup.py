"""Finds a task's repository on a machine where it has another path."""

from __future__ import annotations

import re
from pathlib import Path

from pytest_bakeoff.errors import BakeoffError
from pytest_bakeoff.git import Git

HOW_TO_LOCATE = (
    "If the repository is somewhere else on this machine, run the command inside it, put the "
    "tasks file there, or correct the tasks' 'repo'. It must have their base commit."
)


def locate_repository(recorded: Path, commit: str, tasks_folder: Path) -> Path:
    """Return ``recorded``, or if no repository is there, a nearby one that has the commit."""
    is_repository = recorded.is_file() or any(
        (recorded / name).exists() for name in (".git", "HEAD")
    )
    # A name such as "main" would be found in any repository.
    if is_repository or not re.fullmatch(r"[0-9a-f]{7,64}", commit):
        return recorded
    for start in (tasks_folder.resolve(), Path.cwd()):
        top = next((path for path in (start, *start.parents) if (path / ".git").exists()), None)
        if top and _has_commit(top, commit):
            return top
    return recorded


def _has_commit(repository: Path, commit: str) -> bool:
    try:
        Git.with_user_settings(repository).run("cat-file", "-e", f"{commit}^{{commit}}")
    except (BakeoffError, OSError):
        return False
    return True
