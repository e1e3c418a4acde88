"""The preset for Google's Gemini CLI."""

from __future__ import annotations

import json
import re
import shlex
from dataclasses import replace
from typing import Any

from pytest_bakeoff.agents.accounts import Account, CloudAccount, Login
from pytest_bakeoff.agents.base import Assignment, Launch, Usage
from pytest_bakeoff.agents.cli_preset import (
    CliPreset,
    Transcript,
    count,
    of_type,
    option,
    write_file,
)
from pytest_bakeoff.agents.clouds import VERTEX
from pytest_bakeoff.agents.logs import read_logs
from pytest_bakeoff.agents.mcp_config import mcp_entries
from pytest_bakeoff.agents.providers import PROVIDERS
from pytest_bakeoff.agents.steps import StepLog, text_of
from pytest_bakeoff.agents.usage import json_documents, text_at, values_at
from pytest_bakeoff.formats.mcp import McpServer
from pytest_bakeoff.formats.trajectory import Step
from pytest_bakeoff.sandbox.base import Finished

# It exits with the HTTP status of the error that ended it.
_STATUS_BY_EXIT_CODE = {status % 256: status for status in (401, 403, 404, 429, 500, 502, 503, 504)}
_NO_WEB = """\
[[rule]]
toolName = ["google_web_search", "web_fetch"]
decision = "deny"
priority = 900
"""


class GeminiCli(CliPreset):
    name = "gemini-cli"
    program = "gemini"
    install = "npm install -g @google/gemini-cli"
    provider = PROVIDERS["gemini"]
    login = Login(
        ".gemini",
        "oauth_creds.json",
        ["cloudcode-pa.googleapis.com", "oauth2.googleapis.com", "www.googleapis.com"],
    )
    cloud_variables = {"GOOGLE_GENAI_USE_VERTEXAI": VERTEX}
    takes_mcp = True
    mcp_tool_prefix = "mcp_{server}_"
    idle_hosts = ("play.googleapis.com",)

    def invoke(self, assignment: Assignment, account: Account) -> Launch:
        settings: dict[str, Any] = {
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "maxAttempts": 3},
            # A terminal would wrap the lines of a prompt that a custom command prints.
            "tools": {"shell": {"enableInteractiveShell": False}},
            "mcpServers": mcp_entries(map(_escaped, assignment.mcp_servers)),
        }
        variables = {}
        if isinstance(account, CloudAccount):
            settings["security"] = {"auth": {"selectedType": "vertex-ai"}}
        elif account.key or account.login:
            variables = {"GEMINI_API_KEY": account.key} if account.key else {}
            method = "gemini-api-key" if account.key else "oauth-personal"
            settings["security"] = {"auth": {"selectedType": method}}
        if url := account.base_url(versioned=False):
            variables["GOOGLE_GEMINI_BASE_URL"] = url
        write_file(assignment.home / ".gemini/settings.json", json.dumps(settings))
        argv = [
            *("--policy", write_file(assignment.home / "no-web.toml", _NO_WEB)),
            *("--yolo", "--skip-trust", "--output-format", "stream-json"),
            *option("--model", assignment.config.model),
        ]
        return Launch(argv, literal_input(assignment, ".gemini"), variables)

    def read(self, assignment: Assignment, finished: Finished) -> Transcript:
        events = list(json_documents(finished.stdout))
        result = of_type(events, "result")[-1:]
        models = next(iter(values_at(result, "0.stats.models")), None)
        usage = _tokens(values_at(result, "0.stats"))
        return Transcript(
            usage,
            answered=bool(of_type(events, "tool_use"))
            or "assistant" in values_at(events, "*.role"),
            error=_final_error(events, result),
            status=_STATUS_BY_EXIT_CODE.get(finished.exit_code),
            by_model={name: _tokens([stats]) for name, stats in models.items()}
            if isinstance(models, dict)
            else {},
            # It does not say which.
            failed_servers=[" or ".join(server.name for server in assignment.mcp_servers)]
            if "MCP issues detected" in finished.stderr
            else [],
        )

    def steps(self, assignment: Assignment, finished: Finished) -> list[Step]:
        # Its output leaves out tokens, subagents and many results.
        logs = read_logs(assignment.home, ".gemini/tmp/*/chats/*.jsonl")
        logs += read_logs(assignment.home, ".gemini/tmp/*/chats/*/*.jsonl")
        # A reply is logged again whenever one of its calls moves on.
        replies = {text_at(each, "id"): each for each in of_type(values_at(logs, "*.*"), "gemini")}
        log = StepLog()
        for reply in sorted(replies.values(), key=lambda each: text_at(each, "timestamp")):
            _add_reply(log, reply)
        return log.steps


class GeminiCliAlias(GeminiCli):
    """The same preset under a shorter name."""

    name = "gemini"


def literal_input(assignment: Assignment, folder: str) -> str:
    """Return the input that makes it send the prompt unchanged. ``folder`` holds its settings."""
    if "@" not in assignment.prompt and not assignment.prompt.lstrip().startswith("/"):
        return assignment.prompt
    # It takes an @word in its input for a file or a subagent, and a first /word for a command,
    # but not in a custom command's output.
    template = f"!{{cat {shlex.quote(str(assignment.prompt_file))}}}"
    command = f"prompt = {json.dumps(template, ensure_ascii=False)}\n"
    write_file(assignment.home / folder / "commands/bakeoff-prompt.toml", command)
    return "/bakeoff-prompt"


def _escaped(server: McpServer) -> McpServer:
    """Return a server in whose variables and headers it will not expand a $word."""
    env, headers = (
        {name: value.replace("$", "\\$") for name, value in values.items()}
        for values in (server.env, server.headers)
    )
    return replace(server, env=env, headers=headers)


def _add_reply(log: StepLog, reply: dict[str, Any]) -> None:
    log.reply(model=text_at(reply, "model"))
    log.say(text_of(reply.get("content")))
    log.think(text_of(values_at(reply, "thoughts.*.description")))
    for call in values_at(reply, "toolCalls.*"):
        call_id = text_at(call, "id")
        # The tool's name may have lost the server's, to fit a limit on its length.
        server = re.search(r" \((.+) MCP Server\)$", text_at(call, "displayName"))
        name, arguments = text_at(call, "name"), next(iter(values_at(call, "args")), None)
        log.call(call_id, name, arguments, mcp_server=server[1] if server else "")
        if content := values_at(call, "result.*.functionResponse.response.*"):
            log.result(call_id, content, is_error=text_at(call, "status") == "error")
    tokens = values_at(reply, "tokens")
    log.usage(
        Usage(
            count(tokens, "input", less=["cached"]),
            count(tokens, "total", less=["input"]),
            count(tokens, "cached"),
        )
    )


def _final_error(events: list[Any], result: list[Any]) -> str:
    if text_at(result, "0.status") != "error":
        return ""
    # After an empty reply the result has no message, and the last error event has it.
    error = text_at(result, "0.error.message") or text_at(of_type(events, "error"), "-1.message")
    # Its advice mentions the context window, however little of that is used.
    error = error.partition(" If your context window")[0]
    # A reply that ran to the token limit is the model's own doing.
    return "" if error.startswith("Model response was truncated") else error


def _tokens(stats: list[Any]) -> Usage:
    # Its `output_tokens` leaves out the thinking, which is paid for as output.
    return Usage(
        count(stats, "input_tokens", less=["cached"]),
        count(stats, "total_tokens", less=["input_tokens"]),
        count(stats, "cached"),
    )
