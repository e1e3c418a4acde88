"""Choose which stored results count, where a trial was attempted more than once."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import msgspec

from pytest_bakeoff.formats.results import Result


def final_attempts(attempts: Iterable[Result]) -> list[Result]:
    """Return each trial's last attempt that was not an error, or else its last attempt."""
    chosen: dict[tuple[str | None, str, str, int], Result] = {}
    for attempt in attempts:
        trial = attempt.label, attempt.task, attempt.agent, attempt.trial
        if attempt.outcome != "error" or chosen.get(trial, attempt).outcome == "error":
            chosen[trial] = attempt
    return list(chosen.values())


def split_outdated(attempts: Sequence[Result]) -> tuple[list[Result], list[Result]]:
    """Split attempts into those with the latest version of their task and agent, and the rest."""
    tasks = {each.task: each.task_digest for each in attempts if each.task_digest}
    agents = {each.agent: each.agent_digest for each in attempts if each.agent_digest}
    latest: list[Result] = []
    outdated: list[Result] = []
    for attempt in attempts:
        same_task = same_digest(attempt.task_digest, tasks.get(attempt.task))
        same_agent = same_digest(attempt.agent_digest, agents.get(attempt.agent))
        (latest if same_task and same_agent else outdated).append(attempt)
    return latest, outdated


def renamed_tasks(attempts: Iterable[Result], digests: Mapping[str, str]) -> dict[str, str]:
    """Map the attempts' task ids to those in ``digests`` that differ only in the prefix.

    An id has its repository's name in front only in a run where several repositories use it.
    """
    earlier = {each.task: each.task_digest for each in attempts if each.task_digest}
    versions: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for task, digest in (*earlier.items(), *digests.items()):
        if (task in earlier) != (task in digests):
            versions[task.rpartition("/")[2], digest].append(task)
    return {
        ids[0]: ids[1]
        for ids in versions.values()
        if [task in earlier for task in ids] == [True, False]
    }


def with_task_ids(attempts: Sequence[Result], digests: Mapping[str, str]) -> list[Result]:
    """Return the attempts under the ids that their tasks have in ``digests``."""
    ids = renamed_tasks(attempts, digests)
    return [
        msgspec.structs.replace(each, task=ids[each.task]) if each.task in ids else each
        for each in attempts
    ]


def same_digest(digest: str | None, other: str | None) -> bool:
    """Return whether two digests match. A missing digest matches any other."""
    return digest == other or not digest or not other
