"""Commands that write a trajectory, and what is stored of it."""

import json
import os

import pytest

from pytest_bakeoff.errors import InputError
from pytest_bakeoff.formats.trajectory import read_trajectory
from pytest_bakeoff.sandbox.base import Finished
from pytest_bakeoff.trial.redaction import Redactor
from pytest_bakeoff.trial.trajectory import record_trajectory
from pytest_bakeoff.trial.trajectory_text import LARGEST_TRAJECTORY
from tests.agents import tool_cases
from tests.agents.stand_ins import assign, load
from tests.agents.tool_cases import valid_atif
from tests.repositories import FIX_COMMAND
from tests.trials import write

SECRET = "dummy-secret-0123456789"


def reply(*calls, **fields):
    """Return a step of ATIF. Each call is a tool's name, its arguments and its result."""
    tool_calls, results = [], []
    for number, (name, arguments, content) in enumerate(calls):
        call_id = str(number)
        tool_calls.append({"tool_call_id": call_id, "function_name": name, "arguments": arguments})
        results.append({"source_call_id": call_id, "content": content})
    step = {"source": "agent", "message": "", "tool_calls": tool_calls}
    return {**step, "observation": {"results": results}, **fields}


@pytest.fixture
def agent(tmp_path):
    tools = tool_cases.tools_for("codex", tmp_path)
    return load(tmp_path, command="agent {mcp_config} {trajectory_file}", **tools)


def recorded(agent, written):
    assignment, finished = assign(agent), Finished(0, "", "", 1)
    if written is not None:
        text = written if isinstance(written, str) else json.dumps({"steps": written})
        assignment.prompt_file.with_name("trajectory.json").write_text(text)
    usage = agent.preset.usage(assignment, finished)
    return record_trajectory(agent, assignment, finished, usage, Redactor([SECRET]))


def test_a_trial_keeps_the_trajectory_and_its_counts(task_run, tmp_path):
    metrics = {"prompt_tokens": 100, "completion_tokens": 5, "cached_tokens": 30, "cost_usd": 0.25}
    steps = [
        reply(("mcp__my_docs__lookup", {}, tool_cases.ANSWER), metrics=metrics),
        reply(("Skill", {"skill": "adding"}, ""), metrics=metrics),
    ]
    command = write("steps", json.dumps({"steps": steps}))
    command += f"mv steps {{trajectory_file}}; cat {{mcp_config}}; {FIX_COMMAND}"
    trial = task_run.run_trial(command, **tool_cases.tools_for("codex", tmp_path))
    result, text = trial.result, trial.artifacts["trajectory.json"]
    assert (result.outcome, result.steps, result.tool_calls) == ("resolved", 2, 2)
    assert result.mcp_calls == {"my docs": 1, "idle": 0}
    assert result.skill_uses == {"adding": 1, "unused": 0}
    assert (result.input_tokens, result.cache_read_tokens, result.cost_usd) == (140, 60, 0.5)
    assert list(json.loads(trial.artifacts["output.txt"])["mcpServers"]) == ["my docs", "idle"]
    trajectory = valid_atif(text)
    assert trajectory.steps[0].message == trial.artifacts["prompt.md"]
    assert trajectory.steps[1].observation.results[0].content == "[redacted]"
    totals = trajectory.final_metrics
    assert (totals.total_prompt_tokens, totals.total_cost_usd) == (200, 0.5)


def test_a_command_that_never_sees_its_servers_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"Pass \{mcp_config\}"):
        load(tmp_path, command="agent", **tool_cases.tools_for("codex", tmp_path))


def test_a_command_without_the_placeholder_has_no_trajectory(tmp_path):
    assert recorded(load(tmp_path, command="agent"), [reply()]).text is None


def test_all_of_atif_can_be_written(agent):
    atif = pytest.importorskip("atif")
    image = {"type": "image", "source": {"media_type": "image/png", "path": "a.png"}}
    parts = [{"type": "text", "text": "See:"}, image]
    steps = [
        {"step_id": 1, "source": "system", "message": "Be brief."},
        {"step_id": 2, "source": "user", "message": parts, "timestamp": "2026-01-01T00:00:00Z"},
        reply(("look", {"at": None}, parts), step_id=3, extra={"mine": 1}),
    ]
    totals = {"total_completion_tokens": 9}
    info = {"name": "mine", "version": "1"}
    full = atif.Trajectory(
        schema_version="ATIF-v1.8", agent=info, steps=steps, final_metrics=totals
    )
    kept = valid_atif(recorded(agent, "\ufeff" + full.model_dump_json()).text)
    assert [step.message for step in kept.steps] == ["Be brief.", "See:\n[image]", ""]
    assert kept.steps[2].tool_calls[0].arguments == {"at": None}
    assert kept.final_metrics.total_completion_tokens == 9
    assert kept.final_metrics.total_prompt_tokens is None


@pytest.mark.parametrize(
    ("name", "arguments", "used"),
    [
        ("bash", {"command": "cd .agents/skills\ncat sums/SKILL.md"}, {"adding": 1}),
        ("bash", {"command": "cat\tsums/SKILL.md"}, {"adding": 1}),
        ("read", {"paths": ["/repo/.agents/skills/sums/SKILL.md"]}, {"adding": 1}),
        ("skill", {"name": "the-repositorys"}, {"the-repositorys": 1}),
        ("read", {"path": ".agents/skills/checksums/SKILL.md"}, {}),
        ("write_file", {"path": ".agents/skills/sums/SKILL.md"}, {}),
    ],
)
def test_a_skill_is_used_by_loading_or_reading_it(agent, name, arguments, used):
    run = recorded(agent, [reply((name, arguments, ""))])
    assert run.skill_uses == {"adding": 0, "unused": 0, **used}


@pytest.mark.parametrize(
    ("written", "note"),
    [
        (None, "No reply of the model was found"),
        ('{"steps": [{"source": "agent", "mess', "Unterminated string"),
        ("[]", "a list of `steps`"),
        ([{"source": "robot"}], "'robot' - at `$[0].source`"),
        ('{"steps": ' + "[" * 100_000, "RecursionError"),
    ],
    ids=["missing", "cut", "list", "field", "deep"],
)
def test_a_file_that_is_not_atif_is_explained(agent, written, note):
    run = recorded(agent, written)
    assert (run.steps, run.mcp_calls) == (None, None)
    assert note in valid_atif(run.text).notes


def test_a_total_that_no_result_could_store_is_unknown(agent):
    run = recorded(agent, [reply(metrics={"cost_usd": 1e12, "completion_tokens": 1})] * 2)
    totals = read_trajectory(run.text).final_metrics
    assert (totals.total_cost_usd, totals.total_completion_tokens) == (None, 2)


@pytest.mark.parametrize("swap", ["link", "pipe"])
def test_only_a_regular_file_is_read(agent, tmp_path, swap):
    assert recorded(agent, [reply()]).steps == 1
    path = assign(agent).prompt_file.with_name("trajectory.json")
    moved = path.rename(tmp_path / "elsewhere")
    os.mkfifo(path) if swap == "pipe" else path.symlink_to(moved)
    assert recorded(agent, None).steps is None


def test_a_secret_is_redacted_wherever_and_however_it_is_written(agent):
    # Unless it is redacted first, the second one is cut in two when the text is shortened.
    long = "x" * (10_000 - 15) + SECRET + "x" * 50_000
    step = reply(("skill", {"name": SECRET, SECRET: [SECRET]}, long), message="\ud83d" + SECRET)
    run = recorded(agent, json.dumps({"steps": [step]}).replace("dummy", "\\u0064ummy"))
    assert SECRET[:12] not in repr(run)
    assert valid_atif(run.text).steps[1].message == "?[redacted]"


def test_a_long_run_is_stored_in_part_and_counted_in_full(agent):
    steps = [reply(("mcp__idle__a", {}, "x" * 400), message=str(each)) for each in range(3000)]
    run = recorded(agent, steps)
    kept = read_trajectory(run.text)
    assert len(run.text.encode()) <= LARGEST_TRAJECTORY
    assert (run.steps, run.mcp_calls["idle"], kept.final_metrics.total_steps) == (3000, 3000, 3001)
    half = len(kept.steps) // 2
    assert kept.notes == f"{3001 - 2 * half:,} steps after step {half:,} are left out."
    assert (kept.steps[half - 1].message, kept.steps[-1].message) == (str(half - 2), "2999")
    valid_atif(run.text)
