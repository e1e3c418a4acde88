"""The base class for CLIs that come from npm and work with several providers."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from pytest_bakeoff.agents.base import Assignment, Launch
from pytest_bakeoff.agents.cli_preset import CliPreset
from pytest_bakeoff.agents.mcp_config import mcp_entries
from pytest_bakeoff.agents.providers import PROVIDERS, Provider
from pytest_bakeoff.agents.tool_use import plain_name
from pytest_bakeoff.agents.versions import look_up_version
from pytest_bakeoff.formats.agents import AgentConfig


class NodeCli(CliPreset):
    """A CLI whose model is PROVIDER/MODEL, or a bare name if it has a ``provider`` of its own."""

    # The first release of Node.js that runs it.
    oldest_node: tuple[int, ...] = ()

    def provider_of(self, config: AgentConfig) -> Provider | None:
        prefix, _ = split_model(config)
        return self._provider_named(prefix) if prefix else self.provider

    def check(self, config: AgentConfig) -> str | None:
        prefix, _ = split_model(config)
        if self.provider and not self.provider_of(config):
            return (
                f"{self.name!r} knows no provider {prefix!r}. Write 'model' as PROVIDER/MODEL, "
                f"with one of: {', '.join(PROVIDERS)}. For another server, write openai/MODEL and "
                "set OPENAI_BASE_URL."
            )
        if not (self.provider or prefix):
            return f"{self.name!r} needs a 'model' written PROVIDER/MODEL, such as openai/gpt-5.5."
        return super().check(config)

    def problem(self, config: AgentConfig, folder: Path) -> str | None:
        problem = self._old_node(config, folder) or super().problem(config, folder)
        account = self.account(config)
        if problem and problem == account.problem and account.provider == self.provider:
            return f"{problem} For another provider, write 'model' as PROVIDER/MODEL."
        return problem

    def _old_node(self, config: AgentConfig, folder: Path) -> str | None:
        command = self._command(config, folder)
        if not (self.oldest_node and command and Path(command[0]).name == "node"):
            return None
        version = look_up_version(Launch([command[0], "--version"]), self.paths(config, folder))
        if not version or tuple(map(int, re.findall(r"\d+", version))) >= self.oldest_node:
            return None
        # Under an old Node.js, npm picks an old release without a word.
        return (
            f"{self.program} needs Node.js {'.'.join(map(str, self.oldest_node))} or later, and "
            f"{command[0]} is {version}. Put a newer one on PATH, and run `{self.install}` again."
        )


def split_model(config: AgentConfig) -> tuple[str, str]:
    """Return the provider's name in the agent's model, or "", and the model's own name."""
    prefix, slash, name = (config.model or "").partition("/")
    return (prefix, name) if slash else ("", prefix)


def server_entries(assignment: Assignment) -> dict[str, dict[str, Any]]:
    """Return the value of ``mcpServers``, with each server under its ``plain_name``."""
    return {plain_name(name): entry for name, entry in mcp_entries(assignment.mcp_servers).items()}
