"""Reads and writes git objects, in a git directory that no user's or agent's settings reach."""

from __future__ import annotations

import os
import re
import subprocess
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from io import BufferedReader
from pathlib import Path
from typing import NamedTuple

from pytest_bakeoff.errors import GitError, PatchError
from pytest_bakeoff.formats.text import one_line
from pytest_bakeoff.git import CHUNK_SIZE, BatchCommand, Git, to_text
from pytest_bakeoff.workspace.patches import split_patch, with_final_newline

SUBMODULE_MODE = "160000"

# Files on disk are their blobs, byte for byte, whatever the project's .gitattributes say.
_NO_CONVERSION = "* -text -eol -filter -ident -working-tree-encoding !diff\n"
# Git converts a message from the encoding that its commit declares.
_COMMIT_FORMAT = ("-z", "--encoding=UTF-8", "--format=%H %ct %P%n%B")
_RAW_FORMAT = ("-r", "--raw", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules")
_PATCH_FORMAT = ("-p", "--binary", "--ignore-submodules")
# diff-tree echoes an input line that names no commit, and no line of a patch starts with "#".
_END_MARKER = "#end\n"
_SEPARATOR = "\n#next\n"
# A scan never returns to most objects, so filling git's default of 96 MB only slows it down.
_SMALL_DELTA_CACHE = {"core.deltaBaseCacheLimit": "16m"}
_CACHED_LISTINGS = 8
_CACHED_COMMITS = 4096
# A scan goes back in time, so the commits that it asks for next are mostly ancestors.
_COMMITS_READ_AHEAD = 1024


class Entry(NamedTuple):
    """A file in a tree."""

    mode: str
    object_id: str


class ChangedFile(NamedTuple):
    """A path that differs between two trees. ``old`` or ``new`` is None where it is absent."""

    path: str
    old: Entry | None
    new: Entry | None


class Commit(NamedTuple):
    id: str
    parents: list[str]
    timestamp: int
    message: str


class _Object(NamedTuple):
    id: str
    type: str
    content: bytes


class ObjectStore:
    """Reads, compares and builds trees. Wherever a tree is asked for, a commit will do.

    It may be shared between threads. With ``keep_alive``, reads reuse a few git processes until
    ``close`` is called, which suits a scan of many commits.
    """

    def __init__(self, git_dir: Path, *, keep_alive: bool = False) -> None:
        self.git_dir = git_dir
        self._keep_alive = keep_alive
        self._listings: dict[str, dict[str, Entry]] = {}
        self._commits: dict[str, Commit] = {}
        self._prefetched: dict[tuple[str, str], bytes] = {}
        git = Git.isolated(git_dir).with_config(_SMALL_DELTA_CACHE)
        batch = partial(BatchCommand, git, keep_alive=keep_alive)
        self._cat_file = batch("cat-file", "--batch")
        self._diff_commits: dict[tuple[str, ...], BatchCommand] = {
            options: batch("diff-tree", "--stdin", "--no-commit-id", *options)
            for options in (_RAW_FORMAT, _PATCH_FORMAT)
        }

    @classmethod
    def create(
        cls, git_dir: Path, *, borrowing: Iterable[Path] = (), object_format: str = "sha1"
    ) -> ObjectStore:
        """Create an empty repository that can also read the ``borrowing`` object folders."""
        for folder in ("objects/info", "objects/pack", "refs/heads", "info"):
            (git_dir / folder).mkdir(parents=True)
        config = "[core]\n\trepositoryformatversion = 0\n"
        if object_format != "sha1":
            config = config.replace("0", "1") + f"[extensions]\n\tobjectformat = {object_format}\n"
        (git_dir / "config").write_text(config)
        (git_dir / "HEAD").write_text("ref: refs/heads/main\n")
        (git_dir / "info/attributes").write_text(_NO_CONVERSION)
        if alternates := b"".join(os.fsencode(folder) + b"\n" for folder in borrowing):
            (git_dir / "objects/info/alternates").write_bytes(alternates)
        return cls(git_dir)

    @property
    def object_format(self) -> str:
        return "sha256" if "sha256" in (self.git_dir / "config").read_text() else "sha1"

    def fork(self, git_dir: Path) -> ObjectStore:
        """Create a store that reads this one's objects and keeps new ones to itself."""
        forked = self.create(
            git_dir, borrowing=[self.git_dir / "objects"], object_format=self.object_format
        )
        forked._listings = self._listings
        return forked

    def git(
        self,
        *args: str,
        stdin: bytes = b"",
        index: Path | None = None,
        work_tree: Path | None = None,
    ) -> bytes:
        """Run a git command in the store and return its output. Raise GitError if it fails."""
        return Git.isolated(self.git_dir, index, work_tree).run(*args, stdin=stdin)

    def git_text(self, *args: str, stdin: bytes = b"", index: Path | None = None) -> str:
        """Run a git command in the store and return its output as stripped text."""
        return to_text(self.git(*args, stdin=stdin, index=index)).strip()

    def start(
        self, *args: str, index: Path | None = None, work_tree: Path | None = None
    ) -> subprocess.Popen[bytes]:
        """Start a git command in the store, and leave its pipes and exit code to the caller."""
        return Git.isolated(self.git_dir, index, work_tree).start(*args)

    def close(self) -> None:
        """Stop the processes that were kept alive."""
        for command in (self._cat_file, *self._diff_commits.values()):
            command.close()

    def commit_id(self, name: str) -> str:
        """Return the full id of a commit, given an abbreviated one."""
        return self._read_object(f"{name}^{{commit}}").id

    def commit(self, commit_id: str) -> Commit:
        """Read a commit, given its full id."""
        if commit := self._commits.get(commit_id):
            return commit
        count = _COMMITS_READ_AHEAD if self._keep_alive else 1
        log = Git.isolated(self.git_dir).stream("log", f"-{count}", *_COMMIT_FORMAT, commit_id)
        commits = []
        with suppress(GitError):  # It may be only an ancestor that is missing.
            for record in log:
                commits.append(self._cache(_parse_commit(record)))
        if not commits:
            raise GitError(f"unable to read {commit_id}")
        return commits[0]

    def first_parent_log(self, *revisions: str) -> Iterator[tuple[Commit, list[ChangedFile]]]:
        """Yield commits, newest first, each with its changes against its first parent."""
        fields = Git.isolated(self.git_dir).stream(
            "log", "--first-parent", "-m", *_RAW_FORMAT, *_COMMIT_FORMAT, *revisions
        )
        commit = None
        changes: list[ChangedFile] = []
        for field in map(bytes.lstrip, fields):
            if field.startswith(b":"):
                changes.append(_parse_raw_row(field, next(fields)))
            elif field:
                parent = self._cache(_parse_commit(field))  # First, so that the caller finds it.
                if commit:
                    yield commit, changes
                commit, changes = parent, []
        if commit:
            yield commit, changes

    def tree_of(self, commit: str) -> str:
        """Return the id of a commit's tree."""
        return self.git_text("rev-parse", "--verify", f"{commit}^{{tree}}")

    def files(self, tree: str) -> Mapping[str, Entry]:
        """Return every file of a tree, which must be given by its id."""
        listing = self._listings.get(tree)
        if listing is None:
            listing = {}
            for row in self.git("ls-tree", "-r", "-z", tree).split(b"\0")[:-1]:
                details, _, path = row.partition(b"\t")
                mode, _, object_id = to_text(details).split()
                listing[os.fsdecode(path)] = Entry(mode, object_id)
            # Replaced rather than changed, since other threads may be reading it.
            self._listings = dict([*self._listings.items(), (tree, listing)][-_CACHED_LISTINGS:])
        return listing

    def missing_objects(self, revision: str) -> set[str]:
        """Return the ids of the objects that a revision reaches, and that the store lacks."""
        rows = self.git_text("rev-list", "--objects", "--quiet", "--missing=print", revision)
        return {row.removeprefix("?") for row in rows.split()}

    def missing_files(self, tree: str) -> list[str]:
        """Return the files of a tree whose blobs are not in the store, as in a partial clone."""
        missing = self.missing_objects(f"{tree}^{{tree}}")
        files = self.files(tree) if missing else {}
        return [path for path, entry in files.items() if entry.object_id in missing]

    def read_blob(self, object_id: str) -> bytes:
        """Return a blob's content."""
        return self._read_object(object_id).content

    def read(self, tree: str, path: str) -> bytes | None:
        """Return a file's content, or None if the tree has no such file."""
        entry = self.files(tree).get(path)
        if entry is None or entry.mode == SUBMODULE_MODE:
            return None
        return self.read_blob(entry.object_id)

    def read_text(self, tree: str, path: str) -> str:
        """Return a file as text, for inspection only, or "" if the tree has no such file."""
        return to_text(self.read(tree, path) or b"").removeprefix("\N{BYTE ORDER MARK}")

    def grep(
        self, tree: str, words: Iterable[str], *, whole_words: bool = False
    ) -> list[tuple[str, str]]:
        """Return the path and the text of each line, in a text file, that has one of the words."""
        patterns = b"".join(
            os.fsencode(word) + b"\n" for word in words if word.isprintable() and word
        )
        if not patterns:
            return []
        options = ["--word-regexp"] if whole_words else []
        with self.start("grep", "-z", "-I", "-F", *options, "-f", "-", tree) as process:
            output, errors = process.communicate(patterns)
        if process.returncode not in (0, 1):  # 1 is for no match.
            raise GitError(to_text(errors).strip())
        rows = re.findall(rb"[0-9a-f]+:([^\0]*)\0([^\n]*)\n", output)
        return [(os.fsdecode(path), to_text(line)) for path, line in rows]

    def changed_files(self, old: str, new: str) -> list[ChangedFile]:
        """Return the files that differ between two trees."""
        fields = self._diff_tree(_RAW_FORMAT, old, new).split(b"\0")[:-1]
        return list(map(_parse_raw_row, fields[::2], fields[1::2]))

    def changed_paths(self, old: str, new: str) -> list[str]:
        """Return the paths that differ between two trees."""
        return [change.path for change in self.changed_files(old, new)]

    def unreadable_changes(self, old: str, new: str) -> list[str]:
        """Return the paths that differ between two trees, and of which a version is missing."""
        return [
            path
            for path, *entries in self.changed_files(old, new)
            for entry in filter(None, entries)
            if not self._cat_file.request(f"{entry.object_id}\n", _read_batch_reply)
        ]

    def diff(self, old: str, new: str, paths: Collection[str] | None = None) -> str:
        """Return a patch that rebuilds every byte, and is itself valid UTF-8."""
        if paths is not None and not paths:
            return ""
        patch = self._prefetched.get((old, new)) or self._diff_tree(_PATCH_FORMAT, old, new)
        if paths is None:
            with suppress(UnicodeDecodeError):
                return patch.decode()
        wanted = None if paths is None else set(paths)
        binary_sections = None
        parts = []
        for number, (path, raw) in enumerate(split_patch(patch)):
            if wanted is not None and path not in wanted:
                continue
            text = to_text(raw)
            if text.encode() != raw:
                # JSON holds only Unicode, so a change that is not text goes in git's binary form.
                command = ("-c", "diff.default.binary=true", "diff-tree", *_PATCH_FORMAT, old, new)
                binary_sections = binary_sections or split_patch(self.git(*command))
                text = to_text(binary_sections[number][1])
            parts.append(text)
        return "".join(parts)

    def prefetch_diffs(self, pairs: Sequence[tuple[str, str]]) -> None:
        """Compare a few (old, new) commits in one request, for ``diff`` until the next call."""
        if pairs:
            request = _SEPARATOR.join(f"{new} {old}\n" for old, new in pairs) + _END_MARKER
            read = partial(_read_to_end_marker, b"\n")
            with suppress(GitError):  # ``diff`` then reports it, for the commits that it concerns.
                reply = self._diff_commits[_PATCH_FORMAT].request(request, read)
                self._prefetched = dict(zip(pairs, reply.split(_SEPARATOR.encode()), strict=True))

    def apply(self, tree: str, patch: str | None) -> str:
        """Return the id of ``tree`` with the patch applied. Nothing touches a working tree."""
        if not patch or patch.isspace():
            return tree
        content = with_final_newline(patch).encode()
        with self._index_of(tree) as index:
            try:
                self.git("apply", "--cached", "--whitespace=nowarn", stdin=content, index=index)
            except GitError as error:
                raise PatchError(str(error)) from None
            return self.write_tree(index, missing_ok=True)

    def edit(self, tree: str, changes: Mapping[str, Entry | None]) -> str:
        """Return the id of ``tree`` with these paths set, or for None removed."""
        if not changes:
            return tree
        absent = Entry("0", "0" * len(tree))
        rows = [
            f"{' '.join(entry or absent)}\t".encode() + os.fsencode(path) + b"\0"
            for path, entry in sorted(changes.items(), key=lambda change: change[1] is not None)
        ]
        with self._index_of(tree) as index:
            self.git("update-index", "-z", "--index-info", stdin=b"".join(rows), index=index)
            return self.write_tree(index, missing_ok=True)

    def export(self, tree: str, folder: Path, index: Path | None = None) -> None:
        """Write the tree's files into a new folder, and their stat data into ``index``."""
        folder.mkdir(parents=True, exist_ok=True)
        with self._new_index() as temporary:
            self.git("read-tree", "-u", "--reset", tree, index=index or temporary, work_tree=folder)

    def write_blob(self, content: bytes) -> str:
        """Store a file's content and return its id."""
        return self.git_text("hash-object", "-w", "--stdin", stdin=content)

    def write_tree(self, index: Path, *, missing_ok: bool = False) -> str:
        """Store the index as a tree and return its id. ``missing_ok`` allows for absent blobs."""
        return self.git_text("write-tree", *(["--missing-ok"] if missing_ok else []), index=index)

    def merge(self, base: str, ours: str, theirs: str) -> tuple[str, list[str]]:
        """Merge two trees over the commit ``base``. Return the tree and the paths that conflict."""
        # Only git 2.40 can be given a merge base, so both sides are made its children.
        sides = [
            self.git_text("commit-tree", "-p", base, "-m", "Side", f"{tree}^{{tree}}")
            for tree in (ours, theirs)
        ]
        with self.start("merge-tree", "--write-tree", "--name-only", "-z", *sides) as process:
            output, errors = process.communicate()
        if not output:
            reason = one_line(to_text(errors))
            raise GitError(f"merging takes git 2.38 or later, and this one says: {reason}")
        tree, *conflicts = map(os.fsdecode, output.partition(b"\0\0")[0].rstrip(b"\0").split(b"\0"))
        return tree, conflicts

    def _read_object(self, name: str) -> _Object:
        if found := self._cat_file.request(f"{name}\n", _read_batch_reply):
            return found
        raise GitError(f"unable to read {name}")

    def _cache(self, commit: Commit) -> Commit:
        if len(self._commits) >= _CACHED_COMMITS:
            self._commits.clear()
        self._commits[commit.id] = commit
        return commit

    def _are_commit_ids(self, old: str, new: str) -> bool:
        if (commit := self._commits.get(new)) and old in commit.parents:
            return True
        return all(self._read_object(name)[:2] == (name, "commit") for name in (old, new))

    def _diff_tree(self, options: tuple[str, ...], old: str, new: str) -> bytes:
        if self._keep_alive and self._are_commit_ids(old, new):
            read = partial(_read_to_end_marker, b"\0" if "-z" in options else b"\n")
            return self._diff_commits[options].request(f"{new} {old}\n{_END_MARKER}", read)
        return self.git("diff-tree", *options, old, new)

    @contextmanager
    def _index_of(self, tree: str) -> Iterator[Path]:
        with self._new_index() as index:
            self.git("read-tree", tree, index=index)
            yield index

    @contextmanager
    def _new_index(self) -> Iterator[Path]:
        index = self.git_dir / f"index-{uuid.uuid4().hex}"
        try:
            yield index
        finally:
            index.unlink(missing_ok=True)


def _read_batch_reply(output: BufferedReader) -> _Object | None:
    """Read one reply of ``cat-file --batch``. Return None for a name that matches no object."""
    header = to_text(output.readline()).split()
    if not header:
        raise EOFError
    if not header[-1].isdigit():
        return None
    object_id, object_type, size = header
    content = output.read(int(size))
    if output.read(1) != b"\n":
        raise EOFError
    return _Object(object_id, object_type, content)


def _read_to_end_marker(terminator: bytes, output: BufferedReader) -> bytes:
    """Read one reply of ``diff-tree --stdin``, whose records end in ``terminator``."""
    marker = _END_MARKER.encode()
    reply = bytearray(terminator)  # So that an empty reply ends like any other.
    while not reply.endswith(terminator + marker):
        if not (chunk := output.read1(CHUNK_SIZE)):
            raise EOFError
        reply += chunk
    return bytes(reply[1 : -len(marker)])


def _parse_commit(record: bytes) -> Commit:
    header, _, message = to_text(record).partition("\n")
    commit_id, timestamp, parents = header.split(" ", 2)
    return Commit(commit_id, parents.split(), int(timestamp or 0), message)


def _parse_raw_row(details: bytes, path: bytes) -> ChangedFile:
    old_mode, new_mode, old_id, new_id, status = to_text(details).removeprefix(":").split()
    old = None if status == "A" else Entry(old_mode, old_id)
    new = None if status == "D" else Entry(new_mode, new_id)
    return ChangedFile(os.fsdecode(path), old, new)
