"""Finding an agent's program as the user's own shell would."""

from __future__ import annotations

import os
from pathlib import Path

from pytest_bakeoff.sandbox.installations import shebang, which


def find_program(name: str, folder: Path) -> list[str] | None:
    """Return the start of a command line that runs ``name``: a path from ``folder``, or a name on
    PATH.

    A script's ``#!/usr/bin/env`` interpreter is looked up here too. Inside a trial the task's
    environment comes first on PATH, and that one lacks the agent's libraries.
    """
    program = which(folder / os.path.expanduser(name) if "/" in name else name)
    if program is None:
        return None
    match shebang(program):
        case [env, "-S", interpreter, *options] | [env, interpreter, *options] if os.path.basename(
            env
        ) == "env" and (resolved := which(interpreter)):
            return [str(resolved), *options, str(program)]
    return [str(program)]
