"""The preset for GitHub Copilot CLI."""

from __future__ import annotations

import json
from typing import Any

from pytest_bakeoff.agents.accounts import Account
from pytest_bakeoff.agents.base import Assignment, Launch, Usage
from pytest_bakeoff.agents.cli_preset import Transcript, count, of_type, option, write_file
from pytest_bakeoff.agents.logs import read_logs
from pytest_bakeoff.agents.presets.node_cli import NodeCli, server_entries, split_model
from pytest_bakeoff.agents.providers import PROVIDERS, Provider
from pytest_bakeoff.agents.steps import StepLog
from pytest_bakeoff.agents.tool_use import plain_name
from pytest_bakeoff.agents.usage import json_documents, text_at, total_at, values_at
from pytest_bakeoff.formats.agents import AgentConfig
from pytest_bakeoff.formats.trajectory import Step
from pytest_bakeoff.sandbox.base import Finished

# GH_TOKEN and GITHUB_TOKEN are not passed: they are usually good for far more than models.
_GITHUB = Provider("api.githubcopilot.com", ("COPILOT_GITHUB_TOKEN",), ("COPILOT_API_URL",))
# It asks there about the account and its own releases, and works without an answer.
_GITHUB_API = "api.github.com"
_WEB_TOOLS = "web_fetch,web_search,fetch_copilot_cli_documentation"


class Copilot(NodeCli):
    name = "copilot"
    program = "copilot"
    install = "npm install -g @github/copilot"
    provider = _GITHUB
    # Its other settings need a trusted folder. A custom agent does not, and can name a model.
    withheld = (".github/copilot/settings.json", ".github/agents", ".claude/agents")
    takes_mcp = True
    mcp_tool_prefix = "{server}-"
    idle_hosts = (_GITHUB_API,)
    switches = {"COPILOT_AUTO_UPDATE": "false"}

    def check(self, config: AgentConfig) -> str | None:
        asks_github = any(host.startswith(_GITHUB_API) for host in config.network or ())
        if config.mcp and self.provider_of(config) == _GITHUB and not asks_github:
            return (
                f"with a subscription, Copilot starts no MCP server unless it can read your policy "
                f"from {_GITHUB_API}, where it could also read the fix. Write 'model' as "
                "PROVIDER/MODEL, or accept that and list both of GitHub's hosts in 'network'."
            )
        return super().check(config)

    def invoke(self, assignment: Assignment, account: Account) -> Launch:
        argv = [
            *("--yolo", "--no-ask-user", "--output-format", "json"),
            *("--disable-builtin-mcps", f"--excluded-tools={_WEB_TOOLS}"),
            *("--no-remote-export", "--disable-client-telemetry"),
            f"--secret-env-vars={_GITHUB.keys[0]}",
            *option("--model", split_model(assignment.config)[1]),
        ]
        servers = json.dumps({"mcpServers": server_entries(assignment)})
        write_file(assignment.home / ".copilot/mcp-config.json", servers)
        return Launch(argv, assignment.prompt, _provider_variables(account))

    def read(self, assignment: Assignment, finished: Finished) -> Transcript:
        events = list(json_documents(finished.stdout))
        calls = values_at(of_type(_log(assignment), "session.usage_record"), "*.data.usage")
        by_model: dict[str, list[Any]] = {}
        for call in calls:
            by_model.setdefault(text_at(call, "model"), []).append(call)
        # A subagent's error has an id, and need not end the run.
        errors = [event for event in of_type(events, "session.error") if "agentId" not in event]
        error = values_at(errors, "-1.data") if finished.exit_code else []
        servers = values_at(of_type(events, "session.mcp_servers_loaded"), "-1.data.servers.*")
        started = {
            text_at(each, "name") for each in servers if text_at(each, "status") == "connected"
        }
        wanted = [server.name for server in assignment.mcp_servers] if servers else []
        return Transcript(
            _tokens(calls),
            answered=bool(of_type(events, "assistant.message")),
            # Only its type may tell a full context from another error.
            error=f"{text_at(error, '0.errorType')} {text_at(error, '0.message')}".strip(),
            status=total_at(error, "statusCode"),
            by_model={model: _tokens(share) for model, share in by_model.items()},
            failed_servers=[name for name in wanted if plain_name(name) not in started],
        )

    def steps(self, assignment: Assignment, finished: Finished) -> list[Step]:
        log, events = StepLog(), _log(assignment)
        calls = values_at(of_type(events, "session.usage_record"), "*.data.usage")
        by_id = {text_at(call, "apiCallId"): call for call in calls}
        for event in of_type(events, "assistant.message", "tool.execution_complete"):
            data = event["data"]
            if event["type"] == "tool.execution_complete":
                content = text_at(data, "result.content") or text_at(data, "error.message")
                log.result(data["toolCallId"], content, is_error=not data["success"])
                continue
            call_id = text_at(data, "apiCallId")
            log.reply(call_id, text_at(data, "model"))
            log.think(text_at(data, "reasoningText"))
            log.say(text_at(data, "content"))
            for request in values_at(data, "toolRequests.*"):
                log.call(request["toolCallId"], request["name"], request.get("arguments"))
            log.usage(_tokens([by_id.get(call_id)]))
        return log.steps


class CopilotAlias(Copilot):
    """The same preset under the product's full name."""

    name = "copilot-cli"


def _provider_variables(account: Account) -> dict[str, str]:
    """Return the variables that point it at GitHub's models, or at another provider's."""
    url = account.base_url(versioned=False)
    if account.provider == _GITHUB:
        return {"COPILOT_API_URL": url or f"https://{_GITHUB.host}"}
    variables = {"COPILOT_OFFLINE": "true", "COPILOT_PROVIDER_API_KEY": account.key}
    if account.provider == PROVIDERS["anthropic"]:
        variables["COPILOT_PROVIDER_TYPE"] = "anthropic"
        variables["COPILOT_PROVIDER_BASE_URL"] = url or f"https://{account.provider.host}"
        variables["COPILOT_PROVIDER_BEARER_TOKEN"] = account.variables.get("ANTHROPIC_AUTH_TOKEN")
    else:
        variables["COPILOT_PROVIDER_BASE_URL"] = account.chat_url
        variables["COPILOT_PROVIDER_WIRE_API"] = "responses" if account.is_openai else "completions"
    return {name: value for name, value in variables.items() if value}


def _log(assignment: Assignment) -> list[Any]:
    """Return the events of its session's log. Those that it prints have no tokens."""
    logs = read_logs(assignment.home, ".copilot/session-state/*/events.jsonl")
    return [event for log in logs for event in log]


def _tokens(calls: list[Any]) -> Usage:
    return Usage(
        count(calls, "inputTokens", less=["cacheReadTokens", "cacheWriteTokens"]),
        count(calls, "outputTokens"),
        count(calls, "cacheReadTokens"),
        count(calls, "cacheWriteTokens"),
    )
