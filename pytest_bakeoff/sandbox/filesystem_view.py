"""What a job sees of the file system: its access and the system's folders, by real path."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from enum import Enum
from pathlib import Path

from pytest_bakeoff.sandbox.base import Access
from pytest_bakeoff.sandbox.system import SYSTEM_FOLDERS, system_secrets


class Permission(Enum):
    HIDDEN = "hidden"
    READABLE = "readable"
    WRITABLE = "writable"


class FilesystemView:
    """The paths that a job may read or write, as they exist when the view is made."""

    def __init__(self, access: Access) -> None:
        self.rules: dict[Path, Permission] = {}
        # The symbolic links on the way to granted paths, and what each one says.
        self.links: dict[Path, str] = {}
        # On the very same path, the later of these wins.
        self._add(SYSTEM_FOLDERS, Permission.READABLE)
        self._add(system_secrets(), Permission.HIDDEN)
        self._add(access.readable, Permission.READABLE)
        self._add(access.writable, Permission.WRITABLE)
        self._add(access.hidden, Permission.HIDDEN)
        for path, mode in list(self.rules.items()):
            if mode is Permission.HIDDEN and self._nearest(path.parents) is Permission.HIDDEN:
                del self.rules[path]

    def shows(self, real_path: Path) -> bool:
        return self._nearest([real_path, *real_path.parents]) is not Permission.HIDDEN

    def _nearest(self, paths: Iterable[Path]) -> Permission:
        return next((self.rules[path] for path in paths if path in self.rules), Permission.HIDDEN)

    def _add(self, paths: Sequence[Path], mode: Permission) -> None:
        for path in filter(os.path.exists, paths):
            self.rules[path.resolve()] = mode
            if mode is not Permission.HIDDEN:
                self._note_links(path.absolute())

    def _note_links(self, path: Path) -> None:
        for step in filter(os.path.islink, [path, *path.parents]):
            link = step.parent.resolve() / step.name
            if link not in self.links:
                self.links[link] = os.readlink(link)
                self._note_links(link.parent / self.links[link])
