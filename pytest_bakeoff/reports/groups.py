"""Pass rates by the tasks' repository, kind, size and language."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pytest_bakeoff.formats.results import Result
from pytest_bakeoff.reports.formatting import percent
from pytest_bakeoff.reports.runs import Run
from pytest_bakeoff.stats import rates

# By the most lines that the historical fix changes.
_SIZES = {"small": 10, "medium": 50, "large": float("inf")}
SIZES_NOTE = "A small fix changes up to {small} lines, and a large one over {medium}.".format(
    **_SIZES
)


@dataclass(frozen=True)
class Group:
    """Tasks that have a ``name`` in common, or none recorded, and each agent's tallies of them."""

    name: str | None
    tasks: int
    tallies: dict[str, list[rates.Tally]]


def _size(result: Result) -> str | None:
    lines = result.solution_lines
    return None if lines is None else next(name for name, most in _SIZES.items() if lines <= most)


_GROUPINGS: dict[str, Callable[[Result], str | None]] = {
    "repo": lambda result: result.repo,
    "kind": lambda result: result.kind,
    "size": _size,
    "language": lambda result: result.language,
}


def group_tasks(run: Run) -> dict[str, list[Group]]:
    """Return the groups of each grouping. There are none if no result records its field."""
    return {by: _groups(run, by) for by in _GROUPINGS}


def _groups(run: Run, by: str) -> list[Group]:
    # A resumed run may have older results without the field, so any one of a task names it.
    names: dict[str, str | None] = {}
    for agent in run.agents.values():
        for task, verdicts in agent.scored.items():
            if not names.get(task):
                names[task] = next(filter(None, map(_GROUPINGS[by], verdicts)), None)
    if not any(names.values()):
        return []
    tasks = defaultdict(list)
    for task, name in names.items():
        tasks[name].append(task)
    order = list(_SIZES) if by == "size" else sorted(filter(None, tasks))
    return [_group(run, name, tasks[name]) for name in (*order, None) if name in tasks]


def _group(run: Run, name: str | None, tasks: list[str]) -> Group:
    tallies = {
        agent: [each.tallies[task] for task in tasks if task in each.tallies]
        for agent, each in run.agents.items()
    }
    return Group(name, len(tasks), {agent: each for agent, each in tallies.items() if each})


def group_rows(by: str, groups: Sequence[Group], agents: Sequence[str]) -> Sequence[Sequence[str]]:
    def rate(group: Group, agent: str) -> str:
        return percent(rates.pass_rate(group.tallies[agent])) if agent in group.tallies else "-"

    return [
        (f"by {by} (tasks)", *(f"{each.name or 'unknown'} ({each.tasks:,})" for each in groups)),
        *((agent, *(rate(group, agent) for group in groups)) for agent in agents),
    ]


def group_json(group: Group) -> dict[str, Any]:
    return {
        "name": group.name,
        "tasks": group.tasks,
        "agents": [
            {
                "name": agent,
                "tasks": len(tallies),
                "trials": rates.pooled(tallies).trials,
                "resolved": rates.pooled(tallies).passed,
                "pass_rate": rates.pass_rate(tallies),
                "interval": list(rates.pass_rate_interval(tallies)),
            }
            for agent, tallies in sorted(group.tallies.items())
        ],
    }
