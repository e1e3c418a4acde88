"""Issues, as ``gh issue list --json`` writes them."""

from __future__ import annotations

import re
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from pytest_bakeoff.errors import InputError
from pytest_bakeoff.formats.dates import parse_date
from pytest_bakeoff.formats.reading import Place, read_values
from pytest_bakeoff.formats.records import convert
from pytest_bakeoff.formats.tasks import StatementAge

_GH_COMMAND = "gh issue list --state all --limit 5000 --json number,title,body,createdAt,labels,url"


class Revision(NamedTuple):
    """The body of an issue as one edit left it."""

    written: datetime
    body: str | None


class Issue(NamedTuple):
    number: int
    title: str
    body: str
    url: str | None
    labels: list[str]
    # The pull requests that closed it.
    closed_by: list[int]
    created: datetime | None
    # Oldest first. None if the file does not say whether it was edited.
    revisions: list[Revision] | None

    def body_at(self, moment: datetime) -> tuple[str, StatementAge]:
        """Return the body as it stood then, if that can be recovered; else as it stands now."""
        if self.revisions is None:
            return self.body, "unknown"
        earlier = [revision for revision in self.revisions if revision.written <= moment]
        if len(earlier) == len(self.revisions):
            return self.body, "before-fix"
        if earlier and earlier[-1].body is not None:
            return earlier[-1].body, "before-fix"
        return self.body, "edited-after-fix"


class _Edit(msgspec.Struct, rename="camel"):
    edited_at: str
    # Despite its name, the whole body after the edit. The first edit is the issue's creation.
    diff: str | None = None


class _Label(msgspec.Struct):
    name: str


class _PullRequest(msgspec.Struct):
    number: int


class _RawIssue(msgspec.Struct, rename="camel"):
    number: int
    title: str
    body: str | None
    url: str | None = None
    created_at: str | None = None
    last_edited_at: str | None = None
    user_content_edits: list[_Edit] | None = None
    labels: list[_Label | str] | None = None
    closed_by_pull_requests_references: list[_PullRequest] | None = None


def read_issues(path: Path) -> list[Issue]:
    """Read the issues of a JSON or JSON Lines file. Exact repeats count once."""
    issues: dict[int, Issue] = {}
    for place, value in read_values(path):
        issue = _to_issue(value, place)
        if issues.setdefault(issue.number, issue) != issue:
            raise place.error(f"there are two different issues {issue.number}. Remove one.")
    if not issues:
        raise InputError(f"{path}: no issues. Write the file with `{_GH_COMMAND}`.")
    return list(issues.values())


def _to_issue(value: Any, place: Place) -> Issue:
    if isinstance(value, dict):
        value = {_camel_case(key): _unwrap_list(item) for key, item in value.items()}
    try:
        written = convert(value, _RawIssue, place)
    except InputError as error:
        raise InputError(f"{error} The file is expected as `{_GH_COMMAND}` writes it.") from None

    def moment(field: str, text: str) -> datetime:
        try:
            return parse_date(text)
        except ValueError as error:
            raise place.error(f"{field} of issue {written.number}: {error}") from None

    revisions = [
        Revision(moment("editedAt", edit.edited_at), edit.diff)
        for edit in written.user_content_edits or ()
    ]
    if written.last_edited_at:
        revisions.append(Revision(moment("lastEditedAt", written.last_edited_at), written.body))
    edits_are_known = "lastEditedAt" in value or written.user_content_edits is not None
    return Issue(
        number=written.number,
        title=written.title,
        body=written.body or "",
        url=written.url,
        labels=[each if isinstance(each, str) else each.name for each in written.labels or ()],
        closed_by=[request.number for request in written.closed_by_pull_requests_references or ()],
        created=moment("createdAt", written.created_at) if written.created_at else None,
        revisions=sorted(revisions, key=lambda each: each.written) if edits_are_known else None,
    )


def _camel_case(key: str) -> str:
    """Convert a key such as ``created_at``, from GitHub's REST API, to camel case."""
    return re.sub(r"_([a-z])", lambda found: found[1].upper(), key)


def _unwrap_list(value: Any) -> Any:
    """Unwrap a list that GraphQL has put under ``nodes`` or ``edges``."""
    if isinstance(value, dict) and isinstance(edges := value.get("edges"), list):
        return [edge.get("node") if isinstance(edge, dict) else edge for edge in edges]
    return value["nodes"] if isinstance(value, dict) and "nodes" in value else value
