"""Works out whether a merge brought in one change or several separate ones."""

from __future__ import annotations

import heapq
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime

from pytest_bakeoff.errors import GitError
from pytest_bakeoff.mining.history import Change
from pytest_bakeoff.statements.references import pull_request_number
from pytest_bakeoff.workspace.objects import Commit, ObjectStore

# Bounds the search for where a branch began, and so the cost of one merge.
_MAX_COMMITS_WALKED = 3000
_STABLE = r"(?:stable|maint(?:enance)?|release(?:[-/]v?\d\S*)?)"
# A pull request from somebody's "main" or "2.x" is an ordinary branch.
_MERGES_LONG_LIVED_BRANCH = re.compile(
    rf"""merged?[ ](?:from[ ])?(?:(?:remote[- ]tracking[ ])?branch[ ])?['`"]?
        (?:(?:origin|upstream)/)?
        (?:{_STABLE}|v?\d+(?:\.(?:\d+|x))+|main|master|trunk|develop|dev|next)(?![\w/-])
    | merge[ ]pull[ ]request[ ]\S+[ ]from[ ][\w.-]+/{_STABLE}$
    | merge[ ]tag[ ] | release[ ](?:version[ ])?v?\d""",
    re.IGNORECASE | re.VERBOSE,
)


class MergeExpander:
    """Adds its branch's commits to each merge, and splits a merge of several changes."""

    def __init__(self, store: ObjectStore, excluded: Sequence[str], since: datetime | None) -> None:
        self._store = store
        self._excluded = excluded
        self._since = since.timestamp() if since else 0

    def expand(self, changes: Iterable[Change]) -> Iterator[Change]:
        """Yield each change. A merge of several changes is followed by those changes."""
        for change in changes:
            try:
                yield from self._expand(change, None)
            except GitError:  # Building its task reports what is missing.
                yield change

    def _expand(self, change: Change, within: Mapping[str, Commit] | None) -> list[Change]:
        if len(change.parents) < 2 or change.skip_reason(self._store):
            return [change]
        commits = _merged_commits(change.parents, (), self._store.commit)
        branch = {each.id: each for each in commits if within is None or each.id in within}
        change = change._replace(branch=[each for each in branch.values() if len(each.parents) < 2])
        steps = list(_branch_commits(change.parents[1:], branch))
        long_lived = bool(_MERGES_LONG_LIVED_BRANCH.match(_subject(change.message)))
        if not (
            long_lived or any(len(s.parents) > 1 or pull_request_number(s.message) for s in steps)
        ):
            return [change]
        parts = [
            part for step in steps for part in self._expand(self._change_of(step, change), branch)
        ]
        candidates = [part for part in parts if not part.skip_reason(self._store)]
        pull_requests = {pull_request_number(part.message) for part in candidates} - {None}
        if not (candidates and (long_lived or len(pull_requests) > 1)):
            return [change]
        if self._excluded:
            commits = _merged_commits(change.parents, self._excluded, self._store.commit)
        in_range = {each.id for each in commits if each.timestamp >= self._since}
        return [
            change._replace(is_multi_change_merge=True),
            *(p for p in parts if p.commit in in_range),
        ]

    def _change_of(self, step: Commit, merge: Change) -> Change:
        paths = self._store.changed_paths(step.parents[0], step.id) if step.parents else []
        return Change(step.id, step.parents, step.message, paths, merge.layout, merge.license_blobs)


def _subject(message: str) -> str:
    return message.partition("\n")[0].strip()


def _branch_commits(tips: Sequence[str], branch: Mapping[str, Commit]) -> Iterator[Commit]:
    """Yield the branch's first-parent commits, newest first, except merges from the mainline."""
    remaining = dict(branch)
    for tip in tips:
        step = remaining.pop(tip, None)
        while step:
            if len(step.parents) < 2 or any(parent in branch for parent in step.parents[1:]):
                yield step
            step = remaining.pop(step.parents[0], None) if step.parents else None


def _merged_commits(
    parents: Sequence[str], excluded: Sequence[str], read: Callable[[str], Commit]
) -> list[Commit]:
    """Return what ``git log --reverse OTHERS ^FIRST ^EXCLUDED`` would, starting no process."""
    on_mainline: dict[str, bool] = {}

    queue: list[tuple[int, bool, int, Commit]] = []

    def enqueue(commit_id: str, from_mainline: bool) -> None:
        if commit_id not in on_mainline:
            try:
                commit = read(commit_id)
            except GitError:  # Past the end of a shallow clone.
                return
            heapq.heappush(queue, (-commit.timestamp, not from_mainline, len(on_mainline), commit))
        on_mainline[commit_id] = from_mainline or on_mainline.get(commit_id, False)

    for start in (parents[0], *excluded):
        enqueue(start, True)
    for start in parents[1:]:
        enqueue(start, False)
    visited: list[Commit] = []
    while len(visited) < _MAX_COMMITS_WALKED and not all(
        on_mainline[item[-1].id] for item in queue
    ):
        commit = heapq.heappop(queue)[-1]
        visited.append(commit)
        for parent in commit.parents:
            enqueue(parent, on_mainline[commit.id])
    return [commit for commit in reversed(visited) if not on_mainline[commit.id]]
