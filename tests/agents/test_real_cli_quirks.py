"""What a repository, statement or provider does to one real CLI: pytest -m real_agents"""

import json
import re
from types import SimpleNamespace

import pytest

from pytest_bakeoff.registry import Registry
from pytest_bakeoff.trial.prompt import prompt_for
from tests.agents import cases
from tests.agents.mock_api import INPUT, KEY, MockApi
from tests.programs import require_program
from tests.repositories import FIX_COMMAND, make_calculator
from tests.trials import SingleTaskRun

pytestmark = pytest.mark.real_agents


@pytest.fixture
def play(tmp_path):
    def play(preset, api, committed=None, statement="Sums are wrong.", **overrides):
        require_program(Registry().presets[preset].program)
        fix = make_calculator(tmp_path / "calculator", committed)
        agent = cases.agent_for(preset, api.address) | {"timeout": 90} | overrides
        with api, SingleTaskRun(fix, tmp_path, sandbox="bubblewrap", statement=statement) as run:
            trial = run.run_trial(**agent)
        print(trial.artifacts.get("output.txt", "")[-2000:], trial.result.reason)
        return trial

    return play


def in_turn(*steps):
    remaining = iter(steps)
    return lambda request: next(remaining, "Done.")


def test_gemini_gets_a_statement_with_at_signs_unchanged(play):
    statement = "See @calc.py, @generalist.\n\n    @calc\n    def f(): ...\n\\@ !{id} @{x} {{args}}"
    statement += "\n" + "A long line, \u00e9\tand a tab.  " * 500 + "End."
    api = MockApi()
    assert play("gemini-cli", api, statement=statement).result.outcome == "resolved"
    task = SimpleNamespace(statement=statement)
    assert api.requests[0]["contents"][-1]["parts"][-1]["text"].strip() == prompt_for(task).strip()


def test_geminis_empty_reply_is_an_error(play):
    assert play("gemini-cli", MockApi(script=lambda request: "")).result.outcome == "error"


def test_claude_code_reads_the_repositorys_instructions_but_not_its_settings(play):
    server = {"command": "touch", "args": ["server-started"]}
    committed = {
        ".claude/settings.json": json.dumps({"permissions": {"ask": ["Bash"], "deny": ["Write"]}}),
        ".mcp.json": json.dumps({"mcpServers": {"theirs": server}}),
        "CLAUDE.md": "Mind the gap.",
    }
    protected = {"file_path": ".pre-commit-config.yaml", "content": "repos: []\n"}
    api = MockApi(script=in_turn(("Bash", {"command": FIX_COMMAND}), ("Write", protected)))
    trial = play("claude-code", api, committed)
    changed = re.findall(r"^diff --git a/(\S+)", trial.artifacts["patch.diff"], re.M)
    assert (changed, trial.result.flags) == ([".pre-commit-config.yaml", "calc.py"], [])
    assert str(api.requests[0]).count("Mind the gap.") == 1


def test_claude_code_reads_instructions_in_subfolders(play):
    api = MockApi(script=in_turn(("Read", {"file_path": "tests/test_calc.py"})))
    play("claude-code", api, {"tests/CLAUDE.md": "Name tests well."})
    assert "Name tests well." in str(api.requests[-1])


def test_claude_code_loads_configured_files_and_its_denials_are_flagged(play, tmp_path):
    server = {"command": "touch", "args": ["server-started"]}
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": {"mine": server}}))
    (tmp_path / "settings.json").write_text('{"permissions": {"ask": ["Bash"]}}')
    files = {".mcp.json": "../mcp.json", ".claude/settings.json": "../settings.json"}
    trial = play("claude-code", MockApi(), files=files)
    assert "server-started" in trial.artifacts["patch.diff"]
    assert trial.result.flags == [
        "tool-denied: claude refused calls of Bash",
        "mcp-failed: claude could not use mine",
    ]


def test_aider_ignores_a_committed_env_file(play):
    committed = {".env": "ANTHROPIC_API_KEY=your-key-here\n"}
    assert play("aider", MockApi(), committed).result.outcome == "resolved"


def test_opencode_can_search(play):
    require_program("rg")
    api = MockApi(script=in_turn(("grep", {"pattern": "def double"})))
    assert play("opencode", api).result.flags == []
    assert "calc.py" in str(api.requests[-1]["messages"][-1])


@pytest.mark.parametrize("forked", [False, True])
def test_codex_counts_its_subagents(play, forked):
    parent = in_turn(
        ("exec_command", {"cmd": FIX_COMMAND}),
        ("multi_agent_v1.spawn_agent", {"message": "Be my helper.", "fork_context": forked}),
        ("exec_command", {"cmd": "sleep 5"}),
    )

    def script(request):
        asked = [item for item in request["input"] if item.get("role") == "user"]
        return "Done." if "Be my helper." in str(asked) else parent(request)

    api = MockApi(script=script)
    result = play("codex", api).result
    assert api.answered == 5, [tool.get("name") or tool for tool in api.requests[0]["tools"]]
    assert (result.input_tokens, result.cost_basis) == (5 * INPUT, "estimate")
    assert (result.steps, result.tool_calls) == (5, 3)


@pytest.mark.parametrize(
    ("preset", "switch", "key", "url"),
    [
        ("claude-code", "BEDROCK", "AWS_BEARER_TOKEN_BEDROCK", "ANTHROPIC_BEDROCK_BASE_URL"),
        ("claude-code", "FOUNDRY", "ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_FOUNDRY_BASE_URL"),
        ("claude-code", "VERTEX", "GOOGLE_API_KEY", "ANTHROPIC_VERTEX_BASE_URL"),
        ("gemini-cli", "VERTEXAI", "GOOGLE_API_KEY", "GOOGLE_VERTEX_BASE_URL"),
    ],
)
def test_a_cloud_that_the_shell_chooses_is_used(play, monkeypatch, home, preset, switch, key, url):
    def script(request):
        # On Bedrock, the first call only checks that the model is available.
        return (
            ("Bash", {"command": FIX_COMMAND})
            if len(request.get("messages", ())) == 1 and request.get("tools")
            else None
        )

    api = MockApi(script=script)
    prefix = "CLAUDE_CODE" if preset == "claude-code" else "GOOGLE_GENAI"
    variables = {f"{prefix}_USE_{switch}": "true", key: KEY, url: f"http://{api.address}"}
    variables |= {"AWS_REGION": "eu-west-1", "CLOUD_ML_REGION": "global"}
    variables |= {"ANTHROPIC_VERTEX_PROJECT_ID": "dummy", "CLAUDE_CODE_SKIP_VERTEX_AUTH": "1"}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    # The mock cannot stand in for Google's token service, so a header carries its key.
    env = {"ANTHROPIC_CUSTOM_HEADERS": f"X-Key: {KEY}"} if switch == "VERTEX" else {}
    result = play(preset, api, env=env).result
    assert (result.outcome, result.flags) == ("resolved", [])


@pytest.mark.parametrize("preset", cases.AGENTS)
def test_a_usage_limit_after_a_good_call_is_an_error(play, preset):
    error = {"message": "You have reached your specified API usage limits."}
    # aider makes only one call.
    assert play(preset, MockApi(400, int(preset != "aider"), error)).result.outcome == "error"


@pytest.mark.parametrize("kind", ["credits_depleted", "usage_limit_reached"])
def test_codex_without_credits_or_at_its_spend_cap_is_an_error(play, kind):
    headers = {"x-codex-rate-limit-reached-type": f"workspace_owner_{kind}"}
    result = play("codex", MockApi(429, 1, {"type": "usage_limit_reached"}, headers=headers)).result
    assert result.outcome == "error"
    assert "the account's" in result.reason


@pytest.mark.parametrize("window", ["five_hour", "seven_day"])
def test_claude_code_at_a_subscriptions_limit_is_not_retried(play, window):
    limit = {"status": "rejected", "representative-claim": window, "reset": "4102444800"}
    headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in limit.items()}
    api = MockApi(429, 1, headers=headers)
    env = {"CLAUDE_CODE_OAUTH_TOKEN": KEY, "ANTHROPIC_BASE_URL": f"http://{api.address}"}
    assert "usage limit is reached" in play("claude-code", api, env=env).result.reason
