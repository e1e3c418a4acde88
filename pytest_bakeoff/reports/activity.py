"""What an agent did in its scored trials: its steps, its use of tools, and how it failed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from pytest_bakeoff.formats.flags import code_of
from pytest_bakeoff.formats.results import Result


@dataclass(frozen=True)
class Use:
    """Of the trials known to have been ``offered`` something, how many ``used`` it."""

    offered: int
    used: int
    calls: int


@dataclass(frozen=True)
class Activity:
    """Means are for a trial, over those that record them. Uses are by server and by skill."""

    agent_seconds: float | None
    steps: float | None
    tool_calls: float | None
    mcp_servers: dict[str, Use]
    skills: dict[str, Use]
    # The trials that ran without one of their MCP servers, which did not start.
    mcp_failures: int
    # Unresolved trials by kind. It is "unknown" for a result that records none.
    failures: dict[str, int]


def activity_of(scored: Sequence[Result]) -> Activity:
    kinds = (each.failure_kind or "unknown" for each in scored if each.outcome == "unresolved")
    return Activity(
        agent_seconds=_mean([each.agent_seconds for each in scored]),
        steps=_mean([each.steps for each in scored]),
        tool_calls=_mean([each.tool_calls for each in scored]),
        mcp_servers=_uses([each.mcp_calls for each in scored if each.mcp_calls]),
        skills=_uses([each.skill_uses for each in scored if each.skill_uses]),
        mcp_failures=sum("mcp-failed" in map(code_of, each.flags) for each in scored if each.flags),
        failures=dict(Counter(kinds).most_common()),
    )


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _uses(trials: Sequence[Mapping[str, int]]) -> dict[str, Use]:
    calls: dict[str, list[int]] = {}
    for counts in trials:
        for name, count in counts.items():
            calls.setdefault(name, []).append(count)
    return {
        name: Use(len(counts), sum(map(bool, counts)), sum(counts))
        for name, counts in sorted(calls.items())
    }
