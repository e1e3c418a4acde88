import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from pytest_bakeoff.errors import InputError
from tests.agents.stand_ins import assign, load, script
from tests.repositories import FIX_COMMAND

EXAMPLES = Path(__file__).parents[2] / "docs/examples"


def given(agent):
    names = [name for name in agent.variables() if "_API_" in name or name.endswith("_TOKEN")]
    return names, agent.hosts()


@pytest.mark.parametrize(
    ("entry", "key", "host"),
    [
        ({"preset": "claude-code"}, "ANTHROPIC_API_KEY", "api.anthropic.com"),
        ({"preset": "codex", "env": {"DEBUG": "1"}}, "OPENAI_API_KEY", "api.openai.com"),
        ({"preset": "aider", "model": "openai/m", "env": []}, "OPENAI_API_KEY", "api.openai.com"),
        (
            {"preset": "opencode", "model": "google/m"},
            "GEMINI_API_KEY",
            "generativelanguage.googleapis.com",
        ),
    ],
)
def test_a_preset_gets_its_own_providers_key_and_host(tmp_path, monkeypatch, entry, key, host):
    for name in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY"):
        monkeypatch.setenv(name, "dummy")
    assert given(load(tmp_path, **entry)) == ([key], [f"{host}:443"])


def test_the_users_key_is_not_passed_beside_one_for_another_server(tmp_path, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    env = {"ANTHROPIC_AUTH_TOKEN": "other", "ANTHROPIC_BASE_URL": "https://gateway.example"}
    agent = load(tmp_path, preset="claude-code", env=env)
    assert given(agent) == (["ANTHROPIC_AUTH_TOKEN"], ["gateway.example:443"])


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"preset": "aider"}, "PROVIDER/MODEL"),
        ({"preset": "opencode", "model": "acme/m"}, "add its key to 'env'"),
        ({"preset": "codex", "command": "codex"}, "Use 'program' and 'args'"),
        ({"command": "x", "args": ["-v"]}, "Write them into the 'command'"),
        ({"preset": "gold", "program": "x"}, "takes no 'program'"),
    ],
)
def test_a_bad_entry_is_refused(tmp_path, entry, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, **entry)


def test_a_missing_program_or_key_is_an_error_with_a_remedy(task_run, home):
    absent = task_run.result(preset="codex", program="./absent")
    assert (absent.outcome, "./absent, is missing" in absent.reason) == ("error", True)
    keyless = task_run.result(preset="codex", program="true")
    assert (keyless.outcome, "Set OPENAI_API_KEY" in keyless.reason) == ("error", True)


def test_a_login_is_copied_alone_and_its_tokens_are_redacted(task_run, home):
    login = {"claudeAiOauth": {"accessToken": "dummy-access-token"}, "mcpOAuth": {"token": "mcp"}}
    script(home / ".claude/.credentials.json", json.dumps(login))
    script(home / ".claude/CLAUDE.md", "mine")
    program = script(home / "fake", "#!/bin/sh\nls -A ~/.claude; cat ~/.claude/.credentials.json\n")
    output = task_run.run_trial(preset="claude-code", program=program, network=[]).artifacts[
        "output.txt"
    ]
    assert output.startswith('.credentials.json\n{"claudeAiOauth": {"accessToken": "')
    assert "dummy-access-token" not in output
    assert "mcp" not in output


@pytest.mark.parametrize(
    ("env", "used"),
    [
        ({}, False),
        ({"OPENAI_API_KEY": ""}, True),
        ({"OPENAI_API_KEY": "", "OPENAI_BASE_URL": "https://gateway.example"}, False),
    ],
)
def test_a_login_is_used_only_without_a_key_or_another_server(home, monkeypatch, env, used):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    script(home / ".codex/auth.json", '{"tokens": {"refresh_token": "dummy-refresh"}}')
    agent = load(home, preset="codex", program="true", env=env)
    launch = agent.preset.launch(assignment := assign(agent))
    assert launch.secrets == ["dummy-refresh"] * used
    assert (assignment.home / ".codex/auth.json").exists() == used
    assert ("chatgpt.com:443" in agent.hosts()) == used


def test_arguments_come_last_and_the_files_that_they_name_can_be_read(tmp_path):
    rules = script(tmp_path / "rules.md", "")
    entry = {"program": "true", "args": ["--rules={agents_dir}/rules.md"]}
    agent = load(tmp_path, preset="codex", env={"OPENAI_API_KEY": "dummy"}, **entry)
    assert agent.preset.launch(assign(agent)).argv[-1] == f"--rules={rules}"
    assert Path(rules) in agent.wanted_paths


def test_the_version_is_asked_once_and_without_keys(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    program = script(tmp_path / "fake", '#!/bin/sh\necho "codex-cli 1.2.3$OPENAI_API_KEY"\n')
    assert load(tmp_path, preset="codex", program=program).version() == "1.2.3"
    script(tmp_path / "fake", "#!/bin/sh\necho 2.0\n")
    assert load(tmp_path, preset="codex", program=program).version() == "1.2.3"
    assert load(tmp_path, command=program).version() is None


def test_the_preset_in_the_manual_resolves_a_task(calculator, tmp_path):
    reply = '{"type": "reply", "tokens": {"in": 2000, "out": 100}}'
    body = f"{FIX_COMMAND}; mkdir .tinker; touch .tinker/state; echo '{reply}'"
    script(tmp_path / "bin/tinker", f'#!/bin/sh\n[ "$1" = --json ] || exit\n{body}\n')
    entry = (EXAMPLES.parent / "extending.md").read_text().split("```json")[1].split("```")[0]
    (tmp_path / "agents.json").write_text(entry)
    calculator.write_tasks(tmp_path / "tasks.jsonl", {})
    variables = {
        "PATH": f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(EXAMPLES),
        "TINKER_API_KEY": "dummy",
    }
    options = (
        "-p tinker_preset --bakeoff tasks.jsonl --agents agents.json --bakeoff-results r.jsonl"
    )
    command = [sys.executable, "-m", "pytest", *options.split()]
    subprocess.run(command, cwd=tmp_path, env=os.environ | variables, check=True)
    result = json.loads((tmp_path / "r.jsonl").read_text().splitlines()[0])
    assert (result["outcome"], result["cost_usd"]) == ("resolved", 0.003)
    assert ".tinker" not in next(tmp_path.rglob("patch.diff")).read_text()


@pytest.mark.parametrize(
    "model",
    [
        "openrouter/openai/gpt-5.5:online",
        "openrouter/perplexity/sonar-pro",
        "openai/gpt-4o-search-preview",
        "openai/o3-deep-research",
        "groq/groq/compound",
    ],
)
@pytest.mark.parametrize("entry", [{"preset": "aider"}, {"command": "agent {model}"}])
def test_a_model_that_searches_the_web_is_refused(tmp_path, entry, model):
    with pytest.raises(InputError, match="searches the web"):
        load(tmp_path, model=model, **entry)


def test_a_denied_tool_is_flagged(task_run, home):
    result = {"type": "result", "permission_denials": [{"tool_name": "Bash"}] * 2}
    program = script(home / "fake", f"#!/bin/sh\necho '{json.dumps(result)}'\n")
    env = {"ANTHROPIC_API_KEY": "dummy"}
    flags = task_run.result(preset="claude-code", program=program, env=env, network=[]).flags
    assert flags == ["tool-denied: claude refused calls of Bash"]
