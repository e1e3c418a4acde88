"""The ``files`` of an agent, such as a variant of AGENTS.md, which are laid into its checkout."""

from __future__ import annotations

import os
import posixpath
import re
import stat
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from pytest_bakeoff.formats.reading import resolve_path
from pytest_bakeoff.git import to_text
from pytest_bakeoff.workspace.objects import Entry, ObjectStore
from pytest_bakeoff.workspace.scratch import scratch_folder

_MOST_FILES = 2000
_LARGEST_FOLDER_MB = 50
_SKIPPED_NAMES = (".git", ".ds_store", "__pycache__")
_PLAIN_MODE, _EXECUTABLE_MODE, _LINK_MODE = "100644", "100755", "120000"
_SKILL_NAME = re.compile(r"""\ufeff?---\s*\n(?:(?!---).*\n)*?name:[ \t]*["']?([\w.:-]+)""")


class FilesError(ValueError):
    """A fault in ``files``, with the remedy. ``target`` is the key of the entry that has it."""

    def __init__(self, problem: str, target: str) -> None:
        super().__init__(problem)
        self.target = target


class _File(NamedTuple):
    content: bytes
    mode: str
    source: Path
    # The folder that 'files' names, unless it names the file itself.
    folder: Path | None = None


class InstructionFiles:
    """The files to lay into a checkout, and the paths to remove from it first.

    Creating it reads them, relative to ``folder``. It raises FilesError.
    ``withheld`` holds further paths to remove.
    """

    def __init__(
        self, files: Mapping[str, str | None], folder: Path, withheld: Collection[str] = ()
    ) -> None:
        targets = {_path_in_checkout(target): target for target in files}
        self._removed = set(withheld)
        self._files: dict[str, _File] = {}
        for path, target in targets.items():
            if (source := files[target]) is None:
                self._removed.add(path)
                continue
            try:
                self._files |= _read(source, folder, path, targets)
            except ValueError as error:
                raise FilesError(str(error), target) from None
            except (OSError, RuntimeError) as error:
                reason = getattr(error, "strerror", None) or "its links form a loop"
                raise FilesError(f"'files' names {source}: {reason}. Correct it.", target) from None
        for path in self._files:
            if above := next(filter(self._files.__contains__, _parents(path)), None):
                problem = f"'files' makes {above} both a file and a folder. Remove one."
                raise FilesError(problem, targets.get(above, above))

    @property
    def paths(self) -> list[str]:
        """The path in the checkout of each file that is added."""
        return list(self._files)

    @property
    def skill_names(self) -> dict[str, str]:
        """Each folder that has a SKILL.md, with the name that this gives, or else its own."""
        names = {}
        for path, file in self._files.items():
            if path.endswith("/SKILL.md"):
                folder, found = path.split("/")[-2], _SKILL_NAME.match(to_text(file.content))
                names[folder] = found[1] if found else folder
        return names

    @property
    def found_in_folders(self) -> list[tuple[Path, Path]]:
        """Each file that comes from a folder, with that folder."""
        return [(file.source, file.folder) for file in self._files.values() if file.folder]

    def for_digest(self) -> dict[str, object]:
        """Return each file's content. A file that is named by itself counts without its mode."""
        return {
            path: (file.mode, file.content) if file.folder else file.content
            for path, file in self._files.items()
        }

    def lay_into(self, store: ObjectStore, tree: str) -> str:
        """Return a git tree with the files removed and added, so that a checkout starts clean."""
        changes: dict[str, Entry | None] = dict.fromkeys(self._displaced(store, tree))
        blobs = _write_blobs(store, [file.content for file in self._files.values()])
        for (path, file), blob in zip(self._files.items(), blobs, strict=True):
            changes[path] = Entry(file.mode, blob)
        return store.edit(tree, changes)

    def to_leave_out(self, store: ObjectStore, tree: str) -> list[str]:
        """Return the paths that a patch to ``tree`` must omit, as ``PatchCapture`` takes them."""
        displaced = self._displaced(store, tree)
        # The tree still has them, so a patch can add no file below one, or in place of its folder.
        folders = {parent for path in displaced for parent in _parents(path)}
        return [*self._files, *displaced, *(f"{path}/" for path in displaced), *folders]

    def _displaced(self, store: ObjectStore, tree: str) -> list[str]:
        """Return the tree's files that are removed, or that are in the way of added ones."""
        if not (self._files or self._removed):
            return []
        replaced = {*self._files, *self._removed}
        folders = {parent for path in self._files for parent in _parents(path)}
        return [
            path
            for path in store.files(tree)
            if path in folders or path in replaced or not replaced.isdisjoint(_parents(path))
        ]


def _path_in_checkout(target: str) -> str:
    path = posixpath.normpath(target)
    if {"", ".", "..", ".git"} & set(path.lower().split("/")) or "\0" in path:
        raise FilesError(f"'files' names {target!r}. Give a path inside the checkout.", target)
    return path


def _parents(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


def _read(name: str, folder: Path, target: str, other_targets: Collection[str]) -> dict[str, _File]:
    """Read a file, or a folder without the parts that have an entry of their own."""
    if not name or "\0" in name:
        raise ValueError(f"'files' gives {target} no path. Give one, or null to remove it.")
    source = resolve_path(name, folder)
    if not source.is_dir():
        return {target: _read_file(source)}
    files: dict[str, _File] = {}
    size = 0
    for path, found in _walk(source, target, other_targets):
        size += found.lstat().st_size
        if len(files) == _MOST_FILES or size > _LARGEST_FOLDER_MB * 2**20:
            raise ValueError(
                f"'files' names {source}, which holds over {_MOST_FILES:,} files or "
                f"{_LARGEST_FOLDER_MB} MB. Name a smaller folder, or put this one in 'read'."
            )
        if not (found.is_symlink() or found.is_file()):
            raise ValueError(f"'files' includes {found}, which is not a regular file. Remove it.")
        if path != to_text(os.fsencode(path)):
            raise ValueError(f"'files' includes {str(found)!a}, which is not UTF-8. Rename it.")
        file = _read_link(found, source, path) if found.is_symlink() else _read_file(found)
        files[path] = file._replace(folder=source)
    if not files:
        raise ValueError(f"'files' names {source}, which holds no files. Correct it.")
    return files


def _walk(folder: Path, target: str, skipped: Collection[str]) -> Iterator[tuple[str, Path]]:
    for found in sorted(folder.iterdir()):
        path = f"{target}/{found.name}"
        if found.name.lower() in _SKIPPED_NAMES or path in skipped:
            continue
        if found.is_dir() and not found.is_symlink():
            yield from _walk(found, path, skipped)
        else:
            yield path, found


def _read_file(path: Path) -> _File:
    is_executable = path.stat().st_mode & stat.S_IXUSR
    return _File(path.read_bytes(), _EXECUTABLE_MODE if is_executable else _PLAIN_MODE, path)


def _read_link(link: Path, folder: Path, path: str) -> _File:
    destination = Path(os.path.realpath(link))
    if not destination.is_relative_to(folder):
        raise ValueError(
            f"'files' includes {link}, a link that leaves its folder. Give {path!r} an entry of "
            "its own in 'files': the link's target, or null."
        )
    return _File(os.fsencode(os.path.relpath(destination, link.parent)), _LINK_MODE, link)


def _write_blobs(store: ObjectStore, contents: list[bytes]) -> list[str]:
    """Store the contents with one git process, and return their ids."""
    if not contents:
        return []
    with scratch_folder() as folder:
        paths = [folder / str(number) for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content)
        listing = b"\n".join(map(os.fsencode, paths))
        return store.git_text(
            "hash-object", "-w", "--no-filters", "--stdin-paths", stdin=listing
        ).split()
