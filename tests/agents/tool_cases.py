"""A run in which the model uses an MCP server and a skill, whether it is real or replayed."""

import json
import shutil
from pathlib import Path

import pytest

from tests.agents.mock_api import CACHE_READ, INPUT, OUTPUT
from tests.repositories import FIX_COMMAND

PRESETS = ("claude-code", "codex", "gemini-cli", "aider", "opencode", "mini-swe-agent")
PRESETS += ("copilot", "qwen-code", "pi", "cline")
# What the server answers. It is a secret, since it comes from the server's `env`.
ANSWER = 'answer-"of"-the-server-42'

_WORD = {"word": "sum"}
SCRIPTS = {
    "claude-code": [
        ("mcp__my_docs__lookup", _WORD),
        ("Skill", {"skill": "sums"}),
        ("Bash", {"command": FIX_COMMAND}),
    ],
    "codex": [
        ("mcp__my_docs.lookup", _WORD),
        ("exec_command", {"cmd": "cat .agents/skills/sums/SKILL.md"}),
        ("exec_command", {"cmd": FIX_COMMAND}),
    ],
    "gemini-cli": [
        ("mcp_my_docs_lookup", _WORD),
        ("activate_skill", {"name": "adding"}),
        ("run_shell_command", {"command": FIX_COMMAND}),
    ],
    "opencode": [
        ("my_docs_lookup", _WORD),
        ("skill", {"name": "adding"}),
        ("bash", {"command": FIX_COMMAND, "description": "Fix it"}),
    ],
    "copilot": [
        ("my_docs-lookup", _WORD),
        ("skill", {"skill": "adding"}),
        ("bash", {"command": FIX_COMMAND, "description": "Fix it"}),
    ],
    "qwen-code": [
        ("tool_call", {"name": "mcp__my_docs__lookup", "arguments": _WORD}),
        ("skill", {"skill": "adding"}),
        ("run_shell_command", {"command": FIX_COMMAND}),
    ],
    "pi": [
        ("mcp__my_docs__lookup", _WORD),
        ("read", {"path": ".agents/skills/sums/SKILL.md"}),
        ("bash", {"command": FIX_COMMAND}),
    ],
    "cline": [
        ("my_docs__lookup", _WORD),
        ("skills", {"skill": "adding"}),
        ("run_commands", {"commands": FIX_COMMAND}),
    ],
}
_FAILED = {
    "claude-code": "claude could not use broken",
    "gemini-cli": "gemini could not use my docs or idle or broken",
    "opencode": "opencode could not use broken",
    "copilot": "copilot could not use broken",
    "qwen-code": "qwen could not use broken",
    "pi": "pi could not use broken",
    "cline": "cline could not use broken",
}


def tools_for(preset, folder):
    """Write two skills and some servers. Return the keys of agents.json that give them."""
    if preset not in SCRIPTS:
        return {}
    for skill, name in (("sums", "adding"), ("unused", "unused")):
        (folder / "skills" / skill).mkdir(parents=True)
        text = f"---\nname: {name}\ndescription: About {skill}.\n---\nCarry the one.\n"
        (folder / "skills" / skill / "SKILL.md").write_text(text)
    shutil.copy(Path(__file__).with_name("mcp_server.py"), folder)
    server = {"command": "python3", "args": ["mcp_server.py"], "env": {"ANSWER": ANSWER}}
    servers = {"my docs": server, "idle": server}
    if preset in _FAILED:
        servers["broken"] = {"command": "false"}
    (folder / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
    skills = ".claude/skills" if preset == "claude-code" else ".agents/skills"
    return {"mcp": str(folder / "mcp.json"), "files": {skills: str(folder / "skills")}}


def valid_atif(text):
    return pytest.importorskip("atif").Trajectory.model_validate_json(text)


def check_trajectory(preset, text, counts, flags):
    """Check a trajectory, and the counts and flags that come with it."""
    assert flags == ([f"mcp-failed: {_FAILED[preset]}"] if preset in _FAILED else [])
    trajectory = valid_atif(text)
    prompt, *replies = trajectory.steps
    assert (prompt.source, trajectory.agent.name, trajectory.notes) == ("user", preset, None)
    for reply in replies:
        cached = reply.metrics.cached_tokens
        assert (reply.source, reply.metrics.completion_tokens) == ("agent", OUTPUT)
        assert cached == (None if preset == "aider" else CACHE_READ)
        assert reply.metrics.prompt_tokens >= INPUT + (cached or 0)
    totals = trajectory.final_metrics
    assert totals.total_prompt_tokens == sum(reply.metrics.prompt_tokens for reply in replies)
    assert totals.total_completion_tokens == OUTPUT * len(replies)
    results = [reply.observation and reply.observation.results[0].content for reply in replies]
    if preset == "aider":
        assert (counts.steps, counts.tool_calls) == (2, 0)
        assert replies[1].message.startswith("calc.py\n```\ndef add(a, b):\n    return a + b\n")
        assert results[1] == "Applied edit to calc.py"
    elif preset == "mini-swe-agent":
        assert (counts.steps, counts.tool_calls) == (2, 2)
        assert "return a + b" in replies[0].tool_calls[0].arguments["command"]
        assert '"returncode": 0' in results[0]
    else:
        assert (counts.steps, counts.tool_calls) == (4, 3)
        unused = ["idle", "broken"] if preset in _FAILED else ["idle"]
        assert counts.mcp_calls == {"my docs": 1, **dict.fromkeys(unused, 0)}
        assert counts.skill_uses == {"adding": 1, "unused": 0}
        arguments = [reply.tool_calls[0].arguments for reply in replies[:-1]]
        assert arguments[0] == _WORD
        assert FIX_COMMAND in arguments[2].values()
        assert "[redacted]" in results[0]
        assert "the-server-42" not in text
        assert replies[-1].message == "Done."
