"""The preset for Qwen Code."""

from __future__ import annotations

import io
import json
from typing import Any

from pytest_bakeoff.agents.accounts import Account
from pytest_bakeoff.agents.base import Assignment, Launch, Usage
from pytest_bakeoff.agents.cli_preset import (
    Transcript,
    count,
    of_type,
    option,
    read_file,
    write_file,
)
from pytest_bakeoff.agents.presets.gemini_cli import literal_input
from pytest_bakeoff.agents.presets.node_cli import NodeCli, server_entries, split_model
from pytest_bakeoff.agents.providers import PROVIDERS, Provider
from pytest_bakeoff.agents.steps import StepLog
from pytest_bakeoff.agents.tool_use import plain_name
from pytest_bakeoff.agents.usage import json_documents, text_at, values_at
from pytest_bakeoff.formats.trajectory import Step
from pytest_bakeoff.sandbox.base import Finished

_ALIBABA = Provider(
    "dashscope-intl.aliyuncs.com",
    ("DASHSCOPE_API_KEY",),
    ("DASHSCOPE_BASE_URL",),
    chat_path="/compatible-mode/v1",
)
# Work in a worktree would be outside the patch.
_EXCLUDED_TOOLS = "web_fetch,web_search,enter_worktree,exit_worktree"
# Its exit codes at the user's limits on turns, and on time or tool calls.
_OWN_LIMITS = (53, 55)
_SETTINGS = {
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False},
    # A terminal would wrap the lines of a prompt that a custom command prints.
    "tools": {"shell": {"enableInteractiveShell": False}},
    # Each of these calls the model for the sake of later sessions.
    "memory": dict.fromkeys(
        ("enableManagedAutoMemory", "enableManagedAutoDream", "enableAutoSkill"), False
    ),
    # These retries multiply the seven attempts that it always makes.
    "model": {"generationConfig": {"maxRetries": 0}},
}


class QwenCode(NodeCli):
    name = "qwen-code"
    program = "qwen"
    install = "npm install -g @qwen-code/qwen-code"
    oldest_node = (22,)
    provider = _ALIBABA
    withheld = (".qwen/settings.json", ".qwen/.env", ".qwen/agents", ".mcp.json")
    litter = ("/.qwen/",)
    takes_mcp = True
    opaque_tools = ("agent",)
    switches = {"QWEN_CODE_SUPPRESS_YOLO_WARNING": "1", "QWEN_CODE_DISABLE_CRON": "1"}

    def invoke(self, assignment: Assignment, account: Account) -> Launch:
        api, variables = _api_of(account)
        settings = {
            **_SETTINGS,
            "security": {"auth": {"selectedType": api}},
            "advanced": {"excludedEnvVars": _names_in_env_file(assignment)},
        }
        write_file(assignment.home / ".qwen/settings.json", json.dumps(settings))
        argv = [
            *("--exclude-tools", _EXCLUDED_TOOLS, "--yolo", "--output-format", "stream-json"),
            *("--mcp-config", write_file(assignment.home / "mcp.json", _servers(assignment))),
            *option("--model", split_model(assignment.config)[1]),
        ]
        given = {name: value for name, value in variables.items() if value}
        return Launch(argv, literal_input(assignment, ".qwen"), given)

    def read(self, assignment: Assignment, finished: Finished) -> Transcript:
        events = list(json_documents(finished.stdout))
        replies = [event["message"] for event in events if _is_reply(event)]
        result = of_type(events, "result")[-1:]
        servers = values_at(of_type(events, "system"), "*.mcp_servers.*")
        failed = [
            text_at(each, "name") for each in servers if text_at(each, "status") != "connected"
        ]
        usage, model = _tokens(result or replies), text_at(replies, "0.model")
        return Transcript(
            usage,
            answered=bool(replies),
            error="" if finished.exit_code in _OWN_LIMITS else text_at(result, "0.error.message"),
            partial=not result,
            by_model={model: usage} if model else {},
            failed_servers=[
                each.name for each in assignment.mcp_servers if plain_name(each.name) in failed
            ],
        )

    def steps(self, assignment: Assignment, finished: Finished) -> list[Step]:
        log = StepLog()
        for event in of_type(json_documents(finished.stdout), "assistant", "user"):
            content = values_at(event, "message.content.*")
            if event["type"] == "user":
                log.blocks(of_type(content, "tool_result"))
            elif _is_reply(event):
                log.blocks([_unwrapped(block) for block in content])
                if count([event], "message.usage.input_tokens"):
                    log.usage(_tokens([event["message"]]))
        return log.steps


class QwenCodeAlias(QwenCode):
    """The same preset under a shorter name."""

    name = "qwen"


def _api_of(account: Account) -> tuple[str, dict[str, str | None]]:
    """Return its name for the provider's API, and the variables that it reads for that."""
    url = account.base_url(versioned=False)
    if account.provider == PROVIDERS["anthropic"]:
        url = url or f"https://{account.provider.host}"
        return "anthropic", {"ANTHROPIC_API_KEY": account.key, "ANTHROPIC_BASE_URL": url}
    if account.provider == PROVIDERS["gemini"]:
        return "gemini", {"GEMINI_API_KEY": account.key, "GOOGLE_GEMINI_BASE_URL": url}
    api = "openai-responses" if account.is_openai else "openai"
    return api, {"OPENAI_API_KEY": account.key, "OPENAI_BASE_URL": account.chat_url}


def _names_in_env_file(assignment: Assignment) -> list[str]:
    """Return the variables in the repository's .env, which it would take for its own."""
    from dotenv import dotenv_values

    return list(dotenv_values(stream=io.StringIO(read_file(assignment.checkout, ".env"))))


def _servers(assignment: Assignment) -> str:
    servers = server_entries(assignment)
    for entry in servers.values():
        if entry.pop("type") == "http":
            entry["httpUrl"] = entry.pop("url")
    return json.dumps({"mcpServers": servers})


def _is_reply(event: Any) -> bool:
    # It formats its own errors as replies, without tokens.
    has_tokens = count([event], "message.usage.input_tokens")
    is_error = not has_tokens and text_at(event, "message.content.0.text").startswith("[API Error")
    return text_at(event, "type") == "assistant" and "message" in event and not is_error


def _unwrapped(block: Any) -> Any:
    """Return a block with the tool that it really calls: ``tool_call`` stands in for most."""
    if text_at(block, "name") != "tool_call" or not text_at(block, "input.name"):
        return block
    return {**block, "name": block["input"]["name"], "input": block["input"].get("arguments")}


def _tokens(documents: list[Any]) -> Usage:
    # With Google's API, its `output_tokens` leaves out the thinking.
    output = count(documents, "usage.total_tokens", less=["usage.input_tokens"])
    return Usage(
        count(documents, "usage.input_tokens", less=["usage.cache_read_input_tokens"]),
        output or count(documents, "usage.output_tokens"),
        count(documents, "usage.cache_read_input_tokens"),
    )
