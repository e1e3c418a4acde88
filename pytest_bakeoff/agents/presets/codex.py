"""The preset for OpenAI's Codex CLI."""

from __future__ import annotations

import json
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from pytest_bakeoff.agents.accounts import Account, Login
from pytest_bakeoff.agents.base import Assignment, Launch, Usage
from pytest_bakeoff.agents.cli_preset import (
    CliPreset,
    Transcript,
    count,
    of_type,
    option,
    read_file,
    write_file,
)
from pytest_bakeoff.agents.providers import PROVIDERS
from pytest_bakeoff.agents.usage import json_documents, text_at, values_at
from pytest_bakeoff.formats.mcp import McpServer
from pytest_bakeoff.sandbox.base import Finished

_OPENAI = PROVIDERS["openai"]
_SETTINGS = """\
web_search = "disabled"
check_for_update_on_startup = false
cli_auth_credentials_store = "file"
analytics.enabled = false
features.plugins = false
features.apps = false
features.unbounded_connection_retries = false
"""
# Its built-in provider would first try WebSockets, which few other servers speak.
_OTHER_SERVER = """\
model_provider = "bakeoff"

[model_providers.bakeoff]
name = "bakeoff"
request_max_retries = 2
stream_max_retries = 3
base_url = {url}
"""
_MAX_SESSIONS = 50


class Codex(CliPreset):
    name = "codex"
    program = "codex"
    install = "npm install -g @openai/codex"
    provider = _OPENAI._replace(keys=(*_OPENAI.keys, "CODEX_API_KEY"))
    login = Login(".codex", "auth.json", ["chatgpt.com", "auth.openai.com"], "CODEX_HOME")
    takes_mcp = True
    idle_hosts = ("chatgpt.com", "ab.chatgpt.com")

    def invoke(self, assignment: Assignment, account: Account) -> Launch:
        settings = _SETTINGS
        if url := account.base_url(versioned=True):
            settings += _OTHER_SERVER.format(url=json.dumps(url))
            settings += 'env_key = "CODEX_API_KEY"\n' if account.key else ""
        settings += _server_settings(assignment.mcp_servers)
        write_file(assignment.home / ".codex/config.toml", settings)
        argv = ["exec", "--json", "--dangerously-bypass-approvals-and-sandbox"]
        argv += option("--model", assignment.config.model)
        return Launch(
            argv, assignment.prompt, {"CODEX_API_KEY": account.key} if account.key else {}
        )

    def read(self, assignment: Assignment, finished: Finished) -> Transcript:
        events = list(json_documents(finished.stdout))
        totals = values_at(of_type(events, "turn.completed"), "*.usage")
        sessions = _sessions(assignment.home)
        so_far = [total for _, total in sessions]
        # Its printed totals leave out subagents, each of which has a session of its own.
        usage = _tokens(so_far if len(sessions) > 1 else totals or so_far)
        subagents = set(map(str, values_at(events, "*.item.receiver_thread_ids.*")))
        by_model = {
            model: _tokens([total for name, total in sessions if name == model])
            for model, _ in sessions
        }
        items = set(filter(None, (text_at(event, "item.type") for event in events)))
        # Good runs have error events too, so only the last one counts.
        ending = of_type(events[-1:], "turn.failed", "error")
        return Transcript(
            usage,
            answered=bool(totals or so_far or items - {"error"}),
            error=text_at(ending, "0.error.message") or text_at(ending, "0.message"),
            partial=not totals
            or len(sessions) == _MAX_SESSIONS
            or 0 < len(subagents) >= len(sessions),
            by_model=by_model
            if len(by_model) > 1
            else dict.fromkeys(filter(None, by_model), usage),
        )


def _server_settings(servers: Sequence[McpServer]) -> str:
    import tomlkit

    tables = {
        server.name: {"url": server.url, "http_headers": dict(server.headers)}
        if server.url
        else {"command": server.command, "args": list(server.args), "env": dict(server.env)}
        for server in servers
    }
    return tomlkit.dumps({"mcp_servers": tables}) if tables else ""


def _sessions(home: Path) -> list[tuple[str, Any]]:
    """Read each session's model and usage from its log, as the output may have neither."""
    sessions = []
    for path in islice(home.glob(".codex/sessions/*/*/*/*.jsonl"), _MAX_SESSIONS):
        records = list(json_documents(read_file(home, path.relative_to(home))))
        model = text_at(of_type(records, "turn_context"), "-1.payload.model")
        if totals := values_at(records, "*.payload.info.total_token_usage"):
            sessions.append((model, totals[-1]))
    return sessions


def _tokens(totals: list[Any]) -> Usage:
    return Usage(
        count(totals, "input_tokens", less=["cached_input_tokens", "cache_write_input_tokens"]),
        count(totals, "output_tokens"),
        count(totals, "cached_input_tokens"),
        count(totals, "cache_write_input_tokens"),
    )
