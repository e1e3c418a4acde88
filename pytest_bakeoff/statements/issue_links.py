"""Finds the issues that a change resolves."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from datetime import datetime

from pytest_bakeoff.formats.issues import Issue
from pytest_bakeoff.statements.changelogs import ChangelogEntry
from pytest_bakeoff.statements.references import pull_request_number

_MENTION = re.compile(
    r"""(?:https?://[^/\s]+/(?P<site>[\w./-]+?)/(?:-/)?issues/ | (?P<project>[\w.-]+/[\w.-]+)\#
        | (?<![\w&])\# | \bgh- | \bissues?[ -]?\#? | [:{](?:issue|gh)[:}]`\#?
    )(?P<number>\d{1,9})\b(?!\.\d)""",
    re.IGNORECASE | re.VERBOSE,
)
_CLOSING = re.compile(r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+$", re.IGNORECASE)
_PASSING_MENTION = re.compile(
    r"\b(?:see|also|like|unlike|related?s?|follow\S*|since|after|introduced|caused|part)\b"
    r"[\w :,]{0,12}$",
    re.IGNORECASE,
)
_BRANCH = re.compile(r"Merge (?:pull request \S+ from [^/\s]+/|branch ')([^\s']+)")
_NUMBER_IN_NAME = re.compile(
    r"(?:^|/|(?:issues?|gh|fix|bug)[-_]?)(\d{1,9})(?=$|[-_/]|\.[a-z]{3})", re.I
)
_MAX_ISSUES = 3


class IssueIndex:
    """The issues given with ``--issues``, indexed by number and by closing pull request."""

    def __init__(self, issues: Sequence[Issue]) -> None:
        self._issues = {issue.number: issue for issue in issues}
        self._closed_by: dict[int | None, list[Issue]] = {}
        for issue in issues:
            for pull_request in issue.closed_by:
                self._closed_by.setdefault(pull_request, []).append(issue)

    def resolved_by(
        self, messages: Sequence[str], entries: Sequence[ChangelogEntry], date: datetime
    ) -> list[Issue]:
        """Return the issues that a change resolves, ignoring those mentioned only in passing.

        ``messages`` starts with the change's own message.
        """
        if not self._issues:
            return []
        closed = list(self._closed_by.get(pull_request_number(messages[0]), ()))
        named: list[Issue] = []
        mentioned: list[Issue] = []
        for message in messages:
            for issue, before in self._mentions(message):
                if _CLOSING.search(before):
                    closed.append(issue)
                else:
                    (mentioned if "\n" in before else named).append(issue)
        named += [issue for entry in entries for issue, _ in self._mentions(entry.text)]
        for name in (*_BRANCH.findall(messages[0]), *(entry.category for entry in entries)):
            named += filter(None, (self._issues.get(int(n)) for n in _NUMBER_IN_NAME.findall(name)))
        for linked, limit in ((closed + named, _MAX_ISSUES), (mentioned, 1)):
            older = {each.number: each for each in linked if (each.created or date) <= date}
            if older:
                # With too many, use none: a subset would state only part of the task.
                return list(older.values()) if len(older) <= limit else []
        return []

    def _mentions(self, text: str) -> Iterator[tuple[Issue, str]]:
        """Yield each known issue that the text refers to directly, with the text before it."""
        for found in _MENTION.finditer(text):
            issue = self._issues.get(int(found["number"]))
            before = text[: found.start()]
            if issue is None or (
                _PASSING_MENTION.search(before[-40:]) and not _CLOSING.search(before)
            ):
                continue
            project = found["site"] or found["project"]
            if not project or (
                f"/{project}/".lower() in issue.url.lower() if issue.url else found["site"]
            ):
                yield issue, before
