"""Starts git. Every git command that the package runs for itself goes through this module."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path
from typing import TypeVar, cast

from pytest_bakeoff.errors import GitError, InputError

Reply = TypeVar("Reply")

CHUNK_SIZE = 1 << 16
_REPOSITORY_VARIABLE = re.compile(
    r"GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|NAMESPACE|PREFIX|.*OBJECT_DIRECTOR(Y|IES))"
)
# The same tree then gives the same commit id on every machine.
_FIXED_IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (
        ("NAME", "bakeoff"),
        ("EMAIL", "bakeoff@localhost"),
        ("DATE", "2000-01-01T00:00:00Z"),
    )
}


def to_text(output: bytes) -> str:
    """Decode git's output as UTF-8. Paths are the exception: use ``os.fsdecode`` for them."""
    return output.decode(errors="replace")


def unset_repository_variables() -> None:
    """Remove ``GIT_DIR`` and its like from this process's environment.

    A git hook exports them. They would send our commands, and those of the installers that we
    start, to the hook's repository.
    """
    for name in filter(_REPOSITORY_VARIABLE.fullmatch, list(os.environ)):
        os.environ.pop(name, None)


@dataclass(frozen=True)
class Git:
    """Runs git commands in one folder, with one environment."""

    cwd: Path | None
    env: Mapping[str, str]

    @classmethod
    def with_user_settings(cls, cwd: Path | None = None) -> Git:
        """Return a git that has the user's config and credentials, for their own repositories."""
        unset_repository_variables()
        # Otherwise a command that only reads may still fetch objects or refresh the index.
        read_only = {"GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"}
        return cls(cwd, {**os.environ, **read_only, "LC_ALL": "C"})

    @classmethod
    def isolated(
        cls, git_dir: Path, index: Path | None = None, work_tree: Path | None = None
    ) -> Git:
        """Return a git that reads no settings but those in ``git_dir``."""
        env = {
            "PATH": os.environ.get("PATH", os.defpath),
            "GIT_DIR": str(git_dir),
            "GIT_WORK_TREE": str(work_tree or git_dir),
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_ATTR_NOSYSTEM": "1",
            "GIT_LITERAL_PATHSPECS": "1",
            "LC_ALL": "C",
            **_FIXED_IDENTITY,
        }
        if index:
            env["GIT_INDEX_FILE"] = str(index)
        return cls(work_tree or git_dir, env)

    def with_config(self, config: Mapping[str, str]) -> Git:
        """Return a git that also has these settings. Before 2.31, git ignores them."""
        env = {**self.env, "GIT_CONFIG_COUNT": str(len(config))}
        for number, (key, value) in enumerate(config.items()):
            env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return Git(self.cwd, env)

    def start(self, *args: str) -> subprocess.Popen[bytes]:
        """Start a command with pipes for its input and output."""
        try:
            return subprocess.Popen(
                ["git", *args],
                cwd=self.cwd,
                env=self.env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        except FileNotFoundError as error:
            if error.filename == "git":
                raise InputError("git is not on PATH. Install it, then try again.") from None
            raise

    def run(self, *args: str, stdin: bytes = b"") -> bytes:
        """Run a command and return its output. Raise GitError if it fails."""
        with self.start(*args) as process:
            return _finish(process, args[0], stdin)

    def stream(self, *args: str) -> Iterator[bytes]:
        """Run a command and yield its NUL-terminated fields as they are printed."""
        process = self.start(*args)
        try:
            rest = b""
            while chunk := cast(BufferedReader, process.stdout).read1(CHUNK_SIZE):
                *fields, rest = (rest + chunk).split(b"\0")
                yield from fields
            _finish(process, args[0])
        finally:
            _kill(process)


class BatchCommand:
    """A git command that answers requests on its standard input, such as ``cat-file --batch``.

    With ``keep_alive``, processes are reused until ``close``. Each serves one thread at a time.
    """

    def __init__(self, git: Git, *args: str, keep_alive: bool) -> None:
        self._git = git
        self._args = args
        self._keep_alive = keep_alive
        self._idle: list[subprocess.Popen[bytes]] = []

    def request(self, lines: str, read_reply: Callable[[BufferedReader], Reply]) -> Reply:
        """Send a request and read its reply. ``read_reply`` raises EOFError if output ends."""
        try:
            process = self._idle.pop()
        except IndexError:
            process = self._git.start(*self._args)
        reusable = False  # After any exception, a part of the reply may be left in the pipe.
        try:
            assert process.stdin
            with suppress(BrokenPipeError):  # The read that follows reports why git ended.
                process.stdin.write(os.fsencode(lines))
                process.stdin.flush()
            reply = read_reply(cast(BufferedReader, process.stdout))
            reusable = self._keep_alive
            return reply
        except EOFError:
            _finish(process, self._args[0])
            raise GitError(f"git {self._args[0]} ended without a reply") from None
        finally:
            if reusable:
                self._idle.append(process)
            else:
                _kill(process)

    def close(self) -> None:
        """Stop the processes that were kept alive."""
        while self._idle:
            _kill(self._idle.pop())


def _finish(process: subprocess.Popen[bytes], command: str, stdin: bytes = b"") -> bytes:
    output, errors = process.communicate(stdin)
    if process.returncode:
        raise GitError(to_text(errors).strip() or f"git {command} failed")
    return output


def _kill(process: subprocess.Popen[bytes]) -> None:
    if process.returncode is None:
        process.kill()
        process.communicate()
