"""The preset for pi."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any

from pytest_bakeoff.agents.accounts import Account, Login
from pytest_bakeoff.agents.base import Assignment, Launch, Usage
from pytest_bakeoff.agents.cli_preset import (
    Transcript,
    count,
    of_type,
    option,
    with_cost,
    write_file,
)
from pytest_bakeoff.agents.presets.node_cli import NodeCli, server_entries, split_model
from pytest_bakeoff.agents.providers import PROVIDERS
from pytest_bakeoff.agents.steps import StepLog
from pytest_bakeoff.agents.tool_use import plain_name
from pytest_bakeoff.agents.usage import json_documents, text_at, total_at, values_at
from pytest_bakeoff.errors import InputError
from pytest_bakeoff.formats.agents import AgentConfig
from pytest_bakeoff.formats.trajectory import Step
from pytest_bakeoff.sandbox.base import Finished

_FOLDER = ".pi/agent"
_LOGIN_HOSTS = {"openai": ["auth.openai.com"], "openai-codex": ["chatgpt.com", "auth.openai.com"]}
# Its calls to keep the cache warm are in no event, so their cost would be missed.
_SETTINGS = {"cacheWarming": "off", "retry": {"maxRetries": 3}}
_UNKNOWN_MODEL = "Using custom model id"


class Pi(NodeCli):
    name = "pi"
    program = "pi"
    install = "npm install -g @earendil-works/pi-coding-agent"
    oldest_node = (22, 19)
    provider_names = {"gemini": "google"}
    withheld = (
        *(".pi/settings.json", ".pi/mcp.json", ".pi/extensions"),
        *(".pi/SYSTEM.md", ".pi/APPEND_SYSTEM.md"),
    )
    takes_mcp = True
    switches = {"PI_OFFLINE": "1"}

    def account(self, config: AgentConfig) -> Account:
        name, _ = split_model(config)
        hosts = _LOGIN_HOSTS.get(name, ())
        login = Login(_FOLDER, "auth.json", hosts, moved_by="PI_CODING_AGENT_DIR", entry=name)
        return Account(config, self.provider_of(config), login)

    def invoke(self, assignment: Assignment, account: Account) -> Launch:
        config, folder = assignment.config, assignment.home / _FOLDER
        is_google = account.provider == PROVIDERS["gemini"]
        write_file(folder / "settings.json", json.dumps(_SETTINGS))
        write_file(folder / "mcp.json", json.dumps({"mcpServers": _servers(assignment)}))
        if url := account.base_url(versioned=is_google):
            providers = {split_model(config)[0]: {"baseUrl": url}}
            write_file(folder / "models.json", json.dumps({"providers": providers}))
        # Without --approve it would not load the skills in the checkout.
        argv = ["--print", "--mode", "json", "--no-session", "--approve"]
        variables = {"GEMINI_API_KEY": account.key} if is_google and account.key else {}
        return Launch([*argv, *option("--model", config.model)], _input_for(assignment), variables)

    def read(self, assignment: Assignment, finished: Finished) -> Transcript:
        events = list(json_documents(finished.stdout))
        messages = values_at(of_type(events, "message_end"), "*.message")
        replies = [message for message in messages if text_at(message, "role") == "assistant"]
        calls = [*messages, *values_at(of_type(events, "compaction_end"), "*.result")]
        error = text_at(replies, "-1.errorMessage")
        status = re.match(r"[45]\d\d\b", error)
        return Transcript(
            _usage(calls, finished),
            answered=any(text_at(reply, "stopReason") != "error" for reply in replies),
            error=error,
            status=int(status[0]) if status else None,
            failed_servers=_failed_servers(assignment, messages),
        )

    def steps(self, assignment: Assignment, finished: Finished) -> list[Step]:
        log = StepLog()
        for event in of_type(json_documents(finished.stdout), "message_end"):
            message = event["message"]
            if message["role"] == "toolResult":
                log.result(message["toolCallId"], message["content"], is_error=message["isError"])
            elif message["role"] == "assistant" and message["stopReason"] != "error":
                log.reply(model=message["model"])
                for block in message["content"]:
                    log.say(text_at(block, "text"))
                    log.think(text_at(block, "thinking"))
                    if block["type"] == "toolCall":
                        log.call(block["id"], block["name"], block["arguments"])
                log.usage(_usage([message], finished))
        return log.steps


def _input_for(assignment: Assignment) -> str:
    """Return the input that makes it send the prompt unchanged."""
    if not assignment.prompt.lstrip().startswith("/"):
        return assignment.prompt
    # It would take that for a command, but not in a template. There, $@ stands for the argument.
    template = assignment.prompt.replace("$", "$@")
    write_file(assignment.home / _FOLDER / "prompts/bakeoff-prompt.md", template)
    return "/bakeoff-prompt $"


def _servers(assignment: Assignment) -> dict[str, Any]:
    servers = server_entries(assignment)
    for name, entry in servers.items():
        if entry["type"] == "sse":
            raise InputError(f"pi cannot use {name!r}, an SSE server. Give its HTTP address.")
        entry |= {key: _literal(entry[key]) for key in ("env", "headers") if key in entry}
        # By default only the model's scripts can call a server, and such calls cannot be counted.
        entry["exposure"] = "direct"
    return servers


def _failed_servers(assignment: Assignment, messages: list[Any]) -> list[str]:
    """Return the servers of which the model was offered no tool. It prints nothing about them."""
    tools = [str(name) for name in values_at(messages, "*.toolsAdded.*.name")]
    return [
        server.name
        for server in assignment.mcp_servers
        if tools and not any(tool.startswith(f"mcp__{plain_name(server.name)}__") for tool in tools)
    ]


def _literal(values: Mapping[str, str]) -> dict[str, str]:
    """Escape the values, in which it would expand $NAME and run !COMMAND."""
    return {name: re.sub(r"\$|^!", r"$\g<0>", value) for name, value in values.items()}


def _usage(calls: list[Any], finished: Finished) -> Usage:
    tokens = Usage(
        count(calls, "usage.input"),
        count(calls, "usage.output"),
        count(calls, "usage.cacheRead"),
        count(calls, "usage.cacheWrite"),
    )
    # It gives a model that it does not know the prices of another.
    is_known = _UNKNOWN_MODEL not in finished.stderr
    return with_cost(tokens, total_at(calls, "usage.cost.total") if is_known else None)
