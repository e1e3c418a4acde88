"""Reading the ATIF that a command writes to ``{trajectory_file}``."""

from __future__ import annotations

import json
from typing import Any

import msgspec

from pytest_bakeoff.agents.base import Usage
from pytest_bakeoff.agents.cli_preset import count, with_cost
from pytest_bakeoff.agents.steps import text_of
from pytest_bakeoff.agents.usage import json_documents, total_at, values_at
from pytest_bakeoff.formats.trajectory import Step

_ONLY_FOR_REPLIES = ("model_name", "reasoning_content", "tool_calls", "metrics")


def read_steps(text: str) -> list[Step]:
    """Return the steps of a trajectory. Raises ValueError, with the place, if it is not ATIF."""
    document = json.loads(text.removeprefix("\ufeff"))
    if not (isinstance(document, dict) and isinstance(document.get("steps"), list)):
        raise ValueError("Expected an object with a list of `steps`")
    steps = msgspec.convert(list(map(_simplified, document["steps"])), list[Step])
    for step in steps:
        call_ids = {call.tool_call_id for call in step.tool_calls}
        for result in step.results:
            if result.source_call_id not in call_ids:
                result.source_call_id = None
    return steps


def read_totals(text: str) -> Usage:
    """Return a trajectory's totals. One that it lacks is the sum over its steps."""
    document = next(json_documents(text), None)
    totals = {
        name: total_at([document], f"final_metrics.total_{name}")
        or total_at([document], f"steps.*.metrics.{name}")
        for name in ("prompt_tokens", "completion_tokens", "cached_tokens", "cost_usd")
    }
    tokens = Usage(
        count([totals], "prompt_tokens", less=["cached_tokens"]),
        count([totals], "completion_tokens"),
        count([totals], "cached_tokens"),
    )
    return with_cost(tokens, totals["cost_usd"])


def _simplified(step: Any) -> Any:
    """Return a step without its nulls, and with text in place of each list of parts."""
    if not isinstance(step, dict):
        return step
    for result in values_at(step, "observation.results.*"):
        if isinstance(result, dict):
            result["content"] = text_of(result.get("content"))
    dropped = () if step.get("source") == "agent" else _ONLY_FOR_REPLIES
    kept = {key: value for key, value in step.items() if value is not None and key not in dropped}
    return {**kept, "step_id": 0, "message": text_of(step.get("message"))}
