"""Leaving out, before anything is run, changes that are no fix or that do not stand.

A message only raises the suspicion. The diff has to bear it out.
"""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from pytest_bakeoff.errors import GitError
from pytest_bakeoff.languages.diff import Diff
from pytest_bakeoff.languages.layout import Layout
from pytest_bakeoff.mining.diffs import read_diff
from pytest_bakeoff.mining.history import Change
from pytest_bakeoff.mining.sweeps import asks_nothing_new, only_reformats
from pytest_bakeoff.statements.extraction import title_of
from pytest_bakeoff.validation.rejection import Rejection
from pytest_bakeoff.workspace.objects import ObjectStore

_REVERTED_ID = re.compile(r"\breverts?(?: commit)?:? ([0-9a-f]{7,64})\b", re.IGNORECASE)
_REVERTED_TITLE = re.compile(r'^\W*revert:? "(.+?)(?: \(#\d+\))?"(?: \(#\d+\))?\s*$', re.I | re.M)
_PORT = re.compile(r"\b(?:back|forward)[ -]?port|\bcherry[ -]?pick", re.IGNORECASE)
# How many tasks apart a fix and its adapted copy may be.
_PORT_DISTANCE = 50
_ALIKE = 0.7
_MOST = 0.8
_FORMATTING = re.compile(
    r"\b(?:(?:re)?format\w*|black|ruff|prettier|\w*lint\w*|style|pep ?8|flake8|whitespace)\b",
    re.IGNORECASE,
)
_SWEEP_FILES = 3
_BUMP = re.compile(
    r"""(?:(?:chore|build|ci)(?:\([\w-]+\))?!?:[ ])?(?:
        deps:[ ]\S+@\S+
      | (?:bump|update|upgrade)d?[ ](?:\S+[ ](?:from[ ]\S+[ ])?to[ ])?[~^v]?\d+\.[\w.]+
      | (?:bump|update|upgrade)d?[ ](?:[\w-]+[ ]){0,2}(?:deps|dependenc\w+|requirements)
    )(?:[ ]\(\#\d+\))?\.?""",
    re.IGNORECASE | re.VERBOSE,
)
_NEW_TEST = re.compile(r"^\s*(?:(?:async )?def test|(?:it|test)[.(]|func Test|#\[test)", re.M)


class _Undoing(NamedTuple):
    commit: str
    diff: Diff


class Screen:
    """Show it the changes newest first, so that a revert comes before what it takes back."""

    def __init__(self, store: ObjectStore, fingerprints: dict[str, str]) -> None:
        """``fingerprints`` are those of the tasks that there already are, with their commits."""
        self._store = store
        self._first_with = dict(fingerprints)
        self._undoings: dict[str, _Undoing] = {}
        self._reverts: dict[str, str] = {}
        self._diff = lru_cache(maxsize=2 * _PORT_DISTANCE)(self._read_diff)
        self._recent: deque[tuple[str, bool]] = deque(maxlen=_PORT_DISTANCE)

    def note_reverts(self, change: Change) -> None:
        """Call it for every change: a revert need not touch the tests."""
        text = "\n".join(change.messages)
        if "revert" not in text.lower() or not change.parents or change.is_bundle:
            return
        if not any(map(change.layout.is_source, change.paths)):
            return
        with suppress(GitError):
            diff = self._diff(change.commit, change.layout)
            if self._undone_by(change, diff):  # Taken back itself, so its target stands.
                return
            for target in self._targets(text, change.parents[0]):
                with suppress(GitError):  # It names a commit that this clone never had.
                    commit = self._store.commit_id(target)
                    if diff.share_undone_by(self._diff(commit, change.layout)) >= _MOST:
                        self._reverts[change.commit] = commit
                    self._undoings[commit] = _Undoing(change.commit, diff)

    def objection(self, change: Change, diff: Diff) -> Rejection | None:
        if target := self._reverts.get(change.commit):
            return Rejection("revert", f"It takes back {target}.")
        if revert := self._undone_by(change, diff):
            return Rejection("reverted", f"{revert} takes it back.")
        title = title_of(change.message)
        is_sweep = len(diff.source) >= _SWEEP_FILES or _FORMATTING.search(title)
        if is_sweep and only_reformats(diff):
            return Rejection("formatting", f"{title!r} changes only layout and punctuation.")
        if (
            _BUMP.fullmatch(title)
            and any(map(change.layout.is_manifest, change.paths))
            and not _NEW_TEST.search(diff.added_to_tests)
        ):
            return Rejection("dependency-bump", f"{title!r} changes versions, and adds no test.")
        if asks_nothing_new(diff):
            return Rejection(
                "no-new-test", f"{title!r} only removes tests, or changes their imports."
            )
        return None

    def duplicate(self, change: Change, diff: Diff) -> Rejection | None:
        """Call it last, since the change then stands for its copies."""
        fingerprint = diff.fingerprint()
        first = self._first_with.get(fingerprint) or self._adapted_copy(change, diff)
        if first:
            return Rejection("duplicate", f"{first} makes the same change.")
        self._first_with[fingerprint] = change.commit
        self.note_task(change)
        return None

    def note_task(self, change: Change) -> None:
        self._recent.append((change.commit, _is_port(change)))

    def _adapted_copy(self, change: Change, diff: Diff) -> str | None:
        is_port = _is_port(change)
        for commit, other_is_port in self._recent:
            if is_port or other_is_port:
                other = self._diff(commit, change.layout)
                if min(diff.share_repeated_by(other), other.share_repeated_by(diff)) >= _ALIKE:
                    return commit
        return None

    def _undone_by(self, change: Change, diff: Diff) -> str | None:
        for commit in (change.commit, *(each.id for each in change.branch)):
            undoing = self._undoings.get(commit)
            if undoing and diff.share_undone_by(undoing.diff) >= _MOST:
                return undoing.commit
        return None

    def _targets(self, text: str, base: str) -> Iterator[str]:
        named = _REVERTED_ID.findall(text)
        yield from named
        for title in () if named else dict.fromkeys(_REVERTED_TITLE.findall(text)):
            # Two, because a merge may repeat the subject of the commit that it brings in.
            search = ("rev-list", "-2", "--fixed-strings", f"--grep={title}", base)
            yield from self._store.git_text(*search).split()

    def _read_diff(self, commit: str, layout: Layout) -> Diff:
        parents = self._store.commit(commit).parents
        if not parents:
            return Diff(b"", layout)
        return read_diff(self._store, parents[0], commit, layout)


def _is_port(change: Change) -> bool:
    return any(map(_PORT.search, change.messages))
