"""MCP servers in the ``mcpServers`` form that most agents read."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from pytest_bakeoff.agents.base import Assignment
from pytest_bakeoff.agents.cli_preset import write_file
from pytest_bakeoff.formats.mcp import McpServer


def mcp_entries(servers: Iterable[McpServer]) -> dict[str, dict[str, Any]]:
    """Return the value of ``mcpServers``."""
    return {server.name: {"type": server.transport, **_address(server)} for server in servers}


def write_mcp_config(assignment: Assignment) -> str:
    """Write the assignment's servers into the agent's home, and return the file's path."""
    document = {"mcpServers": mcp_entries(assignment.mcp_servers)}
    return write_file(assignment.home / "mcp.json", json.dumps(document))


def _address(server: McpServer) -> dict[str, Any]:
    if server.transport == "stdio":
        return {"command": server.command, "args": list(server.args), "env": dict(server.env)}
    return {"url": server.url, "headers": dict(server.headers)}
