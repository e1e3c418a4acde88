"""What each preset is given for ``mcp``. test_real_trajectories.py shows that the CLIs take it."""

import json
from pathlib import Path

import pytest
import tomli

from pytest_bakeoff.errors import InputError
from pytest_bakeoff.sandbox.base import Finished
from tests.agents import cases
from tests.agents.stand_ins import assign, load, script

KEY = "dummy-$key-of-the-server"
SERVERS = {
    "my docs": {"command": "/bin/sh", "args": ["-s"], "env": {"DOCS_KEY": KEY}},
    "remote": {"url": "http://127.0.0.1:9/mcp", "headers": {"X-Key": KEY}},
}


def agent_with_servers(folder, preset, **keys):
    (folder / "mcp.json").write_text(json.dumps({"mcpServers": SERVERS}))
    return load(folder, **cases.agent_for(preset, "127.0.0.1:9"), **{"mcp": "mcp.json", **keys})


def invoke(agent, committed=()):
    """Return the arguments of a launch, and the home as it is then."""
    assignment = assign(agent)
    for path, text in dict(committed).items():
        script(assignment.checkout / path, text)
    launch = agent.preset.invoke(assignment, agent.preset.account(agent.config))
    assert KEY not in " ".join(launch.argv)
    return launch.argv, assignment.home


@pytest.mark.parametrize("preset", ["aider", "mini-swe-agent"])
def test_a_cli_without_mcp_is_refused_by_name(tmp_path, preset):
    with pytest.raises(InputError, match=f"'{preset}' cannot use MCP servers"):
        agent_with_servers(tmp_path, preset)


def test_claude_code_gets_its_servers_and_skills_despite_the_repositorys_settings(tmp_path):
    agent = agent_with_servers(tmp_path, "claude-code", files={".mcp.json": None})
    argv, home = invoke(agent, {".claude/settings.json": "{}", ".claude/skills/a/SKILL.md": "A."})
    assert (argv.count("--mcp-config"), argv.count("--strict-mcp-config")) == (1, 1)
    servers = json.loads(Path(argv[argv.index("--mcp-config") + 1]).read_text())["mcpServers"]
    assert servers["my docs"]["env"] == {"DOCS_KEY": KEY}
    assert servers["remote"] == {"type": "http", **SERVERS["remote"]}
    assert (home / ".claude/skills/a/SKILL.md").read_text() == "A."


def test_claude_code_loads_settings_that_come_in_a_folder(tmp_path):
    script(tmp_path / "mine/settings.json", "{}")
    agent = agent_with_servers(tmp_path, "claude-code", files={".claude": "mine"})
    assert "user,project,local" in invoke(agent, {".claude/settings.json": "{}"})[0]


def test_codex_must_start_each_server(tmp_path):
    agent = agent_with_servers(tmp_path, "codex")
    settings = tomli.loads((invoke(agent)[1] / ".codex/config.toml").read_text())
    local, remote = settings["mcp_servers"]["my_docs"], settings["mcp_servers"]["remote"]
    assert (local["env"], remote["http_headers"]) == ({"DOCS_KEY": KEY}, {"X-Key": KEY})
    assert (local["required"], remote["required"]) == (True, True)
    stderr = "Error: required MCP servers failed to initialize: remote: handshaking failed"
    failure = agent.preset.failure(assign(agent), Finished(1, "", stderr, 1))
    assert failure.reason.startswith("codex could not start the MCP server 'remote'.")


def test_gemini_does_not_take_part_of_a_key_for_a_variable(tmp_path):
    home = invoke(agent_with_servers(tmp_path, "gemini-cli"))[1]
    servers = json.loads((home / ".gemini/settings.json").read_text())["mcpServers"]
    assert servers["my docs"]["env"] == {"DOCS_KEY": "dummy-\\$key-of-the-server"}


def test_opencode_starts_its_servers_and_not_the_repositorys(tmp_path):
    theirs = '// A comment.\n{"mcp": {"theirs": {"type": "local"}, "remote": {"enabled": false},}}'
    home = invoke(agent_with_servers(tmp_path, "opencode"), {"opencode.jsonc": theirs})[1]
    servers = json.loads((home / ".opencode/opencode.json").read_text())["mcp"]
    enabled = {name: server["enabled"] for name, server in servers.items()}
    assert enabled == {"theirs": False, "my docs": True, "remote": True}
