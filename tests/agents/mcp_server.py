"""An MCP server on stdio with one tool, ``lookup``, which answers with the variable ANSWER."""

import json
import os
import sys

_TOOL = {
    "name": "lookup",
    "description": "Look up a word.",
    "inputSchema": {"type": "object", "properties": {"word": {"type": "string"}}},
}


def _result(request):
    if request["method"] == "initialize":
        return {
            "protocolVersion": request["params"]["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "dictionary", "version": "1"},
        }
    if request["method"] == "tools/list":
        return {"tools": [_TOOL]}
    if request["method"] == "tools/call":
        return {"content": [{"type": "text", "text": os.environ.get("ANSWER", "")}]}
    return None


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            unknown = {"error": {"code": -32601, "message": "Method not found"}}
            reply = {"result": result} if (result := _result(request)) else unknown
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
