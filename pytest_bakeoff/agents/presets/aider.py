"""The preset for aider."""

from __future__ import annotations

import re
from typing import Any

from pytest_bakeoff.agents.accounts import Account
from pytest_bakeoff.agents.base import Assignment, Launch, Usage
from pytest_bakeoff.agents.cli_preset import (
    CliPreset,
    Transcript,
    count,
    option,
    read_file,
    with_cost,
)
from pytest_bakeoff.agents.presets import litellm
from pytest_bakeoff.agents.steps import StepLog
from pytest_bakeoff.agents.usage import json_documents, text_at, total_at
from pytest_bakeoff.formats.trajectory import Step
from pytest_bakeoff.sandbox.base import Finished

_LOG = "aider-analytics.jsonl"
_CHAT = "chat.md"
_FLAGS = (
    *("--yes-always", "--no-pretty", "--no-fancy-input", "--no-analytics", "--no-check-update"),
    *("--no-show-release-notes", "--no-show-model-warnings", "--no-gitignore"),
    *("--no-auto-commits", "--no-dirty-commits", "--no-detect-urls", "--disable-playwright"),
    # When it streams, it only guesses at the tokens.
    "--no-stream",
)
# aider wraps an error over several lines. A failed download of its price list may follow.
_ERROR = re.compile(r"^litellm\.\w+:.*(?:\n(?!litellm\.|HTTPSConnectionPool).+){0,5}", re.MULTILINE)
_AFTER_A_REPLY = re.compile(r"^Tokens: .* sent", re.MULTILINE)
# In its chat history, aider's lines and the user's have a prefix and end in two spaces.
_CHAT_TOKENS = re.compile(r"^> Tokens: .* sent.*\n(?:Cost: .*\n)?", re.MULTILINE)
_CHAT_BEFORE_A_REPLY = re.compile(r"(?s:.*)^(?:>|####) .* $", re.MULTILINE)


class Aider(CliPreset):
    name = "aider"
    program = "aider"
    install = "uv tool install --python 3.12 aider-chat"
    error_evidence = "wording"
    litter = (".aider.tags.cache.v*/",)
    cloud_prefixes = litellm.CLOUDS
    idle_hosts = (*litellm.IDLE_HOSTS, "raw.githubusercontent.com")
    switches = litellm.SWITCHES

    def invoke(self, assignment: Assignment, account: Account) -> Launch:
        argv = [
            *_FLAGS,
            *option("--model", assignment.config.model),
            *("--message-file", str(assignment.prompt_file)),
            *("--analytics-log", str(assignment.prompt_file.with_name(_LOG))),
            *("--chat-history-file", str(assignment.home / _CHAT)),
            *("--input-history-file", str(assignment.home / "input.txt")),
        ]
        variables = litellm.variables(account)
        if not any(word.startswith("--env-file") for word in assignment.config.args):
            # Otherwise a .env in the repository overrides the user's key and server.
            variables["PYTHON_DOTENV_DISABLED"] = "1"
        return Launch(argv, variables=variables)

    def read(self, assignment: Assignment, finished: Finished) -> Transcript:
        calls = _calls(assignment)
        # It exits 0 whatever happens. An error that a reply follows was retried, or only quoted.
        *replies, ending = _AFTER_A_REPLY.split(finished.stdout)
        errors = _ERROR.findall(ending)
        return Transcript(
            _usage(calls),
            answered=bool(calls or replies),
            error=" ".join(errors[-1].split()) if errors else "",
        )

    def steps(self, assignment: Assignment, finished: Finished) -> list[Step]:
        log, calls = StepLog(), _calls(assignment)
        *turns, ending = _CHAT_TOKENS.split(read_file(assignment.home, _CHAT))
        for number, turn in enumerate(turns):
            before = _CHAT_BEFORE_A_REPLY.match(turn)
            start = before.end() if before else 0
            log.observe(_unquoted(turn[:start]))
            log.reply()
            log.say(turn[start:].strip())
            log.usage(_usage(calls[number : number + 1]))
        log.observe(_unquoted(ending))
        return log.steps


def _calls(assignment: Assignment) -> list[Any]:
    log = json_documents(read_file(assignment.prompt_file.parent, _LOG))
    return [event for event in log if text_at(event, "event") == "message_send"]


def _usage(calls: list[Any]) -> Usage:
    tokens = Usage(
        count(calls, "properties.prompt_tokens"), count(calls, "properties.completion_tokens")
    )
    return with_cost(tokens, total_at(calls, "properties.cost"))


def _unquoted(chat: str) -> str:
    return "\n".join(line.removeprefix("> ").rstrip() for line in chat.splitlines()).strip()
