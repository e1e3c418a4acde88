"""Git processes that stay up for a whole scan, since starting one costs more than its answer."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from io import BufferedReader
from typing import NamedTuple, cast

from pytest_bakeoff.errors import GitError
from pytest_bakeoff.workspace.objects import ObjectStore

_CHUNK = 1 << 16
# diff-tree echoes a line that names no commit, and no line of a patch starts with "#".
_END = b"#end\n"


class Commit(NamedTuple):
    id: str
    parents: list[str]
    timestamp: int
    message: str


class _Process:
    """Starts when it is first used, and again after it has failed."""

    def __init__(self, store: ObjectStore, *args: str) -> None:
        self.store = store
        self._args = args
        self._running: subprocess.Popen[bytes] | None = None

    @property
    def _process(self) -> subprocess.Popen[bytes]:
        self._running = self._running or self.store.start(*self._args)
        return self._running

    @property
    def output(self) -> BufferedReader:
        return cast(BufferedReader, self._process.stdout)

    def send(self, request: bytes) -> None:
        assert self._process.stdin
        with suppress(BrokenPipeError):  # The read that follows says why it ended.
            self._process.stdin.write(request)
            self._process.stdin.flush()

    def finish(self) -> None:
        """Call once the output has ended. Raises what git complained of."""
        process, self._running = self._process, None
        errors = process.communicate()[1].decode(errors="replace").strip()
        if process.returncode:
            raise GitError(errors or f"git {self._args[0]} was stopped")

    def close(self) -> None:
        if self._running:
            self._running.kill()
            self._running.communicate()


def stream_fields(store: ObjectStore, *args: str) -> Iterator[bytes]:
    """The NUL-terminated fields that a command prints, as they come."""
    process = _Process(store, *args)
    try:
        rest = b""
        while chunk := process.output.read1(_CHUNK):
            *fields, rest = (rest + chunk).split(b"\0")
            yield from fields
        process.finish()
    finally:
        process.close()


class ObjectReader:
    """Commits, blobs and patches, from one thread."""

    def __init__(self, store: ObjectStore) -> None:
        compare = ("diff-tree", "--stdin", "--no-commit-id", "--ignore-submodules")
        self.store = store
        self._contents = _Process(store, "cat-file", "--batch")
        self._diffs = _Process(store, *compare, "-p", "--binary")
        self._names = _Process(store, *compare, "-r", "-z", "--name-only")
        # Neighbouring merges walk the same commits.
        self.commit = lru_cache(maxsize=4096)(self._commit)

    def content(self, object_id: str) -> bytes:
        return self._object(object_id)[1]

    def _object(self, object_id: str) -> tuple[str, bytes]:
        """Its full id, and its content."""
        self._contents.send(f"{object_id}\n".encode())
        header = self._contents.output.readline().split()
        if not header:
            self._contents.finish()
        if len(header) != 3:
            raise GitError(f"unable to read {object_id}")
        return header[0].decode(), self._contents.output.read(int(header[2]) + 1)[:-1]

    def _commit(self, name: str) -> Commit:
        commit_id, content = self._object(name)
        header, _, body = content.partition(b"\n\n")
        fields = header.decode("latin-1")
        timestamp = re.search(r"^committer .*> +(\d+)", fields, re.MULTILINE)
        encoding = re.search(r"^encoding (\S+)", fields, re.MULTILINE)
        try:
            message = body.decode(encoding[1] if encoding else "utf-8", errors="replace")
        except LookupError:
            message = body.decode(errors="replace")
        parents = re.findall(r"^parent (\w+)", fields, re.MULTILINE)
        return Commit(commit_id, parents, int(timestamp[1]) if timestamp else 0, message)

    def patch(self, old: str, new: str) -> bytes:
        """Valid UTF-8, whatever the files hold."""
        patch = _compare(self._diffs, old, new, b"\n")
        try:
            patch.decode()
        except UnicodeDecodeError:
            return self.store.diff(old, new).encode()
        return patch

    def changed_paths(self, old: str, new: str) -> list[str]:
        names = _compare(self._names, old, new, b"\0")
        return [os.fsdecode(name) for name in names.split(b"\0")[:-1]]

    def latest_with(self, words: str, tip: str) -> list[str]:
        """The last two commits with these words in their message: a merge may repeat a subject."""
        search = ("rev-list", "-2", "--fixed-strings", f"--grep={words}", tip)
        return self.store.git(*search).decode().split()

    def close(self) -> None:
        for process in (self._contents, self._diffs, self._names):
            process.close()


def _compare(process: _Process, old: str, new: str, terminator: bytes) -> bytes:
    process.send(f"{new} {old}\n".encode() + _END)
    answer = bytearray(terminator)
    while not answer.endswith(terminator + _END):
        chunk = process.output.read1(_CHUNK)
        if not chunk:
            process.finish()
            raise GitError(f"unable to compare {old} with {new}")
        answer += chunk
    return bytes(answer[1 : -len(_END)])
