import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from pytest_bakeoff.cli import main
from tests.agents.stand_ins import script
from tests.sandbox.servers import Server

VERSION = '#!/bin/sh\n[ "$1" = --version ] && echo 1.2.3\n'


@pytest.fixture(autouse=True)
def programs(tmp_path, home, monkeypatch):
    """The only folder on PATH, so that no real agent is found."""
    folder = tmp_path / "programs"
    folder.mkdir()
    for name in filter(shutil.which, ("git", "bwrap")):
        (folder / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.chdir(tmp_path)
    return folder


def test_init_writes_agents_that_the_doctor_accepts(programs, tmp_path, monkeypatch, capsys):
    for name in ("gemini", "opencode", "rg"):
        script(programs / name, VERSION)
    monkeypatch.setenv("GEMINI_API_KEY", "dummy-gemini-key")
    assert main(["init"]) == 0
    written = json.loads((tmp_path / "agents.json").read_text())
    assert [agent["preset"] for agent in written] == ["gold", "noop", "gemini-cli", "opencode"]
    assert written[-1]["model"].startswith("google/")
    assert main(["doctor"]) == 0
    printed = capsys.readouterr()
    assert printed.out.count("version 1.2.3 starts, with a key") == 2
    assert "dummy-gemini-key" not in printed.out + printed.err


def test_init_replaces_a_file_only_when_forced(tmp_path, capsys):
    (tmp_path / "mine.json").write_text("mine")
    assert main(["init", "-o", "mine.json"]) == 2
    assert (tmp_path / "mine.json").read_text() == "mine"
    assert main(["init", "-o", "mine.json", "--force"]) == 0
    assert len(json.loads((tmp_path / "mine.json").read_text())) == 2
    assert "None of claude, codex" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("agent", "remedy"),
    [
        ({"preset": "claude-code"}, "npm install -g @anthropic-ai/claude-code"),
        ({"preset": "codex"}, "Set OPENAI_API_KEY"),
        ({"preset": "codex", "env": {"OPENAI_API_KEY": "dummy"}}, "(broken)"),
        ({"command": "absent {prompt}"}, "absent is not found"),
        ({"command": "codex", "env": ["UNSET_KEY"]}, "UNSET_KEY, which is not set"),
    ],
)
def test_the_doctor_fails_with_a_remedy(programs, tmp_path, capsys, agent, remedy):
    script(programs / "codex", "#!/bin/sh\necho broken >&2; exit 1\n")
    (tmp_path / "other.json").write_text(json.dumps([{"name": "agent", **agent}]))
    assert main(["doctor", "--agents", "other.json"]) == 1
    (failed,) = [line for line in capsys.readouterr().out.splitlines() if line.startswith("FAIL")]
    assert remedy in failed


def test_the_doctor_does_not_run_a_command(programs, tmp_path):
    script(programs / "costly", f"#!/bin/sh\n: > {tmp_path}/spent\n")
    (tmp_path / "agents.json").write_text('[{"name": "agent", "command": "costly"}]')
    assert main(["doctor", "--sandbox", "none"]) == 0
    assert not (tmp_path / "spent").exists()


def test_the_doctor_notices_that_git_is_missing(programs):
    os.remove(programs / "git")
    done = subprocess.run(
        [sys.executable, "-m", "pytest_bakeoff", "doctor"], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (1, "")
    assert done.stdout.startswith("FAIL  git")


def test_the_doctor_notices_that_opencode_lacks_ripgrep(programs, tmp_path, monkeypatch, capsys):
    script(programs / "opencode", VERSION)
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    agent = {"name": "agent", "preset": "opencode", "model": "openai/m"}
    (tmp_path / "agents.json").write_text(json.dumps([agent]))
    assert main(["doctor"]) == 1
    assert "needs rg, which is not on PATH. Install ripgrep." in capsys.readouterr().out


def test_the_doctor_checks_a_matrix_and_starts_its_program_once(
    programs, tmp_path, monkeypatch, capsys
):
    script(programs / "gemini", f"#!/bin/sh\necho >> {tmp_path}/starts; echo 1.2.3\n")
    monkeypatch.setenv("GEMINI_API_KEY", "dummy-gemini-key")
    matrix = {"model": ["a", "b"], "team": {"old": {}, "new": {"env": ["UNSET_TEAM"]}}}
    entry = {"name": "gem", "preset": "gemini-cli", "matrix": matrix}
    (tmp_path / "agents.json").write_text(json.dumps([entry]))
    assert main(["doctor", "--sandbox", "none"]) == 1
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    grid, start, failure = (line for line in lines if line.split()[1].startswith("gem"))
    assert grid == "ok gem 4 agents: model (a, b) x team (old, new)"
    assert start.startswith("ok gem version 1.2.3 starts")
    assert failure == "FAIL gem/*/new 'env' names UNSET_TEAM, which is not set. Set it."
    assert (tmp_path / "starts").read_text() == "\n"


def test_the_doctor_asks_each_local_mcp_server_to_answer(tmp_path, sandbox_name, capsys):
    reply = """echo '{"jsonrpc": "2.0", "id": 1, "result": {}}'"""
    script(tmp_path / "good", f"#!/bin/sh\nread -r request && {reply}; read -r more\n")
    script(tmp_path / "needy", f"#!/bin/sh\necho $KEY >&2; . {tmp_path}/library\n")
    script(tmp_path / "library", reply)
    servers = {name: {"command": f"./{name}"} for name in ("good", "needy")}
    servers["needy"]["env"] = {"KEY": "dummy-server-key"}
    with Server() as remote:
        servers["remote"] = {"url": remote.url}
        (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
        entry = {"name": "a", "command": "echo {mcp_config}", "mcp": "mcp.json"}
        entry["matrix"] = {"library": {"hidden": {}, "shown": {"read": ["library"]}}}
        (tmp_path / "agents.json").write_text(json.dumps([entry]))
        assert main(["doctor", "--sandbox", sandbox_name]) == 1
    printed = capsys.readouterr().out
    assert re.findall(r"(\S+) +(\S+) +the MCP server '(\w+)'", printed) == [
        ("ok", "a", "good"),
        ("FAIL", "a/hidden", "needy"),
        ("note", "a", "remote"),
        ("ok", "a/shown", "needy"),
    ]
    assert ("[redacted]" in printed, "dummy-server-key" in printed) == (True, False)
    assert remote.requests == []


def test_opencode_2_is_refused_by_name(programs, tmp_path, capsys):
    script(programs / "opencode", "#!/bin/sh\necho opencode v2.2.5\n")
    agent = {"name": "o", "preset": "opencode", "model": "anthropic/claude-sonnet-4-5"}
    (tmp_path / "agents.json").write_text(json.dumps([agent]))
    assert main(["doctor"]) == 1
    assert "opencode 2.2.5 (@opencode/cli)" in capsys.readouterr().out
