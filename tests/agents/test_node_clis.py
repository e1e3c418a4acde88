"""What the presets for Copilot CLI, Qwen Code, pi and Cline add to the cases that all share."""

import json
import os
from dataclasses import replace

import pytest

from pytest_bakeoff.agents.failures import classify_final_error
from pytest_bakeoff.cli import main
from pytest_bakeoff.errors import InputError
from pytest_bakeoff.sandbox.base import Finished
from tests.agents import cases
from tests.agents.stand_ins import assign, load, script
from tests.agents.test_replay import Replay
from tests.repositories import make_calculator
from tests.trials import SingleTaskRun

KEYS = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GROQ_API_KEY", "GEMINI_API_KEY", "GITHUB_TOKEN")
KEYS += ("COPILOT_GITHUB_TOKEN", "DASHSCOPE_API_KEY", "CLINE_API_KEY")
SSE_SERVER = json.dumps({"mcpServers": {"old": {"type": "sse", "url": "https://example.com/sse"}}})


@pytest.fixture(autouse=True)
def no_own_services(home, monkeypatch):
    for name in (*KEYS, "COPILOT_API_URL", "DASHSCOPE_BASE_URL", "PI_CODING_AGENT_DIR"):
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize(
    ("preset", "model", "key", "url"),
    [
        ("copilot", None, "COPILOT_GITHUB_TOKEN", "https://api.githubcopilot.com"),
        ("copilot-cli", "anthropic/m", "ANTHROPIC_API_KEY", "https://api.anthropic.com"),
        ("copilot", "groq/m", "GROQ_API_KEY", "https://api.groq.com/openai/v1"),
        (
            "qwen",
            "m",
            "DASHSCOPE_API_KEY",
            "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
        ),
        ("qwen-code", "openai/m", "OPENAI_API_KEY", "https://api.openai.com/v1"),
        ("pi", "google/m", "GEMINI_API_KEY", "generativelanguage.googleapis.com"),
        ("cline", "cline/anthropic/m", "CLINE_API_KEY", "api.cline.bot"),
    ],
)
def test_it_gets_one_key_and_one_host(tmp_path, monkeypatch, preset, model, key, url):
    for name in KEYS:
        monkeypatch.setenv(name, f"dummy-{name}")
    agent = load(tmp_path, preset=preset, model=model, program="true")
    launch = agent.preset.launch(assign(agent))
    values = {*launch.variables.values(), *agent.variables().values()}
    assert {value for value in values if value.startswith("dummy")} == {f"dummy-{key}"}
    assert "dummy" not in " ".join(launch.argv)
    assert agent.hosts() == [url.removeprefix("https://").partition("/")[0] + ":443"]
    assert (url in values) == url.startswith("https://")


def test_copilots_api_url_replaces_its_host(tmp_path):
    env = {"COPILOT_API_URL": "https://api.business.githubcopilot.com"}
    assert load(tmp_path, preset="copilot", env=env).hosts() == [
        "api.business.githubcopilot.com:443"
    ]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"preset": "pi"}, "PROVIDER/MODEL"),
        ({"preset": "cline", "model": "m", "network": ["example.com"]}, "PROVIDER/MODEL"),
        ({"preset": "qwen", "model": "acme/m", "network": ["example.com"]}, "OPENAI_BASE_URL"),
        ({"preset": "copilot", "model": "acme/m"}, "OPENAI_BASE_URL"),
        ({"preset": "copilot", "mcp": "mcp.json"}, "with a subscription"),
    ],
)
def test_a_bad_entry_is_refused(tmp_path, entry, message):
    script(tmp_path / "mcp.json", SSE_SERVER)
    with pytest.raises(InputError, match=message):
        load(tmp_path, **entry)


def test_pi_is_not_started_with_an_sse_server(tmp_path):
    entry = {"program": "true", "env": {"OPENAI_API_KEY": "dummy"}, "model": "openai/m"}
    agent = load(tmp_path, preset="pi", mcp=script(tmp_path / "mcp.json", SSE_SERVER), **entry)
    with pytest.raises(InputError, match="'old', an SSE server"):
        agent.preset.launch(assign(agent))


def test_pi_gets_the_login_of_its_provider_alone(home):
    login = {"openai-codex": {"refresh": "dummy-refresh"}, "xai": {"key": "dummy-key"}}
    script(home / ".pi/agent/auth.json", json.dumps(login))
    agent = load(home, preset="pi", model="openai-codex/m", program="true")
    assert agent.preset.launch(assign(agent)).secrets == ["dummy-refresh"]
    assert agent.hosts() == ["chatgpt.com:443", "auth.openai.com:443"]


def test_init_and_the_doctor_name_a_node_that_is_too_old(tmp_path, monkeypatch, capsys):
    script(tmp_path / "bin/node", "#!/bin/sh\necho v22.9.0\n")
    for name in ("qwen", "pi"):
        script(tmp_path / "bin" / name, "#!/usr/bin/env node\n")
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.defpath}")
    monkeypatch.chdir(tmp_path)
    assert main(["init"]) == 0
    notes = capsys.readouterr().err
    assert "qwen-code: it has no key. Set DASHSCOPE_API_KEY. For another provider" in notes
    assert f"pi needs Node.js 22.19 or later, and {tmp_path}/bin/node is 22.9.0." in notes
    assert main(["doctor"]) == 1
    assert "pi needs Node.js 22.19" in capsys.readouterr().out


def test_a_repositorys_settings_are_withheld_but_not_the_agents_own(tmp_path):
    committed = {".pi/settings.json": "{}", ".pi/SYSTEM.md": "Theirs."}
    program = script(tmp_path / "fake", "#!/bin/sh\nls .pi; cat .pi/*\n")
    agent = {"preset": "pi", "model": "openai/m", "program": program, "network": []}
    agent["env"] = {"OPENAI_API_KEY": "dummy"}
    agent["files"] = {".pi/SYSTEM.md": script(tmp_path / "system.md", "Mine.")}
    with SingleTaskRun(make_calculator(tmp_path / "calculator", committed), tmp_path) as run:
        artifacts = run.run_trial(**agent).artifacts
    assert artifacts["output.txt"].strip() == "SYSTEM.md\nMine."
    assert not artifacts.get("patch.diff")


@pytest.mark.parametrize("preset", ["copilot", "qwen-code", "pi", "cline"])
def test_a_stopped_run_has_a_lower_bound(tmp_path, preset):
    replay = Replay(tmp_path, preset, "resolved")
    for path in replay.files:
        path.write_text("\n".join(path.read_text().splitlines()[:2]))
    stdout = replay.finished.stdout.partition("Done.")[0]
    replay.finished = Finished(-9, stdout, "", 1, exceeded="time limit")
    assert replay.spending == (*cases.BEFORE_THE_RATE_LIMIT[preset][:5], "lower-bound")
    assert replay.failure is None


@pytest.mark.parametrize("preset", ["copilot", "qwen-code", "pi", "cline"])
def test_a_model_that_talks_about_errors_has_not_failed(tmp_path, preset):
    talk = [("Done.", "[API Error: 429 rate_limit_error, invalid x-api-key]")]
    assert Replay(tmp_path, preset, "resolved", talk).failure is None


def test_the_cost_that_pi_guesses_for_an_unknown_model_is_not_used(tmp_path):
    replay = Replay(tmp_path, "pi", "resolved", model="anthropic/unheard-of")
    warning = 'Model "unheard-of" not found for provider "anthropic". Using custom model id.'
    replay.finished = replace(replay.finished, stderr=warning)
    assert replay.spending == (2000, 100, 600, 140, None, None)


@pytest.mark.parametrize(
    "message",
    [
        "Loop detection halted the run.",
        "Model reached the maximum output token limit before completing the turn",
    ],
)
def test_a_loop_or_an_endless_reply_is_the_agents_own_failure(message):
    assert classify_final_error(message) is None


def test_clines_reasoning_counts_as_output(tmp_path):
    edits = [('\\"cost\\"', '\\"reasoningTokenCount\\": 20, \\"cost\\"')]
    assert Replay(tmp_path, "cline", "resolved", edits).spending[1] == 140
