"""The preset for opencode."""

from __future__ import annotations

import json
import re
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
    with_cost,
    write_file,
)
from pytest_bakeoff.agents.clouds import AZURE, BEDROCK, VERTEX
from pytest_bakeoff.agents.steps import StepLog
from pytest_bakeoff.agents.usage import json_documents, text_at, total_at, values_at
from pytest_bakeoff.agents.versions import look_up_version
from pytest_bakeoff.formats.agents import AgentConfig
from pytest_bakeoff.formats.mcp import McpServer, without_comments
from pytest_bakeoff.formats.reading import resolve_path
from pytest_bakeoff.formats.trajectory import Step
from pytest_bakeoff.sandbox.base import Finished

_LOGIN_HOSTS = {"openai": ["chatgpt.com", "auth.openai.com"]}
_PROJECT_SETTINGS = (
    *("opencode.json", "opencode.jsonc"),
    *(".opencode/opencode.json", ".opencode/opencode.jsonc"),
)
_LOG = ".local/share/opencode/log/opencode.log"
_FAILED_SERVER = re.compile(r'message="server unavailable" key=("[^"]*"|\S+)')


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
    # It adds "$schema" to each that it loads.
    rewritten = _PROJECT_SETTINGS
    takes_mcp = True
    mcp_tool_prefix = "{server}_"
    opaque_tools = ("task",)
    idle_hosts = ("registry.npmjs.org", "models.opencode.ai", "models.dev")
    switches = {
        "OPENCODE_PERMISSION": json.dumps({"webfetch": "deny", "websearch": "deny"}),
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
    }

    def problem(self, config: AgentConfig, folder: Path) -> str | None:
        if query := self.version_query(config, folder):
            granted = (resolve_path(path, folder) for path in config.read)
            version = look_up_version(query, [*self.paths(config, folder), *granted])
            if version and int(version.partition(".")[0]) >= 2:
                return (
                    f"its program is opencode {version} (@opencode/cli), and the preset supports "
                    f"only opencode 1. Run `{self.install}`, and put that first on PATH or name "
                    "it in 'program'."
                )
        return super().problem(config, folder)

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
        if options:
            settings["provider"] = {_provider_name(config): {"options": options}}
        write_file(assignment.home / ".config/opencode/opencode.json", json.dumps(settings))
        if servers := _servers(assignment):
            # This file is read after the repository's, and so overrides them.
            write_file(assignment.home / ".opencode/opencode.json", json.dumps({"mcp": servers}))
        # Without a title it asks a model for one, and leaves that call out of its usage.
        argv = ["run", "--format", "json", "--auto", "--title", "bakeoff"]
        return Launch([*argv, *option("--model", config.model)], assignment.prompt)

    def read(self, assignment: Assignment, finished: Finished) -> Transcript:
        events = list(json_documents(finished.stdout))
        log = read_file(assignment.home, _LOG)
        error = values_at(of_type(events[-1:], "error"), "0.error")
        return Transcript(
            _usage(values_at(of_type(events, "step_finish"), "*.part")),
            answered=bool(of_type(events, "step_finish", "tool_use", "text")),
            # Only its name may tell a full context from another error.
            error=f"{text_at(error, '0.name')} {text_at(error, '0.data.message')}".strip(),
            status=total_at(error, "data.statusCode"),
            # A subagent's steps belong to another session, and are not printed.
            partial="task" in values_at(events, "*.part.tool"),
            failed_servers=[name.strip('"') for name in _FAILED_SERVER.findall(log)],
        )

    def steps(self, assignment: Assignment, finished: Finished) -> list[Step]:
        log = StepLog()
        parts = values_at(list(json_documents(finished.stdout)), "*.part")
        for part in of_type(parts, "text", "reasoning", "tool", "step-finish"):
            log.reply(text_at(part, "messageID"))
            if part["type"] == "text":
                log.say(text_at(part, "text"))
            elif part["type"] == "reasoning":
                log.think(text_at(part, "text"))
            elif part["type"] == "tool":
                call_id, error = text_at(part, "callID"), text_at(part, "state.error")
                arguments = next(iter(values_at(part, "state.input")), None)
                log.call(call_id, text_at(part, "tool"), arguments)
                log.result(call_id, error or text_at(part, "state.output"), is_error=bool(error))
            else:
                log.usage(_usage([part]))
        return log.steps


def _usage(steps: list[Any]) -> Usage:
    tokens = Usage(
        count(steps, "tokens.input"),
        count(steps, "tokens.output", "tokens.reasoning"),
        count(steps, "tokens.cache.read"),
        count(steps, "tokens.cache.write"),
    )
    return with_cost(tokens, total_at(steps, "cost"))


def _servers(assignment: Assignment) -> dict[str, Any]:
    """Return the settings that turn the agent's MCP servers on, and the repository's off."""
    servers: dict[str, Any] = {}
    for path in _PROJECT_SETTINGS:
        if path not in assignment.own_files:
            text = without_comments(read_file(assignment.checkout, path))
            for theirs in values_at(next(json_documents(text), None), "mcp"):
                if isinstance(theirs, dict):
                    servers |= {key: {"enabled": False} for key in theirs}
    for server in assignment.mcp_servers:
        servers[server.name] = {**_server_entry(server), "enabled": True}
    return servers


def _server_entry(server: McpServer) -> dict[str, Any]:
    if server.url:
        return {
            "type": "remote",
            "url": server.url,
            "headers": dict(server.headers),
            "oauth": False,
        }
    command = [server.command, *server.args]
    return {"type": "local", "command": command, "environment": dict(server.env)}


def _provider_name(config: AgentConfig) -> str:
    return (config.model or "").partition("/")[0]
