"""What an agent did, in the part of the Agent Trajectory Interchange Format (ATIF) that we use."""

from __future__ import annotations

from typing import Any, Literal

import msgspec

# The artifact of a trial that holds it.
TRAJECTORY_FILE = "trajectory.json"
SCHEMA_VERSION = "ATIF-v1.7"


class _Part(msgspec.Struct, omit_defaults=True):
    """A part of a trajectory. What is unknown is None, and is left out of the file."""


class ToolUse(_Part):
    """The MCP server that a call went to, and the skill that it loaded."""

    mcp_server: str | None = None
    skill: str | None = None


class ToolCall(_Part):
    tool_call_id: str
    function_name: str
    arguments: dict[str, Any]
    extra: ToolUse | None = None


class ResultStatus(_Part):
    is_error: bool = False


class ToolResult(_Part):
    source_call_id: str | None = None
    content: str | None = None
    extra: ResultStatus | None = None

    @property
    def is_error(self) -> bool:
        return bool(self.extra and self.extra.is_error)


class Observation(_Part):
    results: list[ToolResult]


class Metrics(_Part):
    # All input, including what was read from the cache or written to it.
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    cached_tokens: int | None = None
    cost_usd: float | None = None


class Step(_Part):
    """The prompt, or one reply of the model with its tool calls and their results."""

    step_id: int
    source: Literal["system", "user", "agent"]
    message: str
    model_name: str | None = None
    reasoning_content: str | None = None
    tool_calls: list[ToolCall] = []
    observation: Observation | None = None
    metrics: Metrics | None = None

    @property
    def results(self) -> list[ToolResult]:
        return self.observation.results if self.observation else []


class FinalMetrics(_Part):
    total_prompt_tokens: int | None = None
    total_completion_tokens: int | None = None
    total_cached_tokens: int | None = None
    total_cost_usd: float | None = None
    # With the prompt, and with any steps that were left out to keep the file small.
    total_steps: int | None = None


class AgentInfo(_Part):
    name: str
    version: str
    model_name: str | None = None


class Trajectory(_Part):
    schema_version: str
    agent: AgentInfo
    steps: list[Step]
    # What is missing or shortened, in words for the reader.
    notes: str | None = None
    final_metrics: FinalMetrics | None = None


def read_trajectory(text: str) -> Trajectory | None:
    """Parse a trial's stored trajectory. Return None if the text is not one."""
    try:
        return msgspec.json.decode(text, type=Trajectory)
    except (ValueError, RecursionError):
        return None
