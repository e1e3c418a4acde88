"""Turns an agent's steps into the trajectory that is stored, and counts what they used."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from pytest_bakeoff.agents.agent import Agent
from pytest_bakeoff.agents.base import Assignment, Usage
from pytest_bakeoff.agents.steps import metrics_of
from pytest_bakeoff.agents.tool_use import server_of, skill_of
from pytest_bakeoff.formats.text import one_line
from pytest_bakeoff.formats.trajectory import (
    SCHEMA_VERSION,
    AgentInfo,
    FinalMetrics,
    Step,
    ToolUse,
    Trajectory,
)
from pytest_bakeoff.sandbox.base import Finished
from pytest_bakeoff.trial.redaction import Redactor
from pytest_bakeoff.trial.trajectory_text import stored_text

# An agent chooses these names, and every result holds them.
_MOST_NAMES, _LONGEST_NAME = 50, 100


@dataclass(frozen=True)
class RecordedTrajectory:
    """A run's trajectory as redacted JSON, and its counts for the result. None means unknown."""

    text: str | None = None
    steps: int | None = None
    tool_calls: int | None = None
    mcp_calls: dict[str, int] | None = None
    skill_uses: dict[str, int] | None = None


def record_trajectory(
    agent: Agent, assignment: Assignment, finished: Finished, usage: Usage, redactor: Redactor
) -> RecordedTrajectory:
    """Read what the agent did from its output, which is not yet redacted.

    An error in reading it is only noted, since the trial is paid for and can still be graded.
    """

    def text(steps: list[Step], notes: str | None) -> str:
        if not any(step.source == "user" for step in steps):
            steps = [Step(1, "user", assignment.prompt), *steps]
        totals = _totals(usage, len(steps))
        info = AgentInfo(agent.preset.name, agent.version() or "unknown", agent.config.model)
        return stored_text(Trajectory(SCHEMA_VERSION, info, steps, notes, totals), redactor)

    try:
        found = agent.preset.steps(assignment, finished)
        if found is None:
            return RecordedTrajectory()
        steps = list(found)
        servers = [server.name for server in assignment.mcp_servers]
        uses = _mark_uses(steps, agent, servers)
        replies = sum(step.source == "agent" for step in steps)
        if finished.truncated:
            return RecordedTrajectory(
                text(steps, "The agent's output was over its limit, so steps may be missing.")
            )
        if not replies:
            return RecordedTrajectory(text(steps, "No reply of the model was found."))
        return RecordedTrajectory(
            text(steps, finished.exceeded and f"The agent was stopped at its {finished.exceeded}."),
            steps=replies,
            tool_calls=len(uses),
            mcp_calls=_counted(servers, (use.mcp_server for use in uses), redactor),
            skill_uses=_counted(agent.skills, (use.skill for use in uses), redactor),
        )
    except Exception as error:
        reason = one_line(redactor.text(f"{type(error).__name__}: {error}"))
        return RecordedTrajectory(text([], f"The agent's steps could not be read. {reason}"))


def _totals(usage: Usage, steps: int) -> FinalMetrics:
    total = metrics_of(usage)
    return FinalMetrics(
        total.prompt_tokens, total.completion_tokens, total.cached_tokens, total.cost_usd, steps
    )


def _mark_uses(steps: list[Step], agent: Agent, servers: list[str]) -> list[ToolUse]:
    """Note on each tool call the server or skill that it used, and return one note for each."""
    uses = []
    for call in (call for step in steps for call in step.tool_calls):
        server = server_of(call, servers, agent.preset.mcp_tool_prefix)
        use = ToolUse(server, skill_of(call, agent.skills))
        call.extra = use if use.mcp_server or use.skill else None
        uses.append(use)
    return uses


def _counted(
    offered: Iterable[str], used: Iterable[str | None], redactor: Redactor
) -> dict[str, int]:
    counts = dict.fromkeys(offered, 0)
    for name, number in Counter(filter(None, used)).most_common():
        if name in counts:
            counts[name] = number
        elif len(counts) < _MOST_NAMES:
            counts[one_line(redactor.text(name), _LONGEST_NAME)] = number
    return counts
