"""Which account of a change the agent gets: its issue, its changelog entry, or its message."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from datetime import datetime

from pytest_bakeoff.formats.issues import Issue
from pytest_bakeoff.formats.tasks import StatementAge, TaskKind
from pytest_bakeoff.languages.diff import Diff
from pytest_bakeoff.statements.changelogs import Entry, is_among, phrases
from pytest_bakeoff.statements.extraction import Statement, from_entry, from_issue, from_messages
from pytest_bakeoff.statements.remedies import FixCode, is_remedy

_THIN = 10
_WORST_FIRST: list[StatementAge] = ["edited-after-fix", "unknown", "before-fix"]


def build_statement(
    message: str,
    branch: Sequence[str] | None,
    diff: Diff,
    kind: TaskKind,
    entries: Sequence[Entry],
    issues: Sequence[Issue],
    date: datetime,
) -> Statement | None:
    """The best account. If it is thin, or lacks a name that is asked for, the others add to it."""
    bodies = [issue.body_at(date) for issue in issues]
    texts = [
        message,
        *(branch or ()),
        *(entry.text for entry in entries),
        *(body for body, _ in bodies),
    ]
    asked_for = diff.new_names if kind == "feature" else set()
    code = FixCode(diff.source_patch, "\n".join(texts), asked_for)

    def accounts() -> Iterator[Statement]:
        reports = [
            from_issue(i.title, body, code) for i, (body, _) in zip(issues, bodies, strict=True)
        ]
        if any(reports):
            age = min((age for _, age in bodies), key=_WORST_FIRST.index)
            yield Statement("\n\n".join(filter(None, reports)), "issue", age)
        if notes := [note for entry in entries if (note := from_entry(entry.text, code, kind))]:
            yield Statement("\n\n".join(notes), "changelog")
        if statement := from_messages(message, branch, code):
            yield statement

    others = accounts()
    best = next(others, None)
    if best is None:
        return None
    text = best.text
    for other in others:
        opening, *rest = other.text.split("\n\n")
        is_thin = best.source == "changelog" and len(text.split()) < _THIN
        if is_thin and not (is_remedy(opening) or is_among(phrases(opening), phrases(text))):
            text = f"{opening}\n\n{text}"
        for paragraph in (opening, *rest):
            if _named(asked_for, paragraph) - _named(asked_for, text):
                text += f"\n\n{paragraph}"
    return best._replace(text=text)


def _named(names: set[str], text: str) -> set[str]:
    return names.intersection(re.findall(r"\w+", text))
