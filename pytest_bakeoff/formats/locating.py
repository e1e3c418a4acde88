"""Finding a task's repository on a machine where it has another path."""

from __future__ import annotations

import os
import re
import subprocess
from pathlib import Path

HOW_TO_LOCATE = (
    "If the repository is somewhere else on this machine, run the command inside it, put the "
    "tasks file there, or correct the tasks' 'repo'. It must have their base commit."
)


def locate_repository(written: Path, commit: str, tasks_folder: Path) -> Path:
    """``written``, unless no repository is there and a nearby one has the commit."""
    is_there = written.is_file() or any((written / name).exists() for name in (".git", "HEAD"))
    # A name such as "main" would be found in any repository.
    if is_there or not re.fullmatch(r"[0-9a-f]{7,64}", commit):
        return written
    for start in (tasks_folder.resolve(), Path.cwd()):
        top = next((path for path in (start, *start.parents) if (path / ".git").exists()), None)
        if top and _has_commit(top, commit):
            return top
    return written


def _has_commit(repository: Path, commit: str) -> bool:
    variables = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        asked = subprocess.run(
            ["git", "cat-file", "-e", f"{commit}^{{commit}}"],
            cwd=repository,
            env={**variables, "GIT_NO_LAZY_FETCH": "1"},
            capture_output=True,
            check=False,
        )
    except OSError:
        return False
    return asked.returncode == 0
