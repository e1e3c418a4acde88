"""Failures that users can act on. The plugin and the commands print them without a traceback."""

import errno
import os
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

WINDOWS_REFUSAL = (
    "Windows is not supported. Use WSL: https://learn.microsoft.com/windows/wsl/install"
)
_OUT_OF_SPACE = (errno.ENOSPC, errno.EDQUOT)


class BakeoffError(Exception):
    """Its message says what was found and what to do about it."""


class InputError(BakeoffError):
    """A file, option or repository that the user gave cannot be used."""


class DiskFullError(InputError):
    """A disk has no room left. Nothing may be concluded from work that ran into it."""

    def __init__(self, folder: Path) -> None:
        folder = Path(os.path.realpath(folder))
        mount = next(path for path in (folder, *folder.parents) if os.path.ismount(path))
        super().__init__(
            f"the disk at {mount}, which holds {folder}, ran out of space. Free some, and repeat "
            "the command. To continue a run of agents, add --bakeoff-resume."
        )


class GitError(BakeoffError):
    """A git command failed."""


class PatchError(BakeoffError):
    """A patch does not apply."""


class EnvironmentBuildError(BakeoffError):
    """A project's dependencies, or the project itself, could not be installed."""


class InstallCommandError(EnvironmentBuildError):
    """The user's own ``install_command`` failed."""


class BrokenTaskError(BakeoffError):
    """A task cannot tell a right fix from a wrong one here, so no agent is scored on it."""


class UnsupportedTaskError(BakeoffError):
    """A sound task on which an agent's tests cannot be judged."""


def is_out_of_space(error: OSError) -> bool:
    """Whether the error is that of a full disk or an exceeded quota."""
    return error.errno in _OUT_OF_SPACE


def says_out_of_space(output: str) -> bool:
    """Whether a tool's output has such an error. Not for text that an agent can influence."""
    return any(os.strerror(code).lower() in output.lower() for code in _OUT_OF_SPACE)


def suggest(found: str, known: Iterable[str]) -> str:
    """Suggest the known name that is nearest to a misspelt one, or else list them all."""
    names = sorted(known)
    nearest = get_close_matches(found, names, n=1)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Use one of: {', '.join(names)}."
