import json
from pathlib import Path

import pytest

from pytest_bakeoff.formats.agents import read_agents
from pytest_bakeoff.formats.settings import Settings, read_settings

GOLD = {"name": "gold", "preset": "gold"}
MINE = {"name": "Zo\u00eb \U0001f468\u200d\U0001f4bb", "command": "true"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("document", [[GOLD, MINE], {"$schema": "x", "agents": [GOLD, MINE]}])
def test_agents_are_read_bare_or_wrapped_in_any_encoding(saved, document, encoding):
    text = json.dumps(document, indent=2, ensure_ascii=False).replace("\n", "\r\n")
    agents = read_agents(saved("agents.json", text.encode(encoding)))
    assert [agent.config.name for agent in agents] == ["gold", MINE["name"]]


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        (MINE | {"timout": 5}, "unknown key 'timout'. Did you mean 'timeout'?"),
        (MINE | {"usage": {"input_token": "a"}}, "in 'usage'. Did you mean 'input_tokens'?"),
        (MINE | {"remarks": ""}, "Use one of: args, command"),
        (MINE | {"price_per_1k": {"input": 1}}, "'output' is missing in 'price_per_1k'. Add it."),
        (MINE | {"timeout": 0}, "'timeout' is 0"),
        (MINE | {"timeout": None}, "'timeout' is null"),
        (MINE | {"name": "gold "}, "starts or ends with a space"),
        (MINE | {"name": "a\nb"}, "holds a control character"),
        (MINE | {"command": " "}, "has no 'preset' and no 'command'"),
        (GOLD, "already used on line 2"),
    ],
)
def test_a_bad_agent_is_named_with_its_fault(saved, refusal, agent, message):
    path = saved("agents.json", f'{{"agents": [\n{json.dumps(GOLD)},\n{json.dumps(agent)}]}}')
    error = refusal(lambda: read_agents(path))
    assert error.startswith("agents.json:3: ")
    assert message in error


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("name", "header"),
    [
        ("bakeoff.toml", ""),
        ("bakeoff.toml", "[tool.bakeoff]"),
        ("pyproject.toml", "[tool.bakeoff]"),
    ],
)
def test_settings_are_read_from_either_file_in_any_encoding(saved, name, header, encoding):
    saved(name, f'{header}\r\ninterpreter = "3.10"\r\n'.encode(encoding))
    assert read_settings(Path()) == Settings(interpreter="3.10")


def test_a_broken_pyproject_without_settings_is_not_our_concern(saved):
    saved("pyproject.toml", "[project")
    assert read_settings(Path()) == Settings()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("interpreter = 3.10", "2: 'interpreter' must be text. Put it in quotes."),
        ("test-paths = []", "2: unknown key 'test-paths'. Did you mean 'test_paths'?"),
        ("[test_limit]", "2: unknown key 'test_limit'. Did you mean 'test_limits'?"),
        ("[test_limits]\nmemory_mb = 0", "3: 'test_limits.memory_mb' is 0"),
        ("test_limits = {memory = 1}", "2: unknown key 'memory' in 'test_limits'"),
        ("environment = host", "2: not valid TOML"),
    ],
)
def test_a_bad_setting_is_named_with_its_line(saved, refusal, text, message):
    saved("bakeoff.toml", f"# interpreter = 3\n{text}\n")
    assert refusal(lambda: read_settings(Path())).startswith(f"bakeoff.toml:{message}")
