"""Reading the log that Codex keeps of each session: its own, and one for each subagent."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from pytest_bakeoff.agents.base import Usage
from pytest_bakeoff.agents.cli_preset import count, of_type
from pytest_bakeoff.agents.logs import read_logs
from pytest_bakeoff.agents.steps import StepLog, text_of
from pytest_bakeoff.agents.usage import text_at, values_at
from pytest_bakeoff.formats.trajectory import Step

_SESSION_LOGS = ".codex/sessions/*/*/*/*.jsonl"


def session_totals(home: Path) -> list[tuple[str, Any]]:
    """Read each session's model and usage from its log, as the output may have neither."""
    return [
        (_model_of(records), totals[-1])
        for records in read_logs(home, _SESSION_LOGS)
        if (totals := values_at(records, "*.payload.info.total_token_usage"))
    ]


def session_steps(home: Path) -> list[Step]:
    """Return the replies of every session. A subagent's come after those of its parent."""
    log, seen = StepLog(), set[str]()
    for records in read_logs(home, _SESSION_LOGS):
        _add_session(log, records, seen)
    return log.steps


def _model_of(records: list[Any]) -> str:
    return text_at(of_type(records, "turn_context"), "-1.payload.model")


def _add_session(log: StepLog, records: list[Any], seen: set[str]) -> None:
    """Add a session's replies. ``seen`` has the ids of items that a subagent's log may repeat."""
    model, is_replying = _model_of(records), False
    for item in values_at(of_type(records, "response_item", "event_msg"), "*.payload"):
        kind, call_id = text_at(item, "type"), text_at(item, "call_id")
        if (item_id := text_at(item, "id")) and item_id in seen:
            continue
        seen.add(item_id)
        if kind == "token_count" and is_replying:
            log.usage(tokens_of(values_at(item, "info.last_token_usage")))
            is_replying = False
        elif kind.endswith("_output"):
            log.result(call_id, item.get("output", item.get("tools")))
        elif kind == "reasoning" or kind.endswith("_call") or text_at(item, "role") == "assistant":
            if not is_replying:
                log.reply(model=model)
            is_replying = True
            _add_item(log, item)
        elif text_at(item, "item.type") == "McpToolCall" and text_at(item, "item.id") not in seen:
            call_id = text_at(item, "item.id")
            _add_scripted_call(log, item["item"])
        seen.add(call_id)


def _add_item(log: StepLog, item: dict[str, Any]) -> None:
    if item["type"] == "reasoning":
        log.think(text_of(item.get("summary")))
    elif item["type"] == "message":
        log.say(text_of(item.get("content")))
    else:
        name = text_at(item, "name") or item["type"].removesuffix("_call")
        name = "__".join(filter(None, [text_at(item, "namespace").rstrip("_"), name]))
        log.call(text_at(item, "call_id"), name, item.get("arguments", item.get("input")))


def _add_scripted_call(log: StepLog, call: dict[str, Any]) -> None:
    """Add a call of an MCP tool that the model made from inside a script."""
    call_id, name = text_at(call, "id"), f"mcp__{text_at(call, 'server')}__{text_at(call, 'tool')}"
    log.call(call_id, name, call.get("arguments"))
    log.result(call_id, values_at(call, "result.content"), is_error=call.get("status") == "failed")


def tokens_of(totals: list[Any]) -> Usage:
    return Usage(
        count(totals, "input_tokens", less=["cached_input_tokens", "cache_write_input_tokens"]),
        count(totals, "output_tokens"),
        count(totals, "cached_input_tokens"),
        count(totals, "cache_write_input_tokens"),
    )
