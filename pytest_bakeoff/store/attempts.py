"""A row is an attempt, and a trial may have several. These rules say which ones count."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from pytest_bakeoff.formats.results import Result


def verdicts(attempts: Iterable[Result]) -> list[Result]:
    """For each trial its last attempt that was no error, or else its last."""
    chosen: dict[tuple[str | None, str, str, int], Result] = {}
    for attempt in attempts:
        trial = attempt.label, attempt.task, attempt.agent, attempt.trial
        if attempt.outcome != "error" or chosen.get(trial, attempt).outcome == "error":
            chosen[trial] = attempt
    return list(chosen.values())


def split_outdated(attempts: Sequence[Result]) -> tuple[list[Result], list[Result]]:
    """Attempts with the latest version of their task and agent, and those with an earlier one."""
    tasks = {each.task: each.task_digest for each in attempts if each.task_digest}
    agents = {each.agent: each.agent_digest for each in attempts if each.agent_digest}
    latest: list[Result] = []
    outdated: list[Result] = []
    for attempt in attempts:
        same_task = unchanged(attempt.task_digest, tasks.get(attempt.task))
        same_agent = unchanged(attempt.agent_digest, agents.get(attempt.agent))
        (latest if same_task and same_agent else outdated).append(attempt)
    return latest, outdated


def unchanged(digest: str | None, other: str | None) -> bool:
    """A missing digest counts as unchanged."""
    return digest == other or not digest or not other
