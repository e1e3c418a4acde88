import json
import shlex

import pytest

from tests.agents.stand_ins import script
from tests.plugin.conftest import FIXER, NOOP, priced_agent
from tests.repositories import FIX_COMMAND

NO_SANDBOX = "--bakeoff-sandbox=none"

pytestmark = pytest.mark.usefixtures("quick_project")


@pytest.mark.parametrize(("workers", "most"), [([], 3), (["-n", "2"], 4)])
def test_the_cap_stops_new_trials_and_says_what_did_not_run(project, workers, most):
    project.agents(priced_agent("a", 1))
    run = project.run("--bakeoff-trials=8", "--bakeoff-max-cost=2.5", *workers)
    ran = len(project.results())
    assert 3 <= ran <= most
    assert run.ret == pytest.ExitCode.INTERRUPTED
    run.stdout.fnmatch_lines([f"a: {8 - ran} trials did not run, because the cap of $2.50*"])


def test_the_cap_says_so_if_it_cannot_see_a_cost_and_a_free_agent_is_not_unknown(project):
    project.agents(FIXER, priced_agent("free", 0))
    run = project.run("--bakeoff-max-cost=1")
    assert run.ret == 0
    run.stdout.fnmatch_lines(
        ["Warning: the cap cannot see the cost of fixer.*", "*cost of fixer, so*"]
    )
    assert [row["cost_usd"] for row in project.results()] == [None, 0]


def test_a_run_starts_with_a_forecast_from_earlier_runs(project):
    project.agents(priced_agent("a", 2))
    project.run().stdout.fnmatch_lines(["1 trial to run. No earlier run*"])
    project.run("--bakeoff-trials=3").stdout.fnmatch_lines(["3 trials to run. From earlier*$6.00."])


def test_an_agent_is_stopped_after_identical_errors_and_the_others_go_on(project):
    project.agents({"name": "missing", "command": "no-such-agent"}, NOOP)
    run = project.run("--bakeoff-trials=5")
    assert [row["agent"] for row in project.results()].count("missing") == 3
    assert [row["agent"] for row in project.results()].count("noop") == 5
    run.stdout.fnmatch_lines(["missing: 2 trials did not run*", "missing was stopped: *"])


@pytest.mark.parametrize("limit", ["session", "weekly"])
def test_a_subscriptions_limit_stops_the_agent_until_the_run_is_resumed(project, limit):
    event = {"type": "result", "is_error": True, "api_error_status": 429}
    event["result"] = f"You've hit your {limit} limit, resets 3pm"
    reset = project.path / "reset"
    limited = f"echo {shlex.quote(json.dumps(event))}; exit 1"
    text = f"#!/bin/sh\n[ -e {reset} ] || {{ {limited}; }}\n[ $1 = --version ] || {FIX_COMMAND}\n"
    program = script(project.path / "claude", text)
    agent = {"name": "a", "preset": "claude-code", "program": str(program), "retry_wait": 0}
    project.agents({**agent, "env": {"ANTHROPIC_API_KEY": "dummy"}})
    run = project.run("--bakeoff-trials=3", NO_SANDBOX)
    assert [(row["outcome"], row["attempts"]) for row in project.results()] == [("error", 1)]
    run.stdout.fnmatch_lines(["a: 2 trials did not run*usage limit*", "*--bakeoff-resume*"])
    reset.touch()
    assert project.run("--bakeoff-trials=3", NO_SANDBOX, "--bakeoff-resume").ret == 0
    assert [row["outcome"] for row in project.results()[1:]] == ["resolved"] * 3


def test_max_parallel_holds_across_workers(project):
    busy = project.path / "busy"
    alone = f"mkdir {busy} || exit 127; sleep 0.5; rmdir {busy}"
    project.agents({"name": "a", "command": alone, "max_parallel": 1})
    assert project.run("--bakeoff-trials=4", "-n", "2", NO_SANDBOX).ret == 0
    assert len(project.results()) == 4


def test_a_preset_without_its_program_is_announced_and_costs_nothing(project):
    project.agents({"name": "a", "preset": "codex", "program": "no-such-codex"})
    project.run().stdout.fnmatch_lines(["Warning: a cannot run here: *"])
    (row,) = project.results()
    assert (row["outcome"], row["fault"], row["cost_usd"]) == ("error", "agent", 0)
