"""Captures an agent's changes as a patch, without trusting anything in its checkout."""

from __future__ import annotations

import errno
import os
import shutil
import stat
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

from pytest_bakeoff.errors import GitError, PatchError
from pytest_bakeoff.formats.text import counted
from pytest_bakeoff.git import to_text
from pytest_bakeoff.workspace.cache import remove_tree
from pytest_bakeoff.workspace.litter import choose_litter
from pytest_bakeoff.workspace.objects import ObjectStore
from pytest_bakeoff.workspace.patches import split_patch

# Finder leaves these in any folder that it shows.
_ALWAYS_IGNORED = (".DS_Store",)
# What an agent's files can cause. Any other errno is the machine's failure.
_AGENTS_ERRORS = frozenset(
    {errno.EACCES, errno.EPERM, errno.ENAMETOOLONG, errno.ELOOP, errno.ENOENT, errno.ENOTDIR}
)
_MOST_NEW_FILES = 2000
# An edit to a large file can be small, so a changed file may be this many times the limit.
_EDIT_RATIO = 20
_LARGEST_INDEX = 2**28


class CapturedPatch(NamedTuple):
    text: str
    # Files and folders that the patch lacks, each with the reason, as "debug.log (too large)".
    left_out: list[str]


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
        replaced: Collection[str] = (),
        never_ignore: Collection[str] = (),
        environment_markers: Collection[str] = (),
        is_code: Callable[[str], object] = lambda path: False,
    ) -> CapturedPatch:
        """Return the patch from the tree to the files, without what does not fit in ``max_mb``.

        ``ignore`` holds gitignore patterns. ``leave_out`` and ``never_ignore`` hold paths.
        One of ``leave_out`` that ends in a slash stands for the new files in that folder.
        ``replaced`` is the same, but ``left_out`` names each change there that may matter.
        New files are ignored in a subfolder that has a file named in ``environment_markers``.

        Raises OSError if the machine fails, and PatchError if the files allow no patch.
        """
        try:
            tracked = self._store.files(self._tree)
            staged = self._staged_by_agent()
            files = _Files(self._checkout, tracked)
            omitted = {*leave_out, *replaced, *files.unreadable}
            untracked = self._untracked(files, ignore, environment_markers)
            modified = self._ls_files("--modified")
            folders = tuple(path for path in (*leave_out, *replaced) if path.endswith("/"))
            new = {path for path in untracked - omitted if not path.startswith(folders)}
            new |= (files.sizes.keys() & set(never_ignore)) - tracked.keys() - omitted
            ignored = new - self._ls_files("--others", "--exclude-standard")
            ignored -= {*staged, *never_ignore}
            changed = (new - ignored) | (modified - omitted)
            text, oversized = self._diff_within(max_mb, changed, files, never_ignore, is_code)
        except GitError as error:
            # Git does not give its errno, and its message quotes names that the agent chose.
            _check_disk(self._store.git_dir, max_mb)
            raise PatchError(f"its changes cannot be read: {error}") from None
        except OSError as error:
            if error.errno not in _AGENTS_ERRORS:
                raise
            raise PatchError(f"its changes cannot be read: {error}") from None
        refused = (new & changed) - oversized - {path for path, _ in split_patch(text.encode())}
        discarded = (untracked | modified).intersection(replaced).difference(leave_out)
        reasons = {
            "too large": oversized,
            "unreadable": files.unreadable,
            "path too long": files.too_long,
            "refused by git": refused,
            "ignored by git": set(filter(is_code, ignored)),
            "set by 'files'": {path for path in discarded if is_code(path) or path in never_ignore},
        }
        return CapturedPatch(
            text, [f"{name} ({why})" for why, paths in reasons.items() for name in _names(paths)]
        )

    def _staged_by_agent(self) -> set[str]:
        """Return the paths in the agent's index, which has those of ``git add -f``.

        Git reads a copy, in our own git directory. An index that it cannot read has no paths.
        """
        index = self._checkout / ".git/index"
        copy = self._store.git_dir / "agent-index"
        with _skipping_agents_errors(), suppress(GitError):
            if any(path.is_symlink() for path in (self._checkout, index.parent, index)):
                return set()
            if index.is_file() and index.stat().st_size <= _LARGEST_INDEX:
                shutil.copyfile(index, copy)
                return _paths(self._store.git("ls-files", "-z", index=copy))
        return set()

    def _untracked(
        self, files: _Files, ignore: Sequence[str], markers: Collection[str]
    ) -> set[str]:
        """Return the new files, whatever .gitignore says, but not what known tools leave."""
        excludes = [f"--exclude={pattern}" for pattern in (*_ALWAYS_IGNORED, *ignore)]
        split = map(os.path.split, files.sizes)
        environments = tuple(f"{folder}/" for folder, name in split if folder and name in markers)
        untracked = self._ls_files("--others", *excludes) & files.sizes.keys()
        return {path for path in untracked if not path.startswith(environments)}

    def _diff_within(
        self,
        max_mb: float,
        changed: set[str],
        files: _Files,
        needed: Collection[str],
        is_code: Callable[[str], object],
    ) -> tuple[str, set[str]]:
        """Return a patch within the limit, and the changed files that it had to leave out."""
        if not changed:
            return "", set()
        limit, tracked = max_mb * 2**20, self._store.files(self._tree)
        present = changed & files.sizes.keys()
        edited_code = {path for path in present if path in tracked and is_code(path)}
        choose = partial(
            choose_litter,
            max_mb=max_mb,
            optional=present - edited_code - set(needed),
            tracked=tracked,
            read_edited_code=partial(self._read, edited_code),
        )
        # Choose by size on disk first, so that git never reads a huge file.
        estimates = {
            path: files.sizes[path] / _EDIT_RATIO
            if path in tracked
            else max(files.sizes[path], limit / _MOST_NEW_FILES)
            for path in present
        }
        oversized = choose(estimates)
        self._git("update-index", "--force-remove", "-z", "--stdin", paths=changed - present)
        self._git("update-index", "--add", "--replace", "-z", "--stdin", paths=present - oversized)
        tree = self._store.write_tree(self._index)
        text = self._store.diff(self._tree, tree)
        sizes: Counter[str] = Counter()
        for path, section in split_patch(text.encode()):
            sizes[path] += len(section)
        if more := choose(sizes):
            tree = self._store.edit(tree, {path: tracked.get(path) for path in more})
            text = self._store.diff(self._tree, tree)
        return text, oversized | more

    def _read(self, paths: Collection[str]) -> str:
        files = (self._checkout / path for path in paths)
        return "\n".join(to_text(file.read_bytes()) for file in files if not file.is_symlink())

    def _ls_files(self, *options: str) -> set[str]:
        return _paths(self._git("ls-files", "-z", *options))

    def _git(self, *args: str, paths: Collection[str] = ()) -> bytes:
        stdin = b"".join(os.fsencode(path) + b"\0" for path in sorted(paths))
        return self._store.git(*args, stdin=stdin, index=self._index, work_tree=self._checkout)


class _Files:
    """Lists a checkout's files, and removes what git must not meet.

    That is repositories, which it would consult, pipes, on which it would wait, and paths that
    are too long to write into another folder.
    """

    def __init__(self, checkout: Path, tracked: Collection[str]) -> None:
        if checkout.is_symlink() or not checkout.is_dir():
            remove_tree(checkout)
            checkout.mkdir()
        self.sizes: dict[str, int] = {}
        self.unreadable: set[str] = set()
        self.too_long: set[str] = set()
        longest = max([os.pathconf(checkout, "PC_PATH_MAX") // 2, *map(_length, tracked)])
        pending = [""]
        while pending:
            prefix = pending.pop()
            _add_permissions(checkout / prefix, stat.S_IRWXU)
            if not os.access(checkout / prefix, os.R_OK | os.X_OK):
                self.unreadable |= {prefix, *(path for path in tracked if path.startswith(prefix))}
                continue
            for entry in list(os.scandir(checkout / prefix)):
                path = prefix + entry.name
                if entry.name.lower() == ".git":
                    remove_tree(Path(entry))
                elif _length(path) > longest:
                    self.too_long.add(path)
                    remove_tree(Path(entry))
                elif entry.is_dir(follow_symlinks=False):
                    pending.append(f"{path}/")
                elif not entry.is_symlink() and not entry.is_file():
                    os.unlink(entry)
                elif entry.is_symlink() or _make_readable(entry.path):
                    self.sizes[path] = entry.stat(follow_symlinks=False).st_size
                else:
                    self.unreadable.add(path)


def _make_readable(file: str) -> bool:
    if os.access(file, os.R_OK):
        return True
    _add_permissions(Path(file), stat.S_IRUSR)
    return os.access(file, os.R_OK)


def _add_permissions(path: Path, bits: int) -> None:
    with _skipping_agents_errors():
        if (mode := path.stat().st_mode) & bits != bits:
            path.chmod(mode | bits)


@contextmanager
def _skipping_agents_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _AGENTS_ERRORS:
            raise


def _check_disk(folder: Path, max_mb: float) -> None:
    """Raise the disk's own OSError unless the folder has room for the largest patch."""
    with TemporaryFile(dir=folder) as file:
        for _ in range(int(max_mb) + 1):
            file.write(os.urandom(2**20))
        file.flush()
        os.fsync(file.fileno())


def _names(paths: Collection[str]) -> Iterator[str]:
    """Name each path, or the folder where more than a few paths share that."""
    by_folder: dict[str, list[str]] = {}
    for path in sorted(paths):
        by_folder.setdefault(path.partition("/")[0], []).append(path)
    for inside in by_folder.values():
        if len(inside) > 3:
            yield f"{counted(len(inside), 'file')} in {_shortened(os.path.commonpath(inside))}/"
        else:
            yield from map(_shortened, inside)


def _shortened(path: str) -> str:
    # Cut between names, since a part of a secret could not be redacted.
    return path if len(path) < 300 else f"{path[:300].rpartition('/')[0]}/..."


def _paths(output: bytes) -> set[str]:
    return set(map(os.fsdecode, output.split(b"\0")[:-1]))


def _length(path: str) -> int:
    return len(os.fsencode(path))
