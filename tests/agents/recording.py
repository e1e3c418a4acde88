"""What a real CLI printed and wrote, cut down to what presets read."""

import json
import re

from pytest_bakeoff.agents.usage import json_documents

# Each log, and what the lines to keep have in them.
_FILES = {
    "io/*.json*": "",
    "home/.codex/sessions/*/*/*/*.jsonl": (
        r'"(turn_context|token_count|function_call(_output)?|output_text|McpToolCall)"'
    ),
    "home/.claude/projects/*/*.jsonl": '"stop_reason"',
    "home/.gemini/tmp/*/chats/*.jsonl": '"type":"gemini"',
    "home/.local/share/opencode/log/opencode.log": "server unavailable",
    "home/chat.md": r"^(?!> /)",
    "home/.copilot/session-state/*/events.jsonl": (
        r'^\{"type":"(session.usage_record|assistant.message|tool.execution_complete)"'
    ),
    "home/.cline/data/logs/cline.log": r'provider error"|\[mcp\]',
}
_LONGEST_TEXT = 300
_MOST_LINES = 20
_BULK = {
    *("config", "tools", "slash_commands", "skills", "agents", "plugins", "traceback", "metadata"),
    *("uuid", "session_id", "sessionID", "timestamp", "user_id", "base_instructions"),
    *("rate_limits", "internal_chat_message_metadata_passthrough", "description", "cwd"),
    *("tool_use_result", "tool_result_meta", "resultDisplay", "snapshot", "time"),
    *("sections", "parameters", "stack", "requestBodyValues", "responseHeaders", "toolTelemetry"),
    *("parentId", "interactionId", "conversationId", "ts", "info", "hostname", "accounting"),
    *("aggregateErrors", "originatingMessageId"),
}
# The events that only show progress, or repeat others.
_PROGRESS = re.compile(
    r'^.{0,40}"type":"(message_(start|update)|(turn|agent)_(start|end)|tool_execution_\w+|hook_event'
    r'|session\.(background|skills|tools)\w+|(model|tool|user)\.\w+|assistant\.(?!message")\w+)".*\n',
    re.MULTILINE,
)


def record(assignment, finished):
    job_folder = assignment.home.parent
    files = {}
    for pattern, wanted in _FILES.items():
        for path in job_folder.glob(pattern):
            lines = [line for line in path.read_text().splitlines() if re.search(wanted, line)]
            # Claude Code names a folder after the checkout's path.
            name = re.sub(r"/projects/[^/]+", "/projects/repo", str(path.relative_to(job_folder)))
            if lines:
                files[name] = _trimmed("\n".join(lines), 2 * _MOST_LINES)
    recording = {
        "exit_code": finished.exit_code,
        "stdout": _trimmed(_PROGRESS.sub("", finished.stdout)),
        "files": files,
    }
    if about_servers := [line for line in finished.stderr.splitlines() if "MCP issues" in line]:
        recording["stderr"] = about_servers
    text = json.dumps(recording, indent=0).replace(re.sub(r"\W", "-", str(job_folder)), "")
    text = text.replace(str(job_folder), "/path")
    return re.sub(r"(?<![\w:/])/(?:[\w.@+-]+/)+", "/path/", text) + "\n"


def _trimmed(text, most_lines=_MOST_LINES):
    if not text.startswith("{"):
        return [line[:_LONGEST_TEXT] for line in text.splitlines()[-most_lines:]]
    return [json.dumps(_small(document)) for document in json_documents(text)]


def _small(value):
    if isinstance(value, dict):
        return {name: _small(member) for name, member in value.items() if name not in _BULK}
    if isinstance(value, list):
        return list(map(_small, value))
    return value[:_LONGEST_TEXT] if isinstance(value, str) else value
