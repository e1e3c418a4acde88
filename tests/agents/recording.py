"""What a real CLI printed and wrote, cut down to what presets read."""

import json
import re

from pytest_bakeoff.agents.usage import json_documents

_FILES = ("io/*.json*", "home/.codex/sessions/*/*/*/*.jsonl")
_LONGEST_TEXT = 300
_BULK = {
    *("config", "tools", "slash_commands", "skills", "agents", "plugins", "traceback", "metadata"),
    *("uuid", "session_id", "sessionID", "timestamp", "user_id", "base_instructions", "state"),
}
_CODEX_RECORDS = re.compile(r'"(turn_context|token_count)"')


def record(assignment, finished):
    job_folder = assignment.home.parent
    files = {}
    for path in (path for pattern in _FILES for path in job_folder.glob(pattern)):
        text = path.read_text()
        if ".codex" in path.parts:
            text = "\n".join(filter(_CODEX_RECORDS.search, text.splitlines()))
        files[str(path.relative_to(job_folder))] = _trimmed(text)
    recording = {
        "exit_code": finished.exit_code,
        "stdout": _trimmed(finished.stdout),
        "files": files,
    }
    return re.sub(r"(?<![\w:/])/(?:[\w.@+-]+/)+", "/path/", json.dumps(recording, indent=0)) + "\n"


def _trimmed(text):
    if not text.startswith("{"):
        return [line[:_LONGEST_TEXT] for line in text.splitlines()[-20:]]
    return [json.dumps(_small(document)) for document in json_documents(text)]


def _small(value):
    if isinstance(value, dict):
        return {name: _small(member) for name, member in value.items() if name not in _BULK}
    if isinstance(value, list):
        return list(map(_small, value))
    return value[:_LONGEST_TEXT] if isinstance(value, str) else value
