import os
import random
import signal
import sqlite3
import time
from collections import Counter
from contextlib import closing, suppress

import psutil
import pytest

from tests.plugin.conftest import FIXER, GOLD, NOOP, priced_agent
from tests.repositories import FIX_COMMAND

RESUME, NO_SANDBOX = "--bakeoff-resume", "--bakeoff-sandbox=none"

pytestmark = pytest.mark.usefixtures("quick_project")


def wait_for(condition):
    deadline = time.monotonic() + 100
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def lines(path):
    return path.read_text().split() if path.exists() else []


def stop(process, number):
    """Signal the run's process group, and wait until nothing that it started is alive."""
    with suppress(psutil.Error, ProcessLookupError):
        descendants = psutil.Process(process.pid).children(recursive=True)
        os.killpg(process.pid, number)
        process.wait()
        wait_for(lambda: not any(map(is_alive, descendants)))
    process.wait()


def is_alive(process):
    with suppress(psutil.Error):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize("workers", [[], ["-n", "2"]])
def test_runs_killed_at_many_points_end_with_one_result_for_each_trial(project, workers):
    rng = random.Random(len(workers))
    starts = project.path / "starts"
    command = f'echo "$$" | tee -a {starts} > mark; {FIX_COMMAND}'
    project.agents(priced_agent("a", 1, command))
    options = ["--bakeoff-trials=14", RESUME, NO_SANDBOX, *workers]
    recorded, signals = (
        [],
        [signal.SIGKILL, signal.SIGINT, signal.SIGKILL, signal.SIGTERM, signal.SIGKILL],
    )
    for number in signals:
        before = len(lines(starts))
        run = project.start(*options)
        wait_for(lambda run=run, n=before: len(lines(starts)) > n or run.poll() is not None)
        time.sleep(rng.uniform(0, 0.25))
        stop(run, number)
        recorded += project.results()
        with (project.path / "out.jsonl").open("a") as stream:
            stream.write('{"format":1,"label":"ru')
    assert project.run(*options).ret == 0

    results = project.results()
    assert Counter(row["trial"] for row in results) == Counter(range(1, 15))
    assert {row["outcome"] for row in results} == {"resolved"}
    assert all(row in results for row in recorded)
    # Only a start that a signal cut off is repeated, and each such start is on the bill.
    assert len(lines(starts)) <= sum(row["attempts"] for row in results) <= 14 + 2 * len(signals)
    assert all((row["cost_basis"] == "lower-bound") == (row["attempts"] > 1) for row in results)
    with closing(sqlite3.connect(project.path / ".bakeoff/bakeoff.db")) as database:
        assert database.execute("SELECT count(*) FROM results").fetchone() == (14,)


@pytest.mark.parametrize("killed", ["run", "worker"])
def test_a_captured_patch_is_regraded_and_not_paid_for_again(project, killed):
    project.tasks({"repro_command": "python -c 'import calc; assert calc.add(1, 1)'"})
    starts, grading = project.path / "starts", project.path / "grading"
    stall_once = (
        f"import os, time; os.path.exists('{grading}') or time.sleep(os.mkdir('{grading}') or 60)"
    )
    project.agents(
        priced_agent("a", 2, f'echo x >> {starts}; {FIX_COMMAND}; echo "{stall_once}" >> calc.py')
    )
    run = project.start(NO_SANDBOX, *(["-n", "1"] if killed == "worker" else []))
    wait_for(grading.exists)
    if killed == "worker":
        psutil.Process(run.pid).children()[0].kill()
        assert run.wait() == 1
        assert project.outcomes() == [("a", 1, "error")]
    else:
        stop(run, signal.SIGKILL)
    assert project.run(NO_SANDBOX, RESUME).ret == 0
    assert lines(starts) == ["x"]
    assert project.results()[-1]["outcome"] == "resolved"
    assert sum(row["cost_usd"] for row in project.results()) == 2


def test_resuming_runs_only_errors_and_new_trials(project):
    project.agents(GOLD, {**FIXER, "command": "no-such-agent"})
    project.run("--bakeoff-label=v1")
    project.agents(GOLD, FIXER)
    run = project.run(RESUME, "--bakeoff-trials=2", "-n", "1")
    run.stdout.fnmatch_lines(["1 finished earlier, 3 trials to run*", "fixer *2/2*", "gold *2/2*"])
    assert len(project.results()) == 5
    assert project.run(RESUME, "--bakeoff-trials=2").ret == 0
    assert len(project.results()) == 5


def test_a_results_file_alone_is_enough_to_resume(project):
    project.run("--bakeoff-label=v1", "-k", "gold")
    project.run(RESUME, "--bakeoff-db=new.db")
    assert [(row["label"], row["agent"]) for row in project.results()] == [
        ("v1", "gold"),
        ("v1", "noop"),
    ]


@pytest.mark.parametrize("changed", ["task 'add'", "agent 'noop'", "--bakeoff-disqualify-flagged"])
def test_a_changed_task_agent_or_rule_is_never_mixed_in(project, changed):
    project.agents(NOOP)
    project.run()
    if "task" in changed:
        project.tasks({"statement": "Reworded."})
    elif "agent" in changed:
        project.agents({**NOOP, "timeout": 5})
    run = project.run(RESUME, "--bakeoff-trials=2", *[changed] * changed.startswith("--"))
    assert run.ret == pytest.ExitCode.USAGE_ERROR
    run.stderr.fnmatch_lines([f"*{changed} has changed*"])


def test_a_rate_limited_trial_runs_again_and_both_attempts_are_billed(project):
    limited = "echo 'API Error: 429 rate_limit_error' >&2; exit 1"
    command = f"if mkdir {project.path}/tried; then {limited}; fi; {FIX_COMMAND}"
    project.agents(priced_agent("a", 1.5, command, retries=0))
    assert project.run(NO_SANDBOX).ret == 1
    project.run(NO_SANDBOX, RESUME).stdout.fnmatch_lines(["*1 scored trial, $3.00 spent"])


def test_two_runs_share_a_database_but_not_a_label(project):
    started = project.path / "started"
    project.agents({"name": "a", "command": f"mkdir {started} && sleep 60"})
    first = project.start("--bakeoff-label=v1", NO_SANDBOX)
    try:
        wait_for(started.exists)
        project.run("--bakeoff-label=v1", RESUME).stderr.fnmatch_lines(["*still going*"])
        assert project.run("--bakeoff-label=v2", NO_SANDBOX).ret == 0
    finally:
        stop(first, signal.SIGTERM)


def test_a_full_disk_stops_the_spending_and_loses_nothing(project):
    # The agent turns the results file into one that cannot be added to.
    out = project.path / "out.jsonl"
    project.agents(
        priced_agent("a", 1, f"[ -e {out}.full ] || {{ touch {out}.full; rm {out}; mkdir {out}; }}")
    )
    run = project.run("--bakeoff-trials=3", NO_SANDBOX)
    assert run.ret == 1
    run.stdout.fnmatch_lines(["a: 2 trials did not run*", "Not all results are stored*"])
    out.rmdir()
    assert project.run("--bakeoff-trials=3", NO_SANDBOX, RESUME).ret == 0
    assert [(row["trial"], row["attempts"]) for row in project.results()] == [
        (1, 1),
        (2, 1),
        (3, 1),
    ]


def test_shards_split_the_trials_between_them(project):
    project.tasks(*({"id": f"t{number}"} for number in range(3)))
    project.agents(NOOP)
    for shard in ("1/2", "2/2"):
        assert project.run(f"--bakeoff-shard={shard}", "--bakeoff-label=v1").ret == 0
    parts = [(row["task"], row["shard"], row["planned"]) for row in project.results()]
    assert parts == [("t0", "1/2", 2), ("t2", "1/2", 2), ("t1", "2/2", 1)]
