"""Trajectories from what the real CLIs wrote. test_real_trajectories.py records that."""

import json
import runpy
from pathlib import Path

import pytest

from pytest_bakeoff.agents.agent import Agent, load_agents
from pytest_bakeoff.agents.base import Usage
from pytest_bakeoff.agents.steps import StepLog
from pytest_bakeoff.formats.trajectory import read_trajectory
from pytest_bakeoff.sandbox.base import Finished
from pytest_bakeoff.trial.redaction import Redactor, secrets_of
from pytest_bakeoff.trial.trajectory import RecordedTrajectory, record_trajectory
from tests.agents import tool_cases
from tests.agents.stand_ins import assign
from tests.agents.test_replay import Replay
from tests.agents.tool_cases import valid_atif

every_preset = pytest.mark.parametrize("preset", tool_cases.PRESETS)
ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def no_installed_cli(monkeypatch):
    monkeypatch.setattr(Agent, "version", lambda self: "1.2.3")


def replay_of(preset, folder, edits=()):
    return Replay(folder, preset, "tools", edits, **tool_cases.tools_for(preset, folder))


def recorded(replay):
    agent, assignment, finished = replay.agent, replay.assignment, replay.finished
    usage = agent.preset.usage(assignment, finished)
    return record_trajectory(agent, assignment, finished, usage, Redactor(secrets_of(agent)))


def counts_of(run):
    return run.steps, run.tool_calls, run.mcp_calls, run.skill_uses


@every_preset
def test_the_steps_show_the_servers_and_skills_that_were_used(tmp_path, preset):
    replay = replay_of(preset, tmp_path)
    flags = replay.agent.preset.flags(replay.assignment, replay.finished)
    run = recorded(replay)
    tool_cases.check_trajectory(preset, run.text, run, list(map(str, flags)))


@pytest.mark.parametrize("preset", [*tool_cases.SCRIPTS, "aider"])
def test_a_run_that_is_cut_short_keeps_its_earlier_steps(tmp_path, preset):
    replay = replay_of(preset, tmp_path)
    whole = recorded(replay)

    def cut(text):
        """Return a text that ends in the middle of the last reply."""
        return text.rpartition("Tokens:")[0] or text.partition("Done.")[0]

    for path in replay.files:
        path.write_text(cut(path.read_text()))
    replay.finished = Finished(-9, cut(replay.finished.stdout), "", 1, exceeded="time limit")
    run = recorded(replay)
    assert run.steps == whole.steps - 1
    assert valid_atif(run.text).notes == "The agent was stopped at its time limit."


def test_counts_are_unknown_if_the_output_lost_its_middle(tmp_path):
    replay = replay_of("claude-code", tmp_path)
    stdout = replay.finished.stdout
    kept = stdout[: stdout.index("lookup")] + stdout[stdout.index("Launching skill") :]
    replay.finished = Finished(0, kept, "", 1, truncated=True)
    run = recorded(replay)
    trajectory = valid_atif(run.text)
    assert counts_of(run) == (None,) * 4
    assert "steps may be missing" in trajectory.notes
    assert trajectory.steps[-1].message == "Done."


@every_preset
def test_garbage_gives_the_prompt_alone_and_no_counts(tmp_path, preset):
    replay = replay_of(preset, tmp_path)
    garbage = '\0{"type": "assistant", "message": 1, "part": [], "messages": [2]}\n{"type": "'
    for path in replay.files:
        path.write_text(garbage)
    replay.finished = Finished(1, garbage, "", 1)
    run = recorded(replay)
    trajectory = valid_atif(run.text)
    assert counts_of(run) == (None,) * 4
    assert [step.message for step in trajectory.steps] == ["Fix it."]
    assert trajectory.notes == "No reply of the model was found."


def test_a_skill_that_the_cli_could_not_load_was_not_used(tmp_path):
    succeeded = '\\"content\\": \\"Launching skill: sums\\"'
    edits = [(succeeded, '\\"content\\": \\"Unknown skill\\", \\"is_error\\": true')]
    run = recorded(replay_of("claude-code", tmp_path, edits))
    assert run.skill_uses == {"adding": 0, "unused": 0}


def test_what_opencodes_subagent_used_is_unknown(tmp_path):
    edits = [('\\"tool\\": \\"bash\\"', '\\"tool\\": \\"task\\"')]
    assert counts_of(recorded(replay_of("opencode", tmp_path, edits))) == (4, 3, None, None)


def test_what_a_forked_codex_session_repeats_counts_once(tmp_path):
    replay = replay_of("codex", tmp_path)
    whole = recorded(replay)
    replay.files[0].with_name("subagent.jsonl").write_text(replay.files[0].read_text())
    assert counts_of(recorded(replay)) == counts_of(whole)


def test_a_step_ends_where_the_model_goes_on_after_a_result():
    log = StepLog()
    for piece in ("Two ", "calls."):
        log.say(piece)
    log.call("a", "read", '{"path": "calc.py"}')
    log.call("b", "patch", "*** Begin Patch")
    log.result("b", [{"type": "text", "text": "Patched."}, {"type": "image", "data": "AAAA"}])
    log.say("Done.")
    log.result("a", "Late.")
    log.result("unknown", "Dropped.")
    first, second = log.steps
    assert (first.message, second.message, second.results) == ("Two calls.", "Done.", [])
    arguments = [call.arguments for call in first.tool_calls]
    assert arguments == [{"path": "calc.py"}, {"input": "*** Begin Patch"}]
    assert [result.content for result in first.results] == ["Patched.\n[image]", "Late."]


def tinker_run(folder, path, *events):
    (folder / "agents.json").write_text('[{"name": "t", "preset": "tinker"}]')
    presets = {"tinker": runpy.run_path(str(ROOT / path))["Tinker"]()}
    [agent] = load_agents(folder / "agents.json", presets)
    finished = Finished(0, "\n".join(map(json.dumps, events)), "", 1)
    return record_trajectory(agent, assign(agent), finished, Usage(7, 1), Redactor(()))


def test_a_plugins_preset_gives_steps_and_its_bugs_are_only_noted(tmp_path):
    example, reply = "docs/examples/tinker_preset.py", {"type": "reply", "text": "Hello."}
    tool = {"type": "tool", "id": "1", "name": "ls", "arguments": {}, "output": "calc.py"}
    assert counts_of(tinker_run(tmp_path, example, reply, tool)) == (1, 1, {}, {})
    broken = tinker_run(tmp_path, example, reply, {"type": "tool"})
    trajectory = read_trajectory(broken.text)
    assert counts_of(broken) == (None,) * 4
    assert trajectory.notes == "The agent's steps could not be read. KeyError: 'id'"
    assert trajectory.final_metrics.total_prompt_tokens == 7


def test_a_preset_without_steps_has_no_trajectory(tmp_path):
    old = "tests/compatibility/plugins-0.1.0/tinker_preset.py"
    assert tinker_run(tmp_path, old, {"type": "reply"}) == RecordedTrajectory()
