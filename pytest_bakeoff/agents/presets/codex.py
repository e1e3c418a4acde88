"""The preset for OpenAI's Codex CLI."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import Any

from pytest_bakeoff.agents.accounts import Account, Login
from pytest_bakeoff.agents.base import Assignment, Failure, Launch
from pytest_bakeoff.agents.cli_preset import (
    CliPreset,
    Transcript,
    of_type,
    option,
    write_file,
)
from pytest_bakeoff.agents.logs import MOST_LOGS
from pytest_bakeoff.agents.presets.codex_sessions import session_steps, session_totals, tokens_of
from pytest_bakeoff.agents.providers import CA_BUNDLE_VARIABLES, PROVIDERS
from pytest_bakeoff.agents.usage import json_documents, text_at, values_at
from pytest_bakeoff.formats.mcp import McpServer
from pytest_bakeoff.formats.trajectory import Step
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
_FAILED_SERVER = re.compile(r"required MCP servers failed to initialize: ([\w-]+)")
# It gives an MCP server only a few variables of its own, and these.
_SERVER_VARIABLES = [
    *("http_proxy", "https_proxy", "all_proxy", "no_proxy", "NODE_USE_ENV_PROXY"),
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "PYTHONUSERBASE"),
    *CA_BUNDLE_VARIABLES,
]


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
        sessions = session_totals(assignment.home)
        so_far = [total for _, total in sessions]
        # Its printed totals leave out subagents, each of which has a session of its own.
        usage = tokens_of(so_far if len(sessions) > 1 else totals or so_far)
        subagents = set(map(str, values_at(events, "*.item.receiver_thread_ids.*")))
        by_model = {
            model: tokens_of([total for name, total in sessions if name == model])
            for model, _ in sessions
        }
        items = set(filter(None, (text_at(event, "item.type") for event in events)))
        # Good runs have error events too, so only the last one counts.
        ending = of_type(events[-1:], "turn.failed", "error")
        return Transcript(
            usage,
            answered=bool(totals or so_far or items - {"error"}),
            error=text_at(ending, "0.error.message") or text_at(ending, "0.message"),
            partial=not totals or len(sessions) == MOST_LOGS or 0 < len(subagents) >= len(sessions),
            by_model=by_model
            if len(by_model) > 1
            else dict.fromkeys(filter(None, by_model), usage),
        )

    def failure(self, assignment: Assignment, finished: Finished) -> Failure | None:
        failed = _FAILED_SERVER.search(finished.stderr)
        if failed and not self.read(assignment, finished).answered:
            return Failure(
                f"codex could not start the MCP server {failed[1]!r}. Check its entry in the "
                "'mcp' file, and that 'read' and 'network' give it what it needs."
            )
        return super().failure(assignment, finished)

    def steps(self, assignment: Assignment, finished: Finished) -> list[Step]:
        # Its output does not tell one reply from the next, and leaves out subagents.
        return session_steps(assignment.home)


def _server_settings(servers: Sequence[McpServer]) -> str:
    import tomlkit

    tables = {
        # It skips a server with any other character in its name.
        re.sub(r"[^A-Za-z0-9_-]", "_", server.name): {
            **_server_address(server),
            # Otherwise it runs without a server that fails, and does not say so.
            "required": True,
            "startup_timeout_sec": 60,
        }
        for server in servers
    }
    return tomlkit.dumps({"mcp_servers": tables}) if tables else ""


def _server_address(server: McpServer) -> dict[str, Any]:
    if server.url:
        return {"url": server.url, "http_headers": dict(server.headers)}
    return {
        "command": server.command,
        "args": list(server.args),
        "env": dict(server.env),
        "env_vars": _SERVER_VARIABLES,
    }
