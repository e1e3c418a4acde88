"""The preset for mini-swe-agent."""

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
    write_file,
)
from pytest_bakeoff.agents.presets import litellm
from pytest_bakeoff.agents.steps import StepLog, text_of
from pytest_bakeoff.agents.usage import json_documents, text_at, total_at, values_at
from pytest_bakeoff.formats.trajectory import Step
from pytest_bakeoff.sandbox.base import Finished

_TRAJECTORY = "trajectory.json"
_CACHE_READ, _CACHE_WRITE = "prompt_tokens_details.cached_tokens", "cache_creation_input_tokens"


class MiniSweAgent(CliPreset):
    name = "mini-swe-agent"
    program = "mini"
    install = "uv tool install mini-swe-agent"
    cloud_prefixes = litellm.CLOUDS
    idle_hosts = litellm.IDLE_HOSTS
    switches = {
        **litellm.SWITCHES,
        "MSWEA_CONFIGURED": "true",
        # Otherwise it stops after the first paid call that it cannot price.
        "MSWEA_COST_TRACKING": "ignore_errors",
        "MSWEA_MODEL_RETRY_STOP_AFTER_ATTEMPT": "4",
    }
    # It has no --version, but its help shows the version.
    version_args = ("--help",)

    def invoke(self, assignment: Assignment, account: Account) -> Launch:
        # In a file, because the prompt may be too long for --task.
        escaped = re.sub(r'[^ -~]|["\\]', lambda c: f"\\U{ord(c[0]):08x}", assignment.prompt)
        task = write_file(assignment.home / "task.yaml", f'run:\n  task: "{escaped}"\n')
        argv = [
            *("--yolo", "--exit-immediately", "--cost-limit", "0"),
            *("--config", "mini.yaml", "--config", task),
            *("--output", str(assignment.prompt_file.with_name(_TRAJECTORY))),
            *option("--model", assignment.config.model),
        ]
        return Launch(argv, variables=litellm.variables(account))

    def read(self, assignment: Assignment, finished: Finished) -> Transcript:
        trajectory = _own_trajectory(assignment)
        calls = values_at(trajectory, "messages.*.extra.response.usage")
        error = text_at(trajectory, "messages.-1.extra.exception_str")
        return Transcript(
            with_cost(_tokens(calls), total_at([trajectory], "info.model_stats.instance_cost")),
            answered=bool(calls),
            error=error if finished.exit_code else "",
        )

    def steps(self, assignment: Assignment, finished: Finished) -> list[Step]:
        log = StepLog()
        for message in values_at(_own_trajectory(assignment), "messages.*"):
            # A reply that it could not use is kept only with its complaint about it.
            for reply in values_at(message, "extra.response.choices.0.message"):
                log.reply(model=text_at(message, "extra.response.model"))
                log.say(text_at(reply, "content"))
                log.think(text_at(reply, "reasoning_content"))
                for call in values_at(reply, "tool_calls.*"):
                    name = text_at(call, "function.name")
                    log.call(text_at(call, "id"), name, text_at(call, "function.arguments"))
                tokens = _tokens(values_at(message, "extra.response.usage"))
                log.usage(with_cost(tokens, total_at([message], "extra.cost")))
            role, content = text_at(message, "role"), text_of(values_at(message, "content"))
            if role == "tool":
                log.result(text_at(message, "tool_call_id"), content)
            elif role == "user":
                log.observe(content)
        return log.steps


def _own_trajectory(assignment: Assignment) -> Any:
    return next(json_documents(read_file(assignment.prompt_file.parent, _TRAJECTORY)), None)


def _tokens(calls: list[Any]) -> Usage:
    return Usage(
        count(calls, "prompt_tokens", less=[_CACHE_READ, _CACHE_WRITE]),
        count(calls, "completion_tokens"),
        count(calls, _CACHE_READ),
        count(calls, _CACHE_WRITE),
    )
