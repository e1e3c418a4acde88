"""A trial's trajectory as steps of printable text, shortened to fit a limit."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pytest_bakeoff.formats import trajectory
from pytest_bakeoff.formats.text import counted, printable, without_middle
from pytest_bakeoff.reports.artifacts import read_both_ends

_LARGEST_FILE = 64_000_000
# Steps are left out before their texts become shorter than this.
_SHORTEST_TEXT = 120
# About what a step or a call takes up besides its texts.
_OVERHEAD = 30


class Call(NamedTuple):
    tool: str
    arguments: str
    result: str
    failed: bool


class ShownStep(NamedTuple):
    """One step. Without a number, its message is a remark on the trajectory itself."""

    number: int | None
    source: str
    tokens: str
    reasoning: str
    message: str
    calls: list[Call]


def read_steps(path: Path, limit: int) -> list[ShownStep] | None:
    """Return a stored trajectory in about ``limit`` characters, or None if there is no such file.

    Long texts lose their middle, and then the trajectory loses its middle steps.
    """
    if (text := read_both_ends(path, _LARGEST_FILE)) is None:
        return None
    if (found := trajectory.read_trajectory(text)) is None:
        return [_remark(f"{path.name} is damaged, and cannot be shown.")]
    steps = list(map(_shown, found.steps))
    lengths = [len(each) for step in steps for each in _texts(step)]
    longest = max(_longest_within(lengths, limit - _OVERHEAD * len(lengths)), _SHORTEST_TEXT)
    kept = [_shortened(step, longest) for step in _both_ends(steps, longest, limit)]
    return kept + [_remark(printable(note)) for note in [found.notes] if note]


def _shown(step: trajectory.Step) -> ShownStep:
    unclaimed = list(step.results)
    calls = []
    for call in step.tool_calls:
        results = [each for each in unclaimed if each.source_call_id == call.tool_call_id]
        unclaimed = [each for each in unclaimed if each.source_call_id != call.tool_call_id]
        calls.append(_call(_tool(call), _arguments(call.arguments), results))
    if unclaimed:
        calls.append(_call("output", "", unclaimed))
    metrics = step.metrics or trajectory.Metrics()
    tokens = {"in": metrics.prompt_tokens, "out": metrics.completion_tokens}
    return ShownStep(
        step.step_id,
        step.source,
        ", ".join(f"{count:,} {kind}" for kind, count in tokens.items() if count is not None),
        step.reasoning_content or "",
        step.message,
        calls,
    )


def _call(tool: str, arguments: str, results: Sequence[trajectory.ToolResult]) -> Call:
    content = "\n".join(each.content for each in results if each.content)
    return Call(tool, arguments, content, any(each.is_error for each in results))


def _tool(call: trajectory.ToolCall) -> str:
    use = call.extra or trajectory.ToolUse()
    origins = {"MCP server": use.mcp_server, "skill": use.skill}
    return call.function_name + "".join(f" ({k} {name})" for k, name in origins.items() if name)


def _arguments(arguments: Mapping[str, Any]) -> str:
    """Return a line for each argument, with strings as they are, since most hold code."""
    try:
        return "\n".join(
            f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
            for name, value in arguments.items()
        )
    except RecursionError:
        return "[... nested too deeply to show ...]"


def _texts(step: ShownStep) -> list[str]:
    of_calls = (text for call in step.calls for text in (call.tool, call.arguments, call.result))
    return [text for text in (step.tokens, step.reasoning, step.message, *of_calls) if text]


def _longest_within(lengths: list[int], limit: int) -> int:
    """Return the length to which texts must be cut for all of them to fit."""
    for done, length in enumerate(sorted(lengths)):
        if length > (share := limit // (len(lengths) - done)):
            return share
        limit -= length
    return max(lengths, default=0)


def _both_ends(steps: list[ShownStep], longest: int, limit: int) -> list[ShownStep]:
    """Return the steps that fit, taken from the end and the start in turn."""
    start, end = 0, len(steps)
    while start < end:
        from_end = len(steps) - end <= start
        step = steps[end - 1 if from_end else start]
        limit -= sum(min(len(text), longest) + _OVERHEAD for text in _texts(step) or [""])
        if limit < 0:
            gap = _remark(f"{counted(end - start, 'step')} left out.")
            return [*steps[:start], gap, *steps[end:]]
        start, end = start + (not from_end), end - from_end
    return steps


def _shortened(step: ShownStep, longest: int) -> ShownStep:
    def cut(text: str) -> str:
        return printable(without_middle(text, longest)).strip("\n")

    return step._replace(
        reasoning=cut(step.reasoning),
        message=cut(step.message),
        calls=[Call(cut(c.tool), cut(c.arguments), cut(c.result), c.failed) for c in step.calls],
    )


def _remark(text: str) -> ShownStep:
    return ShownStep(None, "", "", "", text, [])
