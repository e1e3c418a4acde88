"""A change to source and tests becomes a task that has not been run yet."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime, timezone
from functools import lru_cache
from pathlib import Path

import msgspec

from pytest_bakeoff.errors import GitError
from pytest_bakeoff.formats.limits import LARGEST_PATCH_MB
from pytest_bakeoff.formats.tasks import Task, is_url
from pytest_bakeoff.git import to_text
from pytest_bakeoff.languages.diff import Diff
from pytest_bakeoff.mining.diffs import read_diff
from pytest_bakeoff.mining.history import INCOMPLETE_CLONE, Change
from pytest_bakeoff.mining.kinds import kind_of
from pytest_bakeoff.mining.licenses import identify_license, is_license_file
from pytest_bakeoff.mining.screening import Screen
from pytest_bakeoff.mining.synthetic import Reverter
from pytest_bakeoff.session.task_filter import TaskCriteria
from pytest_bakeoff.statements.changelogs import Entry, added_entries
from pytest_bakeoff.statements.composition import build_statement
from pytest_bakeoff.statements.extraction import title_of
from pytest_bakeoff.statements.issue_links import Tracker
from pytest_bakeoff.validation.rejection import Rejection
from pytest_bakeoff.workspace.objects import ObjectStore
from pytest_bakeoff.workspace.source import SourceRepository


class Drafter:
    """Writes the tasks of one repository: with a ``reverter``, synthetic ones."""

    def __init__(
        self,
        source: SourceRepository,
        store: ObjectStore,
        screen: Screen,
        tracker: Tracker,
        wanted: TaskCriteria,
        reverter: Reverter | None,
    ) -> None:
        location = source.location
        self._repo = location if is_url(location) else str(Path(location).resolve())
        self._store = store
        self._screen = screen
        self._tracker = tracker
        self._wanted = wanted
        self._reverter = reverter
        self._license = lru_cache(maxsize=1)(self._read_license)  # It seldom changes.

    def draft(self, change: Change) -> Task | Rejection:
        if change.is_bundle:
            return Rejection("bundle", "The changes that it merges are tried one by one.")
        try:
            return self._draft(change)
        except GitError as error:
            return Rejection("unreadable", f"{error}. {INCOMPLETE_CLONE}")

    def _draft(self, change: Change) -> Task | Rejection:
        diff = read_diff(self._store, change.parents[0], change.commit, change.layout)
        if rejection := self._screen.objection(change, diff):
            return rejection
        entries = added_entries(diff.sections, self._store.read_blob)
        task = self._known_answer(change, diff, entries)
        if isinstance(task, Rejection):
            return task
        if rejection := self._screen.duplicate(change, diff):
            return rejection
        if self._reverter:
            task = self._synthetic(task, self._reverter, change, diff, entries)
            if isinstance(task, Rejection):
                return task
        if field := task.oversized_patch:
            return Rejection("too-large", f"Its {field} is over {LARGEST_PATCH_MB} MB.")
        return self._wanted.objection(task.kind, task.size) or task

    def _known_answer(self, change: Change, diff: Diff, entries: list[Entry]) -> Task | Rejection:
        date = self._date_of(change.commit)
        issues = self._tracker.resolved_by(change.messages, entries, date)
        kind = kind_of(
            [
                *(each for issue in issues for each in issue.labels),
                *(e.filed_under for e in entries),
            ],
            [title_of(change.message), *(entry.text for entry in entries)]
            + [title_of(commit.message) for commit in change.branch[:1]],
            bool(diff.new_names),
        )
        branch = change.messages[1:] if len(change.parents) > 1 else None
        statement = build_statement(change.message, branch, diff, kind, entries, issues, date)
        if statement is None:
            message = change.message.strip()[:200]
            return Rejection("no-statement", f"Nothing is left of {message!r}.")
        return Task(
            # From the commit alone, so that no setting, folder name or later version changes it.
            id=f"{date:%Y-%m-%d}-{change.commit[:8]}",
            kind=kind,
            size=diff.size,
            repo=self._repo,
            base_commit=change.parents[0],
            fix_commit=change.commit,
            base_date=self._date_of(change.parents[0]).isoformat(),
            fixed_date=date.isoformat(),
            statement=statement.text,
            statement_source=statement.source,
            statement_age=statement.age,
            solution_patch=diff.solution_patch,
            test_patch=diff.test_patch,
            license=self._license(change.license_blobs),
        )

    def _synthetic(
        self, task: Task, reverter: Reverter, change: Change, diff: Diff, entries: Sequence[Entry]
    ) -> Task | Rejection:
        reverted = reverter.revert(change, diff, entries)
        if isinstance(reverted, Rejection):
            return reverted
        files = self._store.files(reverter.tip)
        licenses = (entry.object_id for path, entry in files.items() if is_license_file(path))
        return msgspec.structs.replace(
            task,
            id=f"{task.id}-synthetic",
            type="synthetic",
            size=reverted.diff.size,
            base_commit=reverter.tip,
            base_date=self._date_of(reverter.tip).isoformat(),
            setup_patch=reverted.setup_patch,
            solution_patch=reverted.diff.solution_patch,
            test_patch=reverted.diff.test_patch,
            license=self._read_license(tuple(licenses)),
        )

    def _date_of(self, commit: str) -> datetime:
        return datetime.fromtimestamp(self._store.commit(commit).timestamp, timezone.utc)

    def _read_license(self, blobs: tuple[str, ...]) -> str | None:
        return identify_license(to_text(self._store.read_blob(blob)) for blob in blobs)
