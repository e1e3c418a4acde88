"""The scripted model of mock_api.py, also behind OpenAI's chat API and GitHub Copilot's."""

import json

from tests.agents.mock_api import CACHE_READ, INPUT, KEY, OUTPUT, REASONING, MockApi

MODEL = "gpt-5.5"
_OPENING = ({"role": "assistant", "reasoning_content": "Hm."}, {"content": "Right. "})
_CATALOGUE = {
    "data": [
        {
            "id": MODEL,
            "name": MODEL,
            "model_picker_enabled": True,
            "supported_endpoints": ["/chat/completions"],
            "capabilities": {
                "family": MODEL,
                "type": "chat",
                "supports": {"tool_calls": True, "streaming": True},
                "limits": {"max_prompt_tokens": 200_000, "max_context_window_tokens": 256_000},
            },
        }
    ]
}


class ChatApi(MockApi):
    """``script`` takes a request, and returns the tool to call and its arguments, or a text."""

    def __init__(self, script):
        super().__init__(script=script)
        self.RequestHandlerClass = type("Handler", (_Chat, self.RequestHandlerClass), {})


class _Chat:
    def do_GET(self):
        if not self.path.startswith("/models"):
            return self.send_error(503)
        return self._send(200, "application/json", json.dumps(_CATALOGUE))

    def do_POST(self):
        if not self.path.endswith("/chat/completions"):
            return super().do_POST()
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if KEY not in str(self.headers):
            return self.send_error(401)
        self.server.requests.append(request)
        chunks = _chunks(request, self.server.script(request))
        stream = "".join(f"data: {chunk}\n\n" for chunk in (*map(json.dumps, chunks), "[DONE]"))
        return self._send(200, "text/event-stream", stream)


def _chunks(request, step):
    number = len(request["messages"])
    if isinstance(step, tuple):
        function = {"name": step[0], "arguments": json.dumps(step[1])}
        call = {"index": 0, "id": f"call_{number}", "type": "function", "function": function}
        delta, reason = {"tool_calls": [call]}, "tool_calls"
    else:
        delta, reason = {"content": step}, "stop"
    usage = {
        "prompt_tokens": INPUT + CACHE_READ,
        "prompt_tokens_details": {"cached_tokens": CACHE_READ},
        "completion_tokens": OUTPUT,
        "completion_tokens_details": {"reasoning_tokens": REASONING},
        "total_tokens": INPUT + CACHE_READ + OUTPUT,
    }
    chunk = {"id": f"chat_{number}", "object": "chat.completion.chunk", "model": request["model"]}
    return [
        *({**chunk, "choices": [{"index": 0, "delta": each}]} for each in (*_OPENING, delta)),
        {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage},
    ]
