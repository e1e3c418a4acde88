"""Starts a local MCP server in the sandbox, to learn whether it answers."""

from __future__ import annotations

import json
from dataclasses import replace

from pytest_bakeoff import __version__
from pytest_bakeoff.agents.base import Launch
from pytest_bakeoff.agents.usage import json_documents
from pytest_bakeoff.agents.versions import run_query
from pytest_bakeoff.formats.mcp import McpServer
from pytest_bakeoff.sandbox.base import Access, Finished, Sandbox

# Agent CLIs give up on a server at about this time.
_TIMEOUT = 30
_INITIALIZE = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "pytest-bakeoff", "version": __version__},
    },
}
# The server's input stays open until it replies, since many stop as soon as that ends.
# It runs in an empty repository, which stands for the checkout.
_CLIENT = """
command -p mkfifo .input .output || exit
git init --quiet 2>/dev/null
"$@" <.input >.output &
exec 3>.input 4<.output
trap '' PIPE
printf '%s\\n' "$0" >&3 2>/dev/null
while read -r line <&4; do
    printf '%s\\n' "$line"
    case $line in *'"jsonrpc"'*) case $line in *'"result"'* | *'"error"'*) exit; esac; esac
done
wait $!
"""


def probe(server: McpServer, access: Access, sandbox: Sandbox) -> Finished:
    """Send the server its first request. It gets its own variables, and reaches no host."""
    argv = ["/bin/sh", "-c", _CLIENT, json.dumps(_INITIALIZE), server.command or "", *server.args]
    launch = Launch(argv, variables=server.env)
    return run_query(launch, replace(access, proxied=True), sandbox, _TIMEOUT)


def has_answered(finished: Finished) -> bool:
    return any(
        isinstance(reply, dict) and reply.get("id") == 1 and reply.keys() & {"result", "error"}
        for reply in json_documents(finished.stdout)
    )
