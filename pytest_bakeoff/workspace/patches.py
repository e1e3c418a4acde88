"""Parses the text of a git patch."""

from __future__ import annotations

import os
import re
from itertools import pairwise
from typing import NamedTuple

from pytest_bakeoff.git import to_text

_SECTION_START = re.compile(rb"\ndiff --git ")
_ADDED_LINE = re.compile(r"\n\+(.*)")
_REMOVED_LINE = re.compile(r"\n-(.*)")
_NEW_NAME = re.compile(rb"\n(?:rename|copy) to (.*)")
_ESCAPE = re.compile(rb'\\(?:[0-3][0-7]{2}|[abfnrtv"\\])')


class FileChange(NamedTuple):
    """The lines that a patch adds to and removes from one file."""

    path: str
    added: list[str]
    removed: list[str]


def split_patch(patch: bytes) -> list[tuple[str, bytes]]:
    """Return each file's path and its section of the patch."""
    # Searching for a newline is many times faster than matching ^ at every byte.
    starts = [found.start() for found in _SECTION_START.finditer(b"\n" + patch)]
    sections = [patch[start:end] for start, end in pairwise([*starts, len(patch)])]
    return [(_path_of(section), section) for section in sections]


def with_final_newline(patch: str) -> str:
    """Restore the final newline that some tools strip, which ``git apply`` needs."""
    return patch + ("\n" if patch.endswith("\n") else "\n\n")


def patch_paths(patch: str | None) -> list[str]:
    """Return the paths that a patch changes."""
    return [path for path, _ in split_patch((patch or "").encode())]


def file_changes(patch: str | None) -> list[FileChange]:
    """Return the lines that a patch adds to and removes from each file."""
    sections = split_patch((patch or "").encode())
    return [file_change(path, to_text(section)) for path, section in sections]


def file_change(path: str, section: str) -> FileChange:
    """Return the added and removed lines of one file's section."""
    hunks = section.partition("\n@@")[2]
    return FileChange(path, _ADDED_LINE.findall(hunks), _REMOVED_LINE.findall(hunks))


def _path_of(section: bytes) -> str:
    names = section[len(b"diff --git ") : section.find(b"\n")]
    if renamed := _NEW_NAME.search(section[:4096].partition(b"\n@@")[0]):
        return _unquote(renamed[1])
    # Both names are the same, so the second half of the line is one of them, spaces and all.
    return _unquote(names[len(names) // 2 + 1 :]).removeprefix("b/")


def _unquote(name: bytes) -> str:
    if name.startswith(b'"'):
        name = _ESCAPE.sub(lambda it: it[0].decode("unicode_escape").encode("latin-1"), name[1:-1])
    return os.fsdecode(name)
