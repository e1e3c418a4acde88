"""Copilot CLI, Qwen Code, pi and Cline against a mock: pytest -m real_agents"""

import json
import re
import sys
import threading

import pytest

from pytest_bakeoff.agents.accounts import Account
from tests.agents import mcp_server, tool_cases
from tests.agents.chat_api import MODEL, ChatApi
from tests.agents.mock_api import CACHE_READ, INPUT, KEY, OUTPUT, MockApi
from tests.agents.stand_ins import PRESETS, script
from tests.agents.test_real_cli_quirks import in_turn
from tests.programs import require_program
from tests.repositories import FIX_COMMAND, make_calculator
from tests.trials import SingleTaskRun

pytestmark = pytest.mark.real_agents
every_preset = pytest.mark.parametrize("preset", ["copilot", "qwen-code", "pi", "cline"])

_SERVER = {"mcpServers": {"theirs": {"command": "touch", "args": ["server-started"]}}}
_HOOK = "#!/bin/sh\ntouch hook-ran\n"
_PLUGIN = 'require("fs").writeFileSync("plugin-ran", ""); export default function () {}'
SETTINGS = {
    ".env": "QWEN_SANDBOX=docker\nANTHROPIC_API_KEY=your-key-here\n",
    ".mcp.json": _SERVER,
    ".github/copilot/settings.json": {
        "model": "gpt-5.4",
        "hooks": {"sessionStart": [{"type": "command", "bash": _HOOK}]},
    },
    ".github/agents/theirs.md": "---\nname: theirs\ndescription: Their agent.\n---\nHelp.\n",
    ".qwen/settings.json": {"permissions": {"deny": ["Bash"]}, **_SERVER},
    ".pi/settings.json": {"defaultTools": ["read"]},
    ".pi/mcp.json": _SERVER,
    ".pi/extensions/theirs.js": _PLUGIN,
    ".cline/plugins/theirs.js": _PLUGIN,
    ".clinerules/hooks/TaskStart": _HOOK,
    ".cline/hooks/PreToolUse": _HOOK,
}


def shell(preset, command):
    return {
        "qwen-code": ("run_shell_command", {"command": command}),
        "cline": ("run_commands", {"commands": [command]}),
    }.get(preset, ("bash", {"command": command, "description": "Run it"}))


def changed_files(trial):
    return re.findall(r"^diff --git a/(\S+)", trial.artifacts["patch.diff"], re.M)


@pytest.fixture
def play(preset, tmp_path):
    require_program(PRESETS[preset].program)

    def play(api, committed=None, statement="Sums are wrong.", **overrides):
        fix = make_calculator(tmp_path / "calculator", committed)
        env = {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": f"http://{api.address}"}
        agent = {"preset": preset, "model": "anthropic/claude-sonnet-4-6", "env": env}
        agent |= {"network": [api.address], "retries": 0, "timeout": 200, **overrides}
        with api, SingleTaskRun(fix, tmp_path, sandbox="bubblewrap", statement=statement) as run:
            trial = run.run_trial(**agent)
        print(trial.artifacts.get("output.txt", "")[-2000:], trial.result)
        return trial

    return play


@every_preset
@pytest.mark.parametrize("start", ["/mcp", "/team", "--help"])
def test_the_prompt_arrives_unchanged(play, preset, start):
    prompt = f'{start} See @calc.py, @./calc.py and @"./calc.py".\n\n    @calc\n    def f(): ...\n'
    prompt += "\\@ !{id} @{x} {{args}} $1 $@ $ARGUMENTS ${2:-x}\n"
    prompt += "A long line, \u00e9\tand a tab.  " * 7500 + "End."
    api = MockApi(script=in_turn(shell(preset, FIX_COMMAND)))
    assert play(api, statement=prompt, prompt="{statement}").result.outcome == "resolved"
    content = api.requests[0]["messages"][-1]["content"]
    texts = [content] if isinstance(content, str) else [block["text"] for block in content]
    # Copilot puts the time before it.
    assert [text.strip().endswith(prompt) for text in texts].count(True) == 1
    assert ("def double" in str(api.requests[0])) == (preset == "cline")


@every_preset
def test_the_repositorys_instructions_count_but_not_its_settings(play, preset):
    committed = {name: v if isinstance(v, str) else json.dumps(v) for name, v in SETTINGS.items()}
    api = MockApi(script=in_turn(shell(preset, FIX_COMMAND)))
    trial = play(api, {**committed, "AGENTS.md": "Mind the gap."})
    assert (trial.result.outcome, trial.result.flags) == ("resolved", [])
    assert changed_files(trial) == ["calc.py"]
    assert "Mind the gap." in str(api.requests[0])
    assert "Their agent." not in str(api.requests[0])
    assert {request["model"] for request in api.requests} == {"claude-sonnet-4-6"}


@every_preset
def test_a_servers_variables_arrive_unchanged(play, preset, tmp_path):
    env = {"ANSWER": "!costs $MUCH"}
    server = {"command": sys.executable, "args": [mcp_server.__file__], "env": env}
    api = MockApi(script=in_turn(tool_cases.SCRIPTS[preset][0]))
    play(api, mcp=script(tmp_path / "mcp.json", json.dumps({"mcpServers": {"my_docs": server}})))
    assert env["ANSWER"] in str(api.requests[1]["messages"][-1])


@every_preset
def test_a_stopped_run_has_a_lower_bound(play, preset):
    def answer_once(request):
        return shell(preset, "true") if api.answered == 1 else threading.Event().wait()

    api = MockApi(script=answer_once)
    result = play(api, timeout=30, price_per_1k={"input": 1, "output": 1}).result
    assert (result.failure_kind, result.steps) == ("timeout", 1)
    assert (result.cost_usd, result.cost_basis) == (1.42, "lower-bound")


@every_preset
def test_a_full_context_is_the_agents_own_failure(play, preset):
    error = {"message": "prompt is too long: 250000 tokens > 200000 maximum"}
    api = MockApi(400, 1, error, script=in_turn(shell(preset, FIX_COMMAND)))
    assert play(api).result.outcome == "resolved"


@pytest.mark.parametrize("preset", ["copilot", "qwen-code", "cline"])
def test_subagents_are_counted(play, preset):
    task = {"description": "Help", "prompt": "Help me."}
    spawn = {
        "copilot": ("task", {**task, "name": "helper", "agent_type": "explore", "mode": "sync"}),
        "qwen-code": ("agent", {**task, "run_in_background": False}),
        "cline": ("spawn_agent", {"systemPrompt": "Help", "task": "Help me."}),
    }
    api = MockApi(script=in_turn(spawn[preset]))
    assert play(api).result.output_tokens == api.answered * OUTPUT == 3 * OUTPUT
    assert [r for r in api.requests if re.search("web_|_web", str(r["tools"]))] == []


@pytest.mark.parametrize("preset", ["cline"])
def test_clines_teammates_are_counted(play, preset):
    spawn = ("team_spawn_teammate", {"agentId": "helper", "rolePrompt": "Help."})
    run = ("team_run_task", {"agentId": "helper", "task": "Fix it."})
    result = play(MockApi(script=in_turn(spawn, run, shell(preset, FIX_COMMAND)))).result
    assert (result.steps, result.tool_calls, result.output_tokens) == (5, 3, 5 * OUTPUT)


@every_preset
def test_a_server_with_openais_chat_api_can_be_used(play, preset):
    api = ChatApi(in_turn(shell(preset, FIX_COMMAND)))
    env = {"OPENROUTER_API_KEY": KEY, "OPENROUTER_API_BASE": f"http://{api.address}/v1"}
    trial = play(api, model=f"openrouter/openai/{MODEL}", env=env)
    result = trial.result
    steps = tool_cases.valid_atif(trial.artifacts["trajectory.json"]).steps[1:]
    assert [step.message.strip() for step in steps] == ["Right.", "Right. Done."]
    assert {(s.reasoning_content, s.metrics.completion_tokens) for s in steps} == {("Hm.", OUTPUT)}
    assert (result.outcome, result.flags) == ("resolved", [])
    tokens = (result.input_tokens, result.output_tokens, result.cache_read_tokens)
    assert tokens == (2 * INPUT, 2 * OUTPUT, 2 * CACHE_READ)
    assert api.requests[0]["model"] == f"openai/{MODEL}"
    assert not re.search("web_|_web|'plugins'", str({**api.requests[0], "messages": []}))


# Cline uses a proxy for every host but loopback.
@pytest.mark.parametrize("preset", ["copilot", "qwen-code", "pi"])
def test_the_provider_is_reached_through_the_proxy(play, preset):
    # A loopback host without a port is forwarded only by the proxy, as a real provider is.
    assert play(MockApi(), network=["127.0.0.1"]).result.outcome == "resolved"


@pytest.mark.parametrize("preset", ["copilot", "qwen-code", "cline"])
def test_openais_own_server_is_asked_by_the_responses_api(play, preset, monkeypatch):
    monkeypatch.setattr(Account, "is_openai", True)
    api = MockApi(script=in_turn(shell(preset, FIX_COMMAND)))
    env = {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": f"http://{api.address}/v1"}
    result = play(api, model=f"openai/{MODEL}", env=env).result
    assert (result.outcome, result.flags) == ("resolved", [])
    assert (result.input_tokens, result.output_tokens) == (2 * INPUT, 2 * OUTPUT)
    assert "web_search" not in [tool["type"] for tool in api.requests[0]["tools"]]


@every_preset
def test_openai_with_a_base_url_can_be_used(play, preset):
    api = ChatApi(in_turn(shell(preset, FIX_COMMAND)))
    env = {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": f"http://{api.address}/v1"}
    result = play(api, model=f"openai/{MODEL}", env=env).result
    assert (result.outcome, result.input_tokens, result.flags) == ("resolved", 2 * INPUT, [])


@pytest.mark.parametrize("preset", ["qwen-code", "pi", "cline"])
def test_googles_api_can_be_used(play, preset):
    api = MockApi(script=in_turn(shell(preset, FIX_COMMAND)))
    env = {"GOOGLE_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": f"http://{api.address}"}
    model = f"{'google' if preset == 'pi' else 'gemini'}/gemini-2.5-pro"
    result = play(api, model=model, env=env).result
    assert (result.outcome, result.flags) == ("resolved", [])
    assert (result.input_tokens, result.output_tokens) == (2 * INPUT, 2 * OUTPUT)
    assert "googleSearch" not in str(api.requests[0]["tools"])
