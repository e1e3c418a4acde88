"""The preset for Claude Code."""

from __future__ import annotations

import os
from dataclasses import replace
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
    with_cost,
)
from pytest_bakeoff.agents.clouds import AZURE, BEDROCK, VERTEX
from pytest_bakeoff.agents.logs import read_logs
from pytest_bakeoff.agents.mcp_config import write_mcp_config
from pytest_bakeoff.agents.providers import PROVIDERS
from pytest_bakeoff.agents.steps import StepLog
from pytest_bakeoff.agents.usage import json_documents, text_at, total_at, values_at
from pytest_bakeoff.formats.trajectory import Step
from pytest_bakeoff.sandbox.base import Finished

_ANTHROPIC = PROVIDERS["anthropic"]
_SETTINGS_FILES = {"project": ".claude/settings.json", "local": ".claude/settings.local.json"}
_PROJECT_FOLDERS = ("skills", "agents", "commands")
# It formats its own errors as replies.
_NO_MODEL = ("", "<synthetic>")


class ClaudeCode(CliPreset):
    name = "claude-code"
    program = "claude"
    install = "npm install -g @anthropic-ai/claude-code"
    provider = _ANTHROPIC._replace(keys=(*_ANTHROPIC.keys, "CLAUDE_CODE_OAUTH_TOKEN"))
    login = Login(
        ".claude",
        ".credentials.json",
        hosts=["platform.claude.com"],
        moved_by="CLAUDE_CONFIG_DIR",
        entry="claudeAiOauth",
    )
    cloud_variables = {
        "CLAUDE_CODE_USE_BEDROCK": BEDROCK,
        "CLAUDE_CODE_USE_VERTEX": VERTEX,
        "CLAUDE_CODE_USE_FOUNDRY": AZURE,
    }
    takes_mcp = True
    idle_hosts = ("api.anthropic.com",)
    switches = {
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_MAX_RETRIES": "4",
        # Without this it refuses to bypass permissions as root.
        "IS_SANDBOX": "1",
        "CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD": "1",
    }

    def invoke(self, assignment: Assignment, account: Account) -> Launch:
        argv = [
            *("--permission-mode", "bypassPermissions", "--disallowedTools", "WebSearch,WebFetch"),
            *_project_options(assignment),
            *("--strict-mcp-config", "--output-format", "stream-json", "--verbose"),
            *option("--model", assignment.config.model),
            "--print",
        ]
        variables = {"CLAUDE_CODE_TMPDIR": str(assignment.home)}
        if url := account.base_url(versioned=False):
            variables["ANTHROPIC_BASE_URL"] = url
        return Launch(argv, assignment.prompt, variables)

    def read(self, assignment: Assignment, finished: Finished) -> Transcript:
        events = list(json_documents(finished.stdout))
        # It repeats a reply for each of its blocks.
        replies = {
            text_at(event, "message.id"): event["message"]
            for event in of_type(events, "assistant")
            if text_at(event, "message.model") not in _NO_MODEL
        }
        failed_servers = [
            text_at(server, "name")
            for server in values_at(of_type(events, "system"), "*.mcp_servers.*")
            if text_at(server, "status") in ("failed", "needs-auth")
        ]
        if results := of_type(events, "result"):
            result = results[-1]
            return Transcript(
                _totals(result),
                answered=bool(replies),
                error=text_at(result, "result") if result.get("is_error") else "",
                status=total_at([result], "api_error_status"),
                denied=list(map(str, values_at(result, "permission_denials.*.tool_name"))),
                failed_servers=failed_servers,
            )
        by_model: dict[str, list[Any]] = {}
        for reply in replies.values():
            by_model.setdefault(reply["model"], []).append(reply)
        retry = [event for event in events[-1:] if text_at(event, "subtype") == "api_retry"]
        return Transcript(
            _partial_usage(list(replies.values())),
            answered=bool(replies),
            error=text_at(retry, "0.error"),
            status=total_at(retry, "error_status"),
            partial=True,
            by_model={model: _partial_usage(calls) for model, calls in by_model.items()},
            failed_servers=failed_servers,
        )

    def steps(self, assignment: Assignment, finished: Finished) -> list[Step]:
        log, output_tokens = StepLog(), _logged_output_tokens(assignment.home)
        for event in of_type(json_documents(finished.stdout), "assistant", "user"):
            reply_id, model = text_at(event, "message.id"), text_at(event, "message.model")
            blocks = values_at(event, "message.content.*")
            if event["type"] == "user":
                log.blocks(of_type(blocks, "tool_result"))
            elif model not in _NO_MODEL:
                log.reply(reply_id, model)
                log.blocks(blocks)
                usage = _partial_usage([event["message"]])
                log.usage(replace(usage, output_tokens=output_tokens.get(reply_id)))
        return log.steps


def _project_options(assignment: Assignment) -> list[str]:
    """Return the options that load the agent's own settings and servers, not the repository's."""
    checkout, own = assignment.checkout, assignment.own_files
    options = ["--mcp-config", str(checkout / ".mcp.json")] if ".mcp.json" in own else []
    if assignment.mcp_servers:
        options += ["--mcp-config", write_mcp_config(assignment)]
    # The repository's settings can deny tools, run hooks and change the model.
    sources = [
        source
        for source, name in _SETTINGS_FILES.items()
        if name in own or not os.path.exists(checkout / name)
    ]
    options += ["--setting-sources", ",".join(["user", *sources])]
    if "project" in sources:
        return options
    # Leaving them out also drops the checkout's skills and CLAUDE.md, which this brings back.
    (assignment.home / ".claude").mkdir(exist_ok=True)
    for name in _PROJECT_FOLDERS:
        if os.path.isdir(folder := checkout / ".claude" / name):
            (assignment.home / ".claude" / name).symlink_to(folder)
    return [*options, "--add-dir", str(checkout)]


def _logged_output_tokens(home: Path) -> dict[str, int | None]:
    """Return each reply's output tokens, which it prints before they are counted."""
    logs = read_logs(home, ".claude/projects/*/*.jsonl")
    logs += read_logs(home, ".claude/projects/*/*/subagents/*.jsonl")
    return {
        text_at(reply, "id"): count([reply], "usage.output_tokens")
        for reply in values_at(logs, "*.*.message")
        if text_at(reply, "stop_reason")
    }


def _totals(result: Any) -> Usage:
    # Its plain `usage` leaves out other models, and is wrong after a stop at the budget.
    models = values_at(result, "modelUsage.*")
    tokens = Usage(
        count(models, "inputTokens"),
        count(models, "outputTokens"),
        count(models, "cacheReadInputTokens"),
        count(models, "cacheCreationInputTokens"),
    )
    usage = with_cost(tokens, total_at([result], "total_cost_usd"))
    guessed = usage.cost_usd and "unknown" in values_at(models, "*.costBasis")
    return replace(usage, cost_basis="estimate") if guessed else usage


def _partial_usage(replies: list[Any]) -> Usage:
    return Usage(
        count(replies, "usage.input_tokens"),
        count(replies, "usage.output_tokens"),
        count(replies, "usage.cache_read_input_tokens"),
        count(replies, "usage.cache_creation_input_tokens"),
    )
