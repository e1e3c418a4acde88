"""What the rest of the package needs to know about a language's manifests and packages."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from pytest_bakeoff.formats.tasks import EnvironmentSpec


class ToolchainStatus(NamedTuple):
    """What ``bakeoff doctor`` prints for a language: the installed versions, or what to do."""

    usable: bool
    message: str


class Packaging:
    """Reads a language's manifests and finds its installed packages. The base class finds none.

    A package folder is one that installed packages are unpacked into, such as site-packages, Go's
    module cache or Cargo's registry. A release of the project in one may contain a task's fix.
    """

    # Regular expressions, searched for in a checkout's paths, for installed or bundled code.
    bundled_paths: Sequence[str] = ()

    def project_name(self, read: Callable[[str], str]) -> str | None:
        """Return the name that the project is published under, or None if it has none.

        ``read`` returns the text of a file in the project's folder, or "" if it is missing.
        """
        return None

    def dependencies_in(self, path: str, lines: Sequence[str], text: str) -> Iterable[str]:
        """Return the packages that some lines of a file require, if the file is a manifest.

        The lines are stripped. ``text`` is the file, at least as far as the last of them.
        """
        return ()

    def pins_of(self, name: str, spec: EnvironmentSpec) -> Iterable[str]:
        """Return those of a task's recorded dependencies that are releases of this package."""
        return ()

    def host_folders(self) -> Sequence[Path]:
        """Return the package folders of this machine that are not made for any task."""
        return ()

    def uses_host_folders(self, spec: EnvironmentSpec) -> bool:
        """Whether this environment takes its packages from ``host_folders``."""
        return False

    def environment_folders(
        self, spec: EnvironmentSpec, project_name: str | None
    ) -> Sequence[Path]:
        """Return the package folders of a task's environment, without building it."""
        return ()

    def folders_under(self, prefixes: Iterable[Path]) -> Sequence[Path]:
        """Return the package folders in or among these, such as an agent's installation."""
        return ()

    def installed_copies(
        self, paths: Sequence[str], folders: Iterable[Path]
    ) -> Iterable[tuple[str, Path]]:
        """Pair each source file among a project's paths with its copies in the package folders."""
        return ()

    def editable_installs(self, folders: Iterable[Path]) -> Iterable[tuple[Path, Path]]:
        """Pair the metadata of each package that links to a source folder with that folder."""
        return ()

    def check_toolchain(self) -> ToolchainStatus | None:
        """Look for the language's interpreter or compiler. Return None to report nothing."""
        return None
