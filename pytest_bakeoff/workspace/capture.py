"""Captures an agent's changes as a patch, without trusting anything in its checkout."""

from __future__ import annotations

import os
import re
import shutil
import stat
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from pytest_bakeoff.errors import GitError, PatchError
from pytest_bakeoff.workspace.cache import remove_tree
from pytest_bakeoff.workspace.objects import ObjectStore

# Finder leaves these in any folder that it shows.
_ALWAYS_IGNORED = (".DS_Store",)


class PatchCapture:
    """Compares a checkout with its tree. Create it before the agent starts.

    Its git directory is ``private``, which the agent must not be able to reach.
    """

    def __init__(self, store: ObjectStore, tree: str, checkout: Path, private: Path) -> None:
        self._store = store.fork(private)
        self._tree = tree
        self._checkout = checkout
        self._index = private / "index"
        # Keep the index's mtime: git rereads files that are not older than it.
        shutil.copy2(checkout / ".git/index", self._index)

    def patch(
        self,
        *,
        max_mb: float,
        ignore: Sequence[str] = (),
        leave_out: Collection[str] = (),
        never_ignore: Collection[str] = (),
        environment_markers: Collection[str] = (),
    ) -> str:
        """Return the patch from the tree to the files. Raise PatchError if none can be made.

        ``ignore`` holds gitignore patterns. ``leave_out`` and ``never_ignore`` hold paths.
        New files are ignored in a subfolder that has a file named in ``environment_markers``.
        """
        try:
            present, environments = _make_safe_to_read(self._checkout, environment_markers)
            excludes = [f"--exclude={pattern}" for pattern in (*_ALWAYS_IGNORED, *ignore)]
            untracked = self._ls_files("--others", "--exclude-standard", *excludes)
            tracked = self._store.files(self._tree)
            new = {path for path in untracked if not path.startswith(environments)}
            new |= (present & set(never_ignore)) - tracked.keys()
            new -= set(leave_out)
            modified = self._ls_files("--modified")
            if not new and not modified:
                return ""
            self._check_size((new | modified) & present, max_mb)
            self._git("add", "--update")
            self._git("update-index", "--add", "--replace", "-z", "--stdin", paths=new)
            changed = self._store.edit(
                self._store.write_tree(self._index),
                {path: tracked[path] for path in leave_out if path in modified},
            )
            patch = self._store.diff(self._tree, changed)
        except (OSError, GitError) as error:
            if re.search("No space left|quota exceeded|Input/output error", str(error)):
                raise  # The machine's failure, not the agent's.
            raise PatchError(f"its changes cannot be read: {error}") from None
        if len(patch) > max_mb * 2**20:
            raise _too_large(max_mb)
        return patch

    def _check_size(self, paths: Collection[str], max_mb: float) -> None:
        """Refuse before git reads a huge file. An edit to a large one can still be small."""
        size = sum((self._checkout / path).lstat().st_size for path in paths)
        if size > 20 * max_mb * 2**20:
            raise _too_large(max_mb)

    def _ls_files(self, *options: str) -> set[str]:
        return set(map(os.fsdecode, self._git("ls-files", "-z", *options).split(b"\0")[:-1]))

    def _git(self, *args: str, paths: Collection[str] = ()) -> bytes:
        stdin = b"".join(os.fsencode(path) + b"\0" for path in sorted(paths))
        return self._store.git(*args, stdin=stdin, index=self._index, work_tree=self._checkout)


def _too_large(max_mb: float) -> PatchError:
    return PatchError(f"its patch is over the limit of {max_mb:g} MB")


def _make_safe_to_read(
    checkout: Path, markers: Collection[str]
) -> tuple[set[str], tuple[str, ...]]:
    """Remove repositories, which git would consult, and pipes, on which it would wait.

    Returns the files that are left, and the folders that are virtual environments.
    """
    if checkout.is_symlink() or not checkout.is_dir():
        remove_tree(checkout)
        checkout.mkdir()
    files: set[str] = set()
    environments = []
    pending = [""]
    while pending:
        prefix = pending.pop()
        _add_permissions(checkout / prefix, stat.S_IRWXU)
        for entry in list(os.scandir(checkout / prefix)):
            if entry.name.lower() == ".git":
                remove_tree(Path(entry))
            elif entry.is_dir(follow_symlinks=False):
                pending.append(f"{prefix}{entry.name}/")
            elif entry.is_symlink():
                files.add(prefix + entry.name)
            elif entry.is_file():
                files.add(prefix + entry.name)
                if not os.access(entry, os.R_OK):
                    _add_permissions(Path(entry), stat.S_IRUSR)
                if entry.name in markers and prefix:
                    environments.append(prefix)
            else:
                os.unlink(entry)
    return files, tuple(environments)


def _add_permissions(path: Path, bits: int) -> None:
    with suppress(OSError):
        if (mode := path.stat().st_mode) & bits != bits:
            path.chmod(mode | bits)
