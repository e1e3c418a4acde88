"""Checks that an agent's ``files`` and MCP servers do not show it the answers."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from pytest_bakeoff.agents.agent import Agent
from pytest_bakeoff.preparation.access_policy import AccessPolicy
from pytest_bakeoff.sandbox.system import SYSTEM_FOLDERS


def refuse_exposure(agent: Agent, policy: AccessPolicy) -> None:
    """Raise InputError if the agent would be given something that the policy hides."""
    for source, folder in agent.files.found_in_folders:
        if shown := policy.reveals(source):
            raise agent.place.error(
                f"agent {agent.name!r}: 'files' names {folder}, which holds {shown} "
                f"({source.relative_to(folder)}). Name a narrower folder."
            )
    for setup in agent.mcp:
        for path in (*setup.named_paths, *setup.named_folders):
            is_home = path == Path.home().resolve() and path in setup.paths
            if shown := "your home folder" if is_home else policy.reveals(path):
                raise setup.place.error(
                    f"the MCP server {setup.server.name!r} names {path}, which would show {shown} "
                    'to the agent. Write "." for the checkout, and keep the server elsewhere.'
                )


def server_warnings(agent: Agent) -> Iterator[str]:
    """Yield what to know about its MCP servers. The words are the same for all who share one."""
    readable = [*agent.wanted_paths, *SYSTEM_FOLDERS] if agent.mcp else []
    for setup in agent.mcp:
        server = f"the MCP server {setup.server.name!r}"
        if setup.host:
            yield (
                f"{server} at {setup.host} runs outside the sandbox. If it can read the web or "
                "your repository, agents can get the fix from it."
            )
        for folder in setup.named_folders:
            if not any(map(folder.is_relative_to, readable)):
                yield f"{server} names {folder}, which the sandbox hides. Add it to 'read'."
