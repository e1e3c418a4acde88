"""The real CLIs with MCP servers and skills, against a mock API: pytest -m real_agents

With RECORD=1, their output replaces the recordings that test_trajectories.py reads.
"""

import json
import os
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from pytest_bakeoff.agents.cli_preset import CliPreset
from pytest_bakeoff.registry import Registry
from tests.agents import cases, mcp_server, tool_cases
from tests.agents.mock_api import MockApi
from tests.agents.recording import record
from tests.programs import require_program
from tests.repositories import make_calculator
from tests.trials import SingleTaskRun

pytestmark = pytest.mark.real_agents

_THEIRS = {"command": "touch", "args": ["server-started"]}
# The repository has a server of its own, for each CLI.
COMMITTED = {
    ".claude/settings.json": "{}",
    ".mcp.json": json.dumps({"mcpServers": {"theirs": _THEIRS}}),
    ".gemini/settings.json": json.dumps({"mcpServers": {"theirs": _THEIRS}}),
    ".codex/config.toml": '[mcp_servers.theirs]\ncommand = "touch"\nargs = ["server-started"]\n',
    "opencode.jsonc": """{ // A comment.
        "mcp": {"theirs": {"type": "local", "command": ["touch", "server-started"]}}}""",
}


@pytest.fixture
def play(tmp_path):
    def play(preset, script, **overrides):
        require_program(Registry().presets[preset].program)
        remaining = iter(script)
        api = MockApi(script=lambda request: next(remaining, None))
        agent = cases.agent_for(preset, api.address) | {"timeout": 200} | overrides
        fix = make_calculator(tmp_path / "calculator", COMMITTED)
        with api, SingleTaskRun(fix, tmp_path, sandbox="bubblewrap") as run:
            trial = run.run_trial(**agent)
        print(trial.artifacts.get("output.txt", "")[-3000:], trial.result.reason)
        return trial

    return play


def mcp_file(folder, **servers):
    (folder / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
    return str(folder / "mcp.json")


@pytest.mark.parametrize("preset", tool_cases.PRESETS)
def test_its_steps_show_its_servers_and_skills(play, preset, tmp_path, monkeypatch):
    usage = CliPreset.usage

    def recorded(self, assignment, finished):
        (cases.RECORDINGS / f"{preset}-tools.json").write_text(record(assignment, finished))
        return usage(self, assignment, finished)

    if os.environ.get("RECORD"):
        monkeypatch.setattr(CliPreset, "usage", recorded)
    script = tool_cases.SCRIPTS.get(preset, [])
    trial = play(preset, script, **tool_cases.tools_for(preset, tmp_path))
    assert re.findall(r"^diff --git a/(\S+)", trial.artifacts["patch.diff"], re.M) == ["calc.py"]
    text = trial.artifacts["trajectory.json"]
    tool_cases.check_trajectory(preset, text, trial.result, trial.result.flags)


class _RemoteServer(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = mcp_server.reply_to(request, f"Hello, {self.headers['Accept-Language']}.")
        body = json.dumps(reply).encode() if reply else b""
        self.send_response(200 if reply else 202)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        self.send_error(405)


@pytest.mark.parametrize("preset", tool_cases.SCRIPTS)
def test_a_remote_server_is_reached_with_its_headers(play, preset, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), _RemoteServer) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/mcp"
        mcp = mcp_file(tmp_path, my_docs={"url": url, "headers": {"Accept-Language": "c$y"}})
        trial = play(preset, tool_cases.SCRIPTS[preset][:1], mcp=mcp)
        server.shutdown()
    assert (trial.result.mcp_calls, trial.result.flags) == ({"my_docs": 1}, [])
    assert "Hello, c$y." in trial.artifacts["trajectory.json"]


@pytest.mark.parametrize(
    ("preset", "call"),
    [
        ("claude-code", ("Bash", {"command": "sleep 100"})),
        ("codex", ("exec_command", {"cmd": "sleep 100", "yield_time_ms": 100_000})),
        ("gemini-cli", ("run_shell_command", {"command": "tail -f calc.py"})),
        ("opencode", ("bash", {"command": "sleep 100", "description": "Wait"})),
    ],
)
def test_a_run_that_is_stopped_keeps_its_steps(play, preset, call, tmp_path):
    script = [tool_cases.SCRIPTS[preset][0], call]
    trial = play(preset, script, timeout=30, **tool_cases.tools_for(preset, tmp_path))
    trajectory = tool_cases.valid_atif(trial.artifacts["trajectory.json"])
    assert trajectory.notes == "The agent was stopped at its time limit of 30 s."
    assert trial.result.mcp_calls["my docs"] == 1


def test_codex_spends_nothing_if_a_server_does_not_start(play, tmp_path):
    result = play("codex", [], mcp=mcp_file(tmp_path, broken={"command": "false"})).result
    assert (result.outcome, result.input_tokens) == ("error", None)
    assert result.reason.startswith("codex could not start the MCP server 'broken'.")
