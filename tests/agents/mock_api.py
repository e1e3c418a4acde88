"""A scripted model behind the APIs of Anthropic, OpenAI and Google, on loopback.

It fixes the calculator through the CLI's shell tool, and then says that it is done. Each call
uses the same tokens, reported in that API's own convention.
"""

import base64
import json
import struct
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

from tests.repositories import FIXED
from tests.trials import write

KEY = "dummy-key-for-the-mock"
# For each call. The output includes the reasoning.
INPUT, OUTPUT, REASONING, CACHE_READ, CACHE_WRITE = 1000, 50, 20, 300, 70

_FIX = write("calc.py", FIXED.rstrip("\n"))
_SUBMIT = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"
_NUMBERS = count(1)
_SHELLS = ("bash", "run_shell_command", "run_commands")
_ERRORS = {
    401: ("authentication_error", "UNAUTHENTICATED", "The credentials were not accepted."),
    400: ("invalid_request_error", "INVALID_ARGUMENT", "Bad request."),
    429: ("rate_limit_error", "RESOURCE_EXHAUSTED", "Slow down."),
}


class MockApi(ThreadingHTTPServer):
    """With ``status``, every call after the first ``good_calls`` fails, with ``error`` merged in.

    ``script`` takes a request and returns the tool to call and its arguments, or else a
    text: the model is then done, or with "" Google's sends only thoughts.
    """

    def __init__(self, status=None, good_calls=0, error=None, script=None, headers=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.status, self.good_calls = status, good_calls
        self.error, self.script = error or {}, script
        self.headers = {"Retry-After": "1", **(headers or {})}
        self.address = f"127.0.0.1:{self.server_port}"
        self.requests = []
        self.answered = 0

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server, path = self.server, self.path.partition("?")[0]
        apis = {"/v1/messages": _anthropic, "/v1/responses": _openai}
        api = _google if "generatecontent" in path.lower() else apis.get(path)
        # Bedrock and Vertex AI serve Anthropic's API, with the model in the path.
        if path.startswith("/model/") or path.lower().endswith("rawpredict"):
            api = _anthropic
            request.setdefault("model", "claude-sonnet-4-5")
            request.setdefault("stream", path.endswith("-stream"))
        if api is None:
            return self.send_error(404)
        server.requests.append(request)
        status = server.status if server.answered >= server.good_calls else None
        if status := status if KEY in str(self.headers) else 401:
            kind, name, message = _ERRORS[status]
            error = {"type": kind, "message": message}
            error |= {"code": status, "status": name} if api is _google else {}
            error |= server.error
            return self._send(status, "application/json", json.dumps({"error": error}))
        server.answered += 1
        step = server.script(request) if server.script else None
        reply = api(request, server.answered == 1, step)
        if path.endswith("/invoke-with-response-stream"):
            return self._send(200, "application/vnd.amazon.eventstream", _aws_events(reply))
        if isinstance(reply, dict):
            return self._send(200, "application/json", json.dumps(reply))
        names = [f"event: {event['type']}\n" if "type" in event else "" for event in reply]
        events = (f"{n}data: {json.dumps(e)}\n\n" for n, e in zip(names, reply, strict=True))
        return self._send(200, "text/event-stream", "".join(events))

    def _send(self, status, kind, body):
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        for name, value in self.server.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def _aws_events(events):
    fields = {b":event-type": b"chunk", b":message-type": b"event"}
    headers = b"".join(
        bytes([len(name)]) + name + struct.pack(">BH", 7, len(value)) + value
        for name, value in fields.items()
    )
    stream = b""
    for event in events:
        body = b'{"bytes": "%s"}' % base64.b64encode(json.dumps(event).encode())
        frame = struct.pack(">II", 16 + len(headers) + len(body), len(headers))
        frame += struct.pack(">I", zlib.crc32(frame)) + headers + body
        stream += frame + struct.pack(">I", zlib.crc32(frame))
    return stream


def _anthropic(request, first, step):
    tools = [tool["name"] for tool in request.get("tools", [])]
    if isinstance(step, tuple):
        call_id = f"toolu_{len(request['messages'])}"
        block = {"type": "tool_use", "id": call_id, "name": step[0], "input": step[1]}
    elif not tools:
        block = {"type": "text", "text": f"calc.py\n```\n{FIXED}```\n"}
    elif first or tools == ["bash"]:
        shell = next(name for name in tools if name.lower() in _SHELLS)
        arguments = {"command": _FIX if first else _SUBMIT, "description": "Fix it"}
        arguments = {"commands": [_FIX]} if shell == "run_commands" else arguments
        block = {"type": "tool_use", "id": f"toolu_{first}", "name": shell, "input": arguments}
    else:
        block = {"type": "text", "text": "Done."}
    usage = {"input_tokens": INPUT, "output_tokens": OUTPUT}
    if "cache_control" in json.dumps(request):
        usage |= {"cache_read_input_tokens": CACHE_READ, "cache_creation_input_tokens": CACHE_WRITE}
    stop = {"stop_reason": "tool_use" if "input" in block else "end_turn", "stop_sequence": None}
    message = {"id": f"msg_{len(request['messages'])}", "type": "message", "role": "assistant"}
    message["model"] = request["model"]
    if not request.get("stream"):
        return {**message, **stop, "content": [block], "usage": usage}
    if "input" in block:
        empty = {**block, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    else:
        empty, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
    message |= {"content": [], "usage": {**usage, "output_tokens": 1}}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": empty},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": OUTPUT}},
        {"type": "message_stop"},
    ]


def _openai(request, first, step):
    if isinstance(step, tuple):
        namespace, _, name = step[0].rpartition(".")
        item = {"type": "function_call", "call_id": f"call_{len(request['input'])}", "name": name}
        item |= {"arguments": json.dumps(step[1]), "namespace": namespace or None}
    elif first:
        item = {"type": "function_call", "call_id": "call_1", "name": "exec_command"}
        item["arguments"] = json.dumps({"cmd": _FIX})
    else:
        item = {"type": "message", "role": "assistant"}
        item["content"] = [{"type": "output_text", "text": "Done."}]
    usage = {
        "input_tokens": INPUT + CACHE_READ,
        "input_tokens_details": {"cached_tokens": CACHE_READ},
        "output_tokens": OUTPUT,
        "output_tokens_details": {"reasoning_tokens": REASONING},
        "total_tokens": INPUT + CACHE_READ + OUTPUT,
    }
    number = next(_NUMBERS)
    item |= {"id": f"item_{number}", "status": "completed"}
    response = {"id": f"resp_{number}", "created_at": 0, "model": request["model"]}
    place = {"item_id": item["id"], "output_index": 0, "content_index": 0}
    if "arguments" in item:
        empty = {**item, "arguments": ""}
        delta = {"type": "response.function_call_arguments.delta", "delta": item["arguments"]}
    else:
        empty = {**item, "content": []}
        delta = {"type": "response.output_text.delta", "delta": "Done."}
    whole = {**response, "status": "completed", "output": [item], "usage": usage}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.added", "output_index": 0, "item": empty},
        {**delta, **place},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": whole},
    ]


def _google(request, first, step):
    call = {"functionCall": {"name": "run_shell_command", "args": {"command": _FIX}}}
    if isinstance(step, tuple):
        call = {"functionCall": {"name": step[0], "args": step[1]}}
    is_call = first or isinstance(step, tuple)
    content = {"role": "model", "parts": [call if is_call else {"text": "Done."}]}
    usage = {
        "promptTokenCount": INPUT + CACHE_READ,
        "cachedContentTokenCount": CACHE_READ,
        "candidatesTokenCount": OUTPUT - REASONING,
        "thoughtsTokenCount": REASONING,
        "totalTokenCount": INPUT + CACHE_READ + OUTPUT,
    }
    if step == "" and not first:
        content["parts"] = [{"text": "Thinking.", "thought": True}]
    return [{"candidates": [{"content": content, "finishReason": "STOP"}], "usageMetadata": usage}]
