"""Turns an agent's steps into the trajectory that is stored, and counts what they used."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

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
    try:
        found = agent.preset.steps(assignment, finished)
        if found is None:
            return RecordedTrajectory()
        steps = list(found)
        _mark_uses(steps, agent)
        counts, notes = _count(steps, agent, finished, redactor)
        if finished.exceeded:
            notes = f"The agent was stopped at its {finished.exceeded}. {notes}".strip()
        trajectory = _trajectory(agent, assignment.prompt, steps, usage, notes)
        return replace(counts, text=stored_text(trajectory, redactor))
    except Exception as error:
        reason = one_line(redactor.text(f"{type(error).__name__}: {error}"))
        notes = f"The agent's steps could not be read. {reason}"
        trajectory = _trajectory(agent, assignment.prompt, [], usage, notes)
        return RecordedTrajectory(stored_text(trajectory, redactor))


def _trajectory(
    agent: Agent, prompt: str, steps: list[Step], usage: Usage, notes: str
) -> Trajectory:
    if not any(step.source == "user" for step in steps):
        steps = [Step(1, "user", prompt), *steps]
    info = AgentInfo(agent.preset.name, agent.version() or "unknown", agent.config.model)
    return Trajectory(SCHEMA_VERSION, info, steps, notes or None, _totals(usage, len(steps)))


def _totals(usage: Usage, steps: int) -> FinalMetrics:
    total = metrics_of(usage)
    return FinalMetrics(
        total.prompt_tokens, total.completion_tokens, total.cached_tokens, total.cost_usd, steps
    )


def _mark_uses(steps: list[Step], agent: Agent) -> None:
    """Note on each tool call the server or the skill that it used."""
    servers, skills = [server.name for server in agent.mcp_servers], agent.files.skill_names
    for step in steps:
        failed = {each.source_call_id for each in step.results if each.is_error}
        for call in step.tool_calls:
            server = server_of(call, servers, agent.preset.mcp_tool_prefix)
            skill = skill_of(call, skills, has_failed=call.tool_call_id in failed)
            call.extra = ToolUse(server, skill) if server or skill else None


def _count(
    steps: list[Step], agent: Agent, finished: Finished, redactor: Redactor
) -> tuple[RecordedTrajectory, str]:
    """Return the counts that are known, and a note on why any others are not."""
    replies = sum(step.source == "agent" for step in steps)
    if finished.truncated:
        return RecordedTrajectory(), "The output was over its limit, so steps may be missing."
    if not replies:
        return RecordedTrajectory(), "No reply of the model was found."
    calls = [call for step in steps for call in step.tool_calls]
    counts = RecordedTrajectory(steps=replies, tool_calls=len(calls))
    if any(call.function_name in agent.preset.opaque_tools for call in calls):
        return counts, "The steps of its subagents are missing."
    uses = [call.extra for call in calls if call.extra]
    servers = (server.name for server in agent.mcp_servers)
    mcp_calls = _counted(servers, (use.mcp_server for use in uses), redactor)
    skill_uses = _counted(agent.skills, (use.skill for use in uses), redactor)
    return replace(counts, mcp_calls=mcp_calls, skill_uses=skill_uses), ""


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
