"""The real CLIs, found on PATH, against a mock of their APIs: pytest -m real_agents

With RECORD=1, their output replaces the recordings that test_replay.py reads.
"""

import os
import re

import pytest

from pytest_bakeoff.agents.cli_preset import CliPreset
from pytest_bakeoff.registry import Registry
from tests.agents import cases
from tests.agents.mock_api import MockApi
from tests.agents.recording import record
from tests.programs import require_program
from tests.trials import SingleTaskRun

pytestmark = [pytest.mark.real_agents, pytest.mark.parametrize("preset", cases.AGENTS)]

# Too long for an argument, and awkward in JSON, YAML and the shell.
STATEMENT = (
    "Sums are wrong: \"1\" + '2' \\ $HOME {{ x }} \u00e9 \U0001f41b\n" + "1 + 2 is 3.\n" * 11_500
)


@pytest.fixture
def play(preset, calculator, tmp_path, monkeypatch):
    require_program(Registry().presets[preset].program)
    usage = CliPreset.usage

    def play(api, case, sandbox="bubblewrap"):
        def recorded(self, assignment, finished):
            (cases.RECORDINGS / f"{preset}-{case}.json").write_text(record(assignment, finished))
            return usage(self, assignment, finished)

        if os.environ.get("RECORD"):
            monkeypatch.setattr(CliPreset, "usage", recorded)
        with (
            api,
            SingleTaskRun(calculator, tmp_path, sandbox=sandbox, statement=STATEMENT) as task_run,
        ):
            trial = task_run.run_trial(**cases.agent_for(preset, api.address), timeout=400)
            print(trial.artifacts.get("output.txt", "")[-4000:], trial.result)
            return trial, task_run.benchmark.agents[0]

    return play


def test_it_resolves_a_task_at_the_right_cost(play, preset, sandbox_name):
    api = MockApi()
    trial, agent = play(api, "resolved", sandbox_name)
    assert (trial.result.outcome, trial.result.flags) == ("resolved", [])
    assert cases.spending(trial.result) == cases.WHOLE_RUN[preset]
    assert re.findall(r"^diff --git a/(\S+)", trial.artifacts["patch.diff"], re.M) == ["calc.py"]
    first = api.requests[0]
    assert str(first).count("1 + 2 is 3.") == 11_500
    assert "$HOME {{ x }} \u00e9 \U0001f41b" in str(first)
    offered = re.findall(r"'(?:name|type)': '([^']*)'", str(first.get("tools")))
    assert [tool for tool in offered if "web" in tool.lower()] == []
    assert re.fullmatch(r"\d+\.\d+\.\d+", agent.version())


def test_a_refused_key_is_an_error(play):
    result = play(MockApi(401), "401")[0].result
    assert result.outcome == "error"
    assert cases.FAILURES[401].reason in result.reason


def test_a_rate_limit_is_an_error_and_what_was_spent_before_it_counts(play, preset):
    result = play(MockApi(429, good_calls=1), "429")[0].result
    assert result.outcome == "error"
    assert cases.FAILURES[429].reason in result.reason
    assert cases.spending(result) == cases.BEFORE_THE_RATE_LIMIT[preset]
