"""Failures that users can act on. The plugin and the commands print them without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches

WINDOWS_REFUSAL = (
    "Windows is not supported. Use WSL: https://learn.microsoft.com/windows/wsl/install"
)


class BakeoffError(Exception):
    """Its message says what was found and what to do about it."""


class InputError(BakeoffError):
    """A file, option or repository that the user gave cannot be used."""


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


def suggest(found: str, known: Iterable[str]) -> str:
    """Suggest the known name that is nearest to a misspelt one, or else list them all."""
    names = sorted(known)
    nearest = get_close_matches(found, names, n=1)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Use one of: {', '.join(names)}."
