"""Collecting the steps of a trajectory from an agent's events."""

from __future__ import annotations

import json
from typing import Any

from pytest_bakeoff.agents.base import Usage
from pytest_bakeoff.agents.usage import json_documents, text_at, values_at
from pytest_bakeoff.formats.trajectory import (
    Metrics,
    Observation,
    ResultStatus,
    Step,
    ToolCall,
    ToolResult,
    ToolUse,
)


class StepLog:
    """Builds ``steps``, one for each reply of the model, from events in their order.

    Without a call of ``reply``, a step ends where the model goes on after a tool's result.
    """

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self._current: Step | None = None
        self._is_explicit = False
        self._by_reply: dict[str, Step] = {}
        self._by_call: dict[str, Step] = {}

    def reply(self, reply_id: str = "", model: str = "") -> None:
        """Start a step, or return to the one that has this id."""
        self._current = self._by_reply.get(reply_id) or self._new_step()
        self._current.model_name = model or self._current.model_name
        self._is_explicit = True
        if reply_id:
            self._by_reply[reply_id] = self._current

    def say(self, text: str) -> None:
        """Add to the text of the reply."""
        if text:
            self._open_step().message += text

    def think(self, text: str) -> None:
        """Add to the reasoning of the reply."""
        if text:
            step = self._open_step()
            step.reasoning_content = (step.reasoning_content or "") + text

    def call(self, call_id: str, name: str, arguments: Any, *, mcp_server: str = "") -> None:
        """Add a tool call. Its arguments are an object, or one as JSON text."""
        step = self._by_call[call_id] = self._open_step()
        if isinstance(arguments, str):
            arguments = next(json_documents(arguments), None) if arguments[:1] == "{" else arguments
        if not isinstance(arguments, dict):
            arguments = {"input": arguments} if arguments else {}
        extra = ToolUse(mcp_server) if mcp_server else None
        step.tool_calls.append(ToolCall(call_id, name, arguments, extra))

    def result(self, call_id: str, content: Any, *, is_error: bool = False) -> None:
        """Add a result to the step that made the call. One without a call is dropped."""
        if step := self._by_call.get(call_id):
            status = ResultStatus(is_error=True) if is_error else None
            _add_result(step, ToolResult(call_id, text_of(content), status))

    def blocks(self, content: Any) -> None:
        """Add a message's content in the form of Anthropic's API."""
        for block in values_at(content, "*"):
            kind = text_at(block, "type")
            if kind == "tool_use":
                self.call(text_at(block, "id"), text_at(block, "name"), block.get("input"))
            elif kind == "tool_result":
                is_error = bool(block.get("is_error"))
                self.result(text_at(block, "tool_use_id"), block.get("content"), is_error=is_error)
            else:
                self.say(text_at(block, "text"))
                self.think(text_at(block, "thinking"))

    def observe(self, text: str) -> None:
        """Add what the CLI did with the latest reply, where that was no tool call."""
        if self._current and text:
            _add_result(self._current, ToolResult(content=text))

    def usage(self, usage: Usage) -> None:
        """Set the tokens and the cost of the latest reply."""
        if self._current and usage != Usage():
            self._current.metrics = metrics_of(usage)

    def _open_step(self) -> Step:
        if self._current is None or (self._current.observation and not self._is_explicit):
            self._current = self._new_step()
        return self._current

    def _new_step(self) -> Step:
        self.steps.append(Step(len(self.steps) + 1, "agent", ""))
        return self.steps[-1]


def _add_result(step: Step, result: ToolResult) -> None:
    step.observation = step.observation or Observation([])
    step.observation.results.append(result)


def metrics_of(usage: Usage) -> Metrics:
    """Convert usage to ATIF's counts, in which the input includes the cache."""
    cached = (usage.cache_read_tokens or 0) + (usage.cache_write_tokens or 0)
    prompt = None if usage.input_tokens is None else usage.input_tokens + cached
    return Metrics(prompt, usage.output_tokens, usage.cache_read_tokens, usage.cost_usd)


def text_of(content: Any) -> str:
    """Return content as text. It may be a list of parts, of which an image is only named."""
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list):
        return "\n".join(map(text_of, content))
    if isinstance(content, dict):
        if isinstance(text := content.get("text"), str):
            return text
        if content.get("type") in ("image", "audio", "input_image", "image_url"):
            return f"[{content['type']}]"
    return json.dumps(content, ensure_ascii=False)
