"""An MCP server on stdio with one tool, ``lookup``, which answers with the variable ANSWER."""

import json
import os
import sys

_TOOL = {
    "name": "lookup",
    "description": "Look up a word.",
    "inputSchema": {"type": "object", "properties": {"word": {"type": "string"}}},
}


def _result(request, answer):
    if request["method"] == "initialize":
        return {
            "protocolVersion": request["params"]["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "dictionary", "version": "1"},
        }
    if request["method"] == "tools/list":
        return {"tools": [_TOOL]}
    if request["method"] == "tools/call":
        return {"content": [{"type": "text", "text": answer}]}
    return None


def reply_to(request, answer):
    """Return the reply to a request, or None for a notification."""
    if "id" not in request:
        return None
    unknown = {"error": {"code": -32601, "message": "Method not found"}}
    reply = {"result": result} if (result := _result(request, answer)) else unknown
    return {"jsonrpc": "2.0", "id": request["id"], **reply}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if reply := reply_to(request, os.environ.get("ANSWER", "")):
            print(json.dumps(reply), flush=True)
