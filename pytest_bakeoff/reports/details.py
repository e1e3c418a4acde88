"""The tables that every format shows below the scores. One with nothing to say is left out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pytest_bakeoff.reports.formatting import money, multiple, seconds
from pytest_bakeoff.reports.groups import SIZES_NOTE, group_rows
from pytest_bakeoff.reports.patch_quality import PATCHES_NOTE, PatchQuality
from pytest_bakeoff.reports.summary import AgentSummary, Summary

_NOTHING = "-"
FAILURE_NAMES = {
    "changed-nothing": "no change",
    "wrong-place": "wrong place",
    "hidden-test-failed": "hidden test",
    "broke-another-test": "other test",
    "timeout": "timeout",
    "other": "other",
    "unknown": "unknown",
}
_GROUP_TITLES = {
    "repo": "By repository",
    "kind": "By kind of task",
    "size": "By size of the fix",
    "language": "By language",
}


class Table(NamedTuple):
    """The first row is the header, and the first column has names."""

    title: str
    rows: Sequence[Sequence[str]]
    note: str = ""


def detail_tables(summary: Summary) -> list[Table]:
    return [*_agent_tables(summary), *_group_tables(summary)]


def _agent_tables(summary: Summary) -> list[Table]:
    """Return the tables of cost and patches, of the use of tools, and of failures."""
    agents = [agent for agent in summary.agents if agent.trials]
    return list(filter(None, (_patches(agents), _uses(agents), _failures(agents))))


def _group_tables(summary: Summary) -> list[Table]:
    """Return a table for each way of grouping that divides the tasks."""
    names = [agent.name for agent in summary.agents if agent.trials]
    return [
        Table(_GROUP_TITLES[by], group_rows(by, groups, names), SIZES_NOTE * (by == "size"))
        for by, groups in summary.groups.items()
        if len(groups) > 1
    ]


def _patches(agents: Sequence[AgentSummary]) -> Table | None:
    def row(agent: AgentSummary) -> Iterator[str]:
        activity = agent.activity
        yield agent.name
        yield _NOTHING if agent.spent.usd is None else money(agent.cost_per_trial)
        yield _NOTHING if activity.agent_seconds is None else seconds(activity.agent_seconds)
        yield from _quality(agent.patches)

    if not any(agent.patches for agent in agents):
        return None
    header = "each trial", "cost", "time", "size", "oversized", "stray", "fail checks"
    rows = _without_empty_columns([header, *(tuple(row(agent)) for agent in agents)])
    failed = Counter[str]()
    for patches in filter(None, (agent.patches for agent in agents)):
        failed.update({name: count for name, count in patches.failures_by_check.items() if count})
    by_check = ", ".join(f"{name} ({count:,})" for name, count in failed.most_common())
    note = PATCHES_NOTE + f" Checks that failed: {by_check}." * bool(failed)
    return Table("Cost, time and patches", rows, note)


def _quality(patches: PatchQuality | None) -> Sequence[str]:
    if patches is None:
        return [_NOTHING] * 4
    return (
        _NOTHING if patches.size_ratio is None else multiple(patches.size_ratio),
        _NOTHING if patches.size_ratio is None else _share(patches.oversized, patches.measured),
        _share(patches.with_stray_files, patches.measured),
        _share(patches.failing_checks, patches.checked),
    )


def _uses(agents: Sequence[AgentSummary]) -> Table | None:
    uses = [
        {f"MCP {name}": use for name, use in agent.activity.mcp_servers.items()}
        | {f"skill {name}": use for name, use in agent.activity.skills.items()}
        for agent in agents
    ]
    names = sorted({name for each in uses for name in each})
    rows = [
        (
            agent.name,
            *(
                _NOTHING if mean is None else f"{mean:,.1f}"
                for mean in (agent.activity.steps, agent.activity.tool_calls)
            ),
            *(_share(own[n].used, own[n].offered) if n in own else _NOTHING for n in names),
        )
        for agent, own in zip(agents, uses, strict=True)
    ]
    shown = _without_empty_columns([("what it did", "steps", "tool calls", *names), *rows])
    note = "For each MCP server and skill: the trials that used it, of those that had it."
    return Table("Steps and tools", shown, note * bool(names)) if len(shown[0]) > 1 else None


def _failures(agents: Sequence[AgentSummary]) -> Table | None:
    kinds = [kind for kind in FAILURE_NAMES if any(kind in a.activity.failures for a in agents)]
    if kinds in ([], ["unknown"]):
        return None
    rows = [
        (agent.name, *(f"{agent.activity.failures.get(kind, 0):,}" for kind in kinds))
        for agent in agents
    ]
    note = '"Wrong place" changed none of the source files that the historical fix did.'
    return Table(
        "How trials failed",
        [("how it failed", *(FAILURE_NAMES[kind] for kind in kinds)), *rows],
        note * ("wrong-place" in kinds),
    )


def _share(count: int, among: int) -> str:
    return f"{count:,}/{among:,}" if among else _NOTHING


def _without_empty_columns(rows: Sequence[Sequence[str]]) -> Sequence[Sequence[str]]:
    names, *columns = zip(*rows, strict=True)
    kept = (column for column in columns if set(column[1:]) - {_NOTHING})
    return list(zip(names, *kept, strict=True))
