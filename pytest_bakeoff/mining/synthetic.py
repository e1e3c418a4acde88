"""A past fix taken out of the newest commit, so that it has to be made again in today's code."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from pytest_bakeoff.errors import PatchError
from pytest_bakeoff.languages.diff import Diff, hunks
from pytest_bakeoff.languages.language import Languages
from pytest_bakeoff.languages.layout import Layout
from pytest_bakeoff.mining.diffs import read_diff
from pytest_bakeoff.mining.history import Change
from pytest_bakeoff.statements import changelogs
from pytest_bakeoff.statements.references import request_number
from pytest_bakeoff.validation.rejection import Rejection
from pytest_bakeoff.workspace.objects import Entry, ObjectStore


class Reverted(NamedTuple):
    setup_patch: str
    # From the tree without the fix, back to the newest commit.
    diff: Diff


class _Item(NamedTuple):
    lines: range
    text: str
    phrases: set[tuple[str, ...]]


class Reverter:
    def __init__(
        self, store: ObjectStore, tip: str, languages: Languages, test_paths: Sequence[str]
    ) -> None:
        self.tip = tip
        self._store = store
        self._files = store.files(tip)
        self._layout = Layout(languages, self._files, test_paths)

    def revert(
        self, change: Change, diff: Diff, entries: Sequence[changelogs.Entry]
    ) -> Reverted | Rejection:
        tree, conflicts = self._reverse(change)
        edits: dict[str, Entry | None] = {}
        for path in conflicts:
            is_test = self._layout.is_test(path) or change.layout.is_test(path)
            is_source = self._layout.is_source(path)
            text = None if is_source else self._without_lines(path, diff.sections.get(path, ""))
            if text is None and (is_source or is_test):
                return Rejection("conflict", f"Later commits changed the same lines of {path}.")
            # Documentation that has been rewritten since stays as it is.
            edits[path] = self._files.get(path) if text is None else self._written(path, text)
        tree = self._store.edit(tree, edits | dict(self._changelogs_without(change, entries)))
        again = read_diff(self._store, tree, self.tip, self._layout)
        if not (again.source and again.test_patch):
            part = "tests" if again.source else "source"
            return Rejection("superseded", f"Nothing is left in the {part} to take out.")
        return Reverted(self._store.diff(self.tip, tree), again)

    def _reverse(self, change: Change) -> tuple[str, list[str]]:
        """The tree with the change reversed, except in changelogs; and the paths that conflict."""
        store = self._store
        before = store.files(change.parents[0])
        paths = [path for path in change.paths if not changelogs.is_changelog(path)]
        unfixed = store.edit(change.commit, {path: before.get(path) for path in paths})
        try:
            return store.apply(self.tip, store.diff(change.commit, unfixed)), []
        except PatchError:
            return store.merge(change.commit, self.tip, unfixed)

    def _without_lines(self, path: str, section: str) -> str | None:
        """Git sees a conflict in a test that was added right after the fix's. There is none."""
        text = "\n" + self._read(path)
        for hunk in hunks(section):
            for is_context, group in groupby(hunk, lambda line: line[0] == " "):
                lines = list(group)
                new, old = (
                    "".join(f"\n{line[1:]}" for line in lines if line[0] == mark) + "\n"
                    for mark in "+-"
                )
                if not is_context:
                    if not new.strip() or text.count(new) != 1:
                        return None
                    text = text.replace(new, old)
        return text[1:] if section and path in self._files else None

    def _changelogs_without(
        self, change: Change, entries: Sequence[changelogs.Entry]
    ) -> Iterator[tuple[str, Entry]]:
        """An entry is known by its words, or by citing the fix if it was written at a release."""
        cited = rf"\b{change.commit[:7]}"
        if request := request_number(change.message):
            cited += rf"|(?:#|/pull/|pr[:}}]`){request}\b(?!\]:)"
        citation = re.compile(cited)
        known = [changelogs.phrases(entry.text) for entry in entries]
        for path, (lines, items) in self._changelogs.items():
            found = [
                item.lines
                for item in items
                if citation.search(item.text)
                or any(
                    changelogs.is_among(each, item.phrases)
                    and changelogs.is_among(item.phrases, each)
                    for each in known
                )
            ]
            # An item that only holds such an item is a heading over other entries too.
            inner = [a for a in found if not any(b != a and b.start in a for b in found)]
            if dropped := {at for span in inner for at in span}:
                kept = (line for at, line in enumerate(lines) if at not in dropped)
                yield path, self._written(path, "\n".join(kept))

    @cached_property
    def _changelogs(self) -> dict[str, tuple[list[str], list[_Item]]]:
        parsed = {}
        for path in filter(changelogs.is_changelog, self._files):
            lines = self._read(path).split("\n")
            texts = {
                span: "\n".join(lines[span.start : span.stop]) for span in changelogs.items(lines)
            }
            parsed[path] = (
                lines,
                [_Item(s, text, changelogs.phrases(text)) for s, text in texts.items()],
            )
        return parsed

    def _read(self, path: str) -> str:
        return (self._store.read(self.tip, path) or b"").decode(errors="surrogateescape")

    def _written(self, path: str, text: str) -> Entry:
        content = text.encode(errors="surrogateescape")
        blob = self._store.write_blob(content)
        return Entry(self._files[path].mode, blob)
