"""The preset for opencode."""

from __future__ import annotations

import json
from typing import Any

from pytest_bakeoff.agents.accounts import Account, Login
from pytest_bakeoff.agents.base import Assignment, Launch, Usage
from pytest_bakeoff.agents.cli_preset import (
    CliPreset,
    Transcript,
    count,
    of_type,
    option,
    with_cost,
    write_file,
)
from pytest_bakeoff.agents.clouds import AZURE, BEDROCK, VERTEX
from pytest_bakeoff.agents.usage import json_documents, text_at, total_at, values_at
from pytest_bakeoff.formats.agents import AgentConfig
from pytest_bakeoff.formats.mcp import McpServer
from pytest_bakeoff.sandbox.base import Finished

_LOGIN_HOSTS = {"openai": ["chatgpt.com", "auth.openai.com"]}


class Opencode(CliPreset):
    name = "opencode"
    program = "opencode"
    install = "npm install -g opencode-ai"
    provider_names = {"gemini": "google"}
    cloud_prefixes = {
        "amazon-bedrock": BEDROCK,
        "google-vertex": VERTEX,
        "google-vertex-anthropic": VERTEX,
        "azure": AZURE,
    }
    # Without it, its search tools try to download it from GitHub, and fail.
    requires = {"rg": "Install ripgrep."}
    takes_mcp = True
    idle_hosts = ("registry.npmjs.org", "models.opencode.ai", "models.dev")
    switches = {
        "OPENCODE_PERMISSION": json.dumps({"webfetch": "deny", "websearch": "deny"}),
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
    }

    def account(self, config: AgentConfig) -> Account:
        name = _provider_name(config)
        login = Login(".local/share/opencode", "auth.json", _LOGIN_HOSTS.get(name, ()), entry=name)
        return self.cloud_account(config) or Account(config, self.provider_of(config), login)

    def invoke(self, assignment: Assignment, account: Account) -> Launch:
        config = assignment.config
        key = account.key if account.provider else None
        wanted = {"apiKey": key, "baseURL": account.base_url(versioned=True)}
        options = {name: value for name, value in wanted.items() if value}
        settings: dict[str, Any] = {"share": "disabled"}
        settings["mcp"] = {server.name: _server_entry(server) for server in assignment.mcp_servers}
        if options:
            settings["provider"] = {_provider_name(config): {"options": options}}
        write_file(assignment.home / ".config/opencode/opencode.json", json.dumps(settings))
        # Without a title it asks a model for one, and leaves that call out of its usage.
        argv = ["run", "--format", "json", "--auto", "--title", "bakeoff"]
        return Launch([*argv, *option("--model", config.model)], assignment.prompt)

    def read(self, assignment: Assignment, finished: Finished) -> Transcript:
        events = list(json_documents(finished.stdout))
        steps = values_at(of_type(events, "step_finish"), "*.part")
        tokens = Usage(
            count(steps, "tokens.input"),
            count(steps, "tokens.output", "tokens.reasoning"),
            count(steps, "tokens.cache.read"),
            count(steps, "tokens.cache.write"),
        )
        error = values_at(of_type(events[-1:], "error"), "0.error")
        return Transcript(
            with_cost(tokens, total_at(steps, "cost")),
            answered=bool(of_type(events, "step_finish", "tool_use", "text")),
            # Only its name may tell a full context from another error.
            error=f"{text_at(error, '0.name')} {text_at(error, '0.data.message')}".strip(),
            status=total_at(error, "data.statusCode"),
            # A subagent's steps belong to another session, and are not printed.
            partial="task" in values_at(events, "*.part.tool"),
        )


def _server_entry(server: McpServer) -> dict[str, Any]:
    if server.url:
        return {"type": "remote", "url": server.url, "headers": dict(server.headers), "oauth": False}
    command = [server.command, *server.args]
    return {"type": "local", "command": command, "environment": dict(server.env)}


def _provider_name(config: AgentConfig) -> str:
    return (config.model or "").partition("/")[0]
