"""The preset for Cline."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Sequence
from datetime import datetime, timezone
from typing import Any

from pytest_bakeoff.agents.accounts import Account
from pytest_bakeoff.agents.base import Assignment, Launch, Usage
from pytest_bakeoff.agents.cli_preset import (
    Transcript,
    count,
    of_type,
    with_cost,
    write_file,
)
from pytest_bakeoff.agents.logs import read_logs
from pytest_bakeoff.agents.presets.node_cli import NodeCli, server_entries, split_model
from pytest_bakeoff.agents.providers import Provider
from pytest_bakeoff.agents.steps import StepLog
from pytest_bakeoff.agents.tool_use import plain_name
from pytest_bakeoff.agents.usage import json_documents, text_at, total_at, values_at
from pytest_bakeoff.formats.agents import AgentConfig
from pytest_bakeoff.formats.trajectory import Step
from pytest_bakeoff.sandbox.base import Finished

_DATA = ".cline/data"
_CLINE = Provider("api.cline.bot", ("CLINE_API_KEY",))
_SETTINGS = {
    "disabledTools": ["fetch_web_content", "ask_question"],
    # The provider runs this one, so the list above does not cover it.
    "tools": {"web_search": {"enabled": False}},
}
# Where it would see a command, or a file to attach.
_MARKUP = re.compile(r'\A\s*(?=/)|@(?="?(?:~|\.\.?)?/)')
_FAILED_SERVER = re.compile(r'Failed to load tools from MCP server "(\w+)"')


class Cline(NodeCli):
    name = "cline"
    program = "cline"
    install = "npm install -g cline"
    withheld = (".cline/hooks", ".cline/plugins", ".cline/agents", ".clinerules/hooks")
    takes_mcp = True
    mcp_tool_prefix = "{server}__"
    idle_hosts = ("data.cline.bot",)
    switches = {
        "CLINE_NO_AUTO_UPDATE": "1",
        "CLINE_TELEMETRY_DISABLED": "1",
        # Otherwise it starts a daemon, and works in that.
        "CLINE_SESSION_BACKEND_MODE": "local",
    }

    def provider_of(self, config: AgentConfig) -> Provider | None:
        return _CLINE if split_model(config)[0] == "cline" else super().provider_of(config)

    def invoke(self, assignment: Assignment, account: Account) -> Launch:
        provider, model = split_model(assignment.config)
        if provider == "openai":
            provider = "openai-native" if account.is_openai else "openai-compatible"
        files = {
            "settings/providers.json": _provider_settings(provider, account),
            "settings/global-settings.json": _SETTINGS,
            "settings/cline_mcp_settings.json": {"mcpServers": _servers(assignment)},
            # With a fresh copy of its feature flags, it does not fetch them.
            "cache/feature-flags.json": {"version": 2, "updatedAt": round(time.time() * 1000)},
        }
        for name, content in files.items():
            write_file(assignment.home / _DATA / name, json.dumps(content))
        argv = ["--json", "--act", "--auto-approve", "true", "--provider", provider]
        # It reads its input only after a prompt in an argument, which may be blank.
        argv += ["--model", model, " "]
        # It looks for markup first, and then drops this tag.
        return Launch(argv, _MARKUP.sub(r"\g<0><user_input>", assignment.prompt))

    def read(self, assignment: Assignment, finished: Finished) -> Transcript:
        documents = list(json_documents(finished.stdout))
        calls = of_type(values_at(documents, "*.event"), "usage")
        result = of_type(documents, "run_result")[-1:]
        has_failed = text_at(result, "0.finishReason") == "error"
        records = values_at(read_logs(assignment.home, f"{_DATA}/logs/cline.log"), "0.*")
        failed = _FAILED_SERVER.findall("\n".join(text_at(each, "msg") for each in records))
        return Transcript(
            _usage(calls, values_at(result, "0.aggregateUsage")),
            answered=bool(calls),
            error=text_at(result, "0.text") if has_failed else "",
            status=_last_status(records) if has_failed else None,
            partial=not result,
            failed_servers=[
                each.name for each in assignment.mcp_servers if plain_name(each.name) in failed
            ],
        )

    def steps(self, assignment: Assignment, finished: Finished) -> list[Step]:
        log = StepLog()
        # The events of subagents are mixed with the main agent's.
        iterations: dict[str, int] = {}
        for outer in values_at(list(json_documents(finished.stdout)), "*.event"):
            # A teammate's event is wrapped once more.
            event = outer.get("event", outer)
            agent, kind = text_at(event, "agentId"), (event["type"], event.get("contentType"))
            iterations[agent] = event.get("iteration", iterations.get(agent, 0))
            if kind == ("content_end", "tool"):
                failed = "error" in event or False in values_at(event, "output.*.success")
                texts = values_at(event, "output.content") + values_at(event, "output.*.result")
                log.result(event["toolCallId"], texts or event.get("output"), is_error=failed)
            elif event["type"] in ("usage", "content_end") or kind == ("content_start", "tool"):
                log.reply(f"{agent} {iterations[agent]}")
                _add_to_reply(log, event)
        return log.steps


def _provider_settings(provider: str, account: Account) -> dict[str, Any]:
    wanted = {"apiKey": account.key, "baseUrl": account.base_url(versioned=True)}
    entry = {
        "settings": {"provider": provider, **{name: v for name, v in wanted.items() if v}},
        "updatedAt": f"{datetime.now(timezone.utc):%Y-%m-%dT%H:%M:%SZ}",
    }
    return {"version": 1, "providers": {provider: entry}}


def _servers(assignment: Assignment) -> dict[str, Any]:
    servers = server_entries(assignment)
    for entry in servers.values():
        if entry["type"] == "http":
            entry["type"] = "streamableHttp"
    return servers


def _last_status(records: list[Any]) -> float | None:
    """Return the HTTP status of the provider's last error, which only its log has."""
    errors = [each for each in records if text_at(each, "msg").endswith("provider error")][-1:]
    return total_at(errors, "err.statusCode") or total_at(errors, "err.lastError.statusCode")


def _add_to_reply(log: StepLog, event: Any) -> None:
    if event["type"] == "usage":
        log.usage(_usage([event]))
    elif event["contentType"] == "tool":
        log.call(event["toolCallId"], event["toolName"], event.get("input"))
    else:
        log.say(text_at(event, "text"))
        log.think(text_at(event, "reasoning"))


def _usage(calls: list[Any], totals: Sequence[Any] = ()) -> Usage:
    """Return the run's totals, or without them the sum of the calls."""
    counted = totals or calls
    # Its output leaves out the reasoning, which only the calls have.
    reasoning = count(calls, "reasoningTokenCount") or 0
    output = count(counted, "outputTokens")
    tokens = Usage(
        count(counted, "inputTokens", less=["cacheReadTokens", "cacheWriteTokens"]),
        None if output is None else output + reasoning,
        count(counted, "cacheReadTokens"),
        count(counted, "cacheWriteTokens"),
    )
    return with_cost(tokens, total_at(counted, "totalCost" if totals else "cost"))
