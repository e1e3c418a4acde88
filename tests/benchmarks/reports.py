"""Reports of large runs, against their targets. Run: python -m tests.benchmarks.reports"""

import os
import random
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path
from typing import get_args

import psutil

from pytest_bakeoff.formats.results import FailureKind
from pytest_bakeoff.formats.tasks import TaskKind
from tests.browser import open_browser
from tests.reports.trajectories import step, write_trajectory
from tests.store.rows import row, write_rows

AXES = {"model": ["small", "large"], "style": ["plain", "tdd"], "skills": ["bare", "skills"]}
GRID = [dict(zip(AXES, values, strict=True)) for values in product(*AXES.values())]
TRIALS, STEPS = 5, 20
PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def generate(trials, artifacts=None):
    chance = random.Random(0)
    for number in range(trials // TRIALS // len(GRID)):
        task, ease = describe_task(number, chance), chance.uniform(-0.4, 0.4)
        for (index, axes), trial in product(enumerate(GRID), range(1, TRIALS + 1)):
            passed = chance.random() < 0.5 + 0.2 * (axes["skills"] == "skills") + ease
            folder = artifacts and artifacts / "v1" / str(index) / task["task"] / f"trial-{trial}"
            if folder:
                write_artifacts(folder, task["task"], passed, chance)
            yield row(
                "resolved" if passed else "unresolved",
                **task,
                **describe_work(axes, passed, chance),
                agent="/".join(["claude", *axes.values()]),
                experiment="claude",
                axes=axes,
                matrix_index=index,
                trial=trial,
                sandbox="bubblewrap",
                agent_config={"preset": "claude-code", "model": axes["model"], "timeout": 1800},
                cutoff="2024-06",
                finished_at=f"2025-01-01T00:00:00.{number:06}+00:00",
                artifacts=folder and str(folder),
            )


def describe_task(number, chance):
    repo, language = (("shop", "python"), ("router", "go"))[number % 2]
    return {
        "task": f"{repo}-{number * 2654435761 % 16**7:07x}",
        "repo": repo,
        "language": language,
        "kind": chance.choice(get_args(TaskKind)),
        "solution_lines": chance.randrange(1, 80),
        "fixed_date": f"2024-{number % 12 + 1:02}-15T12:00:00+00:00",
        "task_digest": f"{number:016x}",
    }


def describe_work(axes, passed, chance):
    failure = {
        "reason": "1 hidden test did not pass: assert 3 == 4",
        "failed_tests": ["tests/test_parser.py::test_empty_input"],
        "failure_kind": chance.choice(get_args(FailureKind)),
    }
    stray = ["scratch.py"] * (chance.random() < 0.1)
    return ({"checks": {"lint": chance.random() < 0.9, "types": None}} if passed else failure) | {
        "cost_usd": (0.9 if axes["model"] == "large" else 0.3) * chance.uniform(0.5, 1.5),
        "agent_seconds": chance.uniform(20, 200),
        "input_tokens": chance.randrange(10**6),
        "patch_lines": chance.randrange(1, 100),
        "patch_files": 2,
        "stray_files": len(stray),
        "stray_paths": stray,
        "steps": STEPS,
        "tool_calls": STEPS,
        "mcp_calls": {"docs": chance.randrange(3)},
        "skill_uses": {"review": chance.randrange(2)} if axes["skills"] == "skills" else None,
    }


def write_artifacts(folder, task, passed, chance):
    folder.mkdir(parents=True)
    (folder / "prompt.md").write_text(f"Mend the parser of {task}.\n" * 40)
    lines = {"output.txt": 300, "patch.diff": 40, "tests.log": 100}
    for name, count in (lines | {"checks.log" if passed else "failure.txt": 30}).items():
        (folder / name).write_text(f'+    value = parse("{chance.random()}")\n' * count)
    steps = [step(number, output=f"{chance.random()}\n" * 50) for number in range(1, STEPS + 1)]
    write_trajectory(folder, steps)


def report(*arguments):
    """Seconds on the clock, seconds of CPU, and the most memory in MB."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "pytest_bakeoff", "report", *map(str, arguments)]
    _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
    assert status == 0
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes


def measure_text(folder):
    results = write_rows(folder / "many.jsonl", generate(100_000))
    seconds, cpu, megabytes = report(results, "-o", folder / "report.txt")
    print(f"100,000 trials as text: {seconds:.1f} s ({cpu:.1f} s of CPU), {megabytes:.0f} MB")
    return seconds < 5 and megabytes < 500


def browser_cpu():
    return sum(sum(each.cpu_times()[:4]) for each in psutil.Process().children(recursive=True))


def measure_page(folder):
    results = write_rows(folder / "some.jsonl", generate(5_000, artifacts=folder / "artifacts"))
    page = folder / "report.html"
    seconds, cpu, _ = report(results, "--format", "html", "-o", page)
    megabytes = page.stat().st_size / 2**20
    print(f"5,000 trials as a page of {megabytes:.0f} MB: {seconds:.1f} s ({cpu:.1f} s of CPU)")
    with open_browser() as tab:
        tab.call("Network.disable")  # It would copy the page.
        (empty := folder / "empty.html").touch()
        tab.open(empty)
        time.sleep(10)  # The browser's own start is not measured.
        before = browser_cpu()
        tab.open(page)
        seconds = tab.evaluate(f"{PAINTED}.then(() => performance.now())") / 1000
        cpu = browser_cpu() - before
    print(f"  loaded and painted in {seconds:.1f} s ({cpu:.1f} s of CPU in all its processes)")
    return seconds < 2


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        met = [measure(Path(temporary)) for measure in (measure_text, measure_page)]
    sys.exit(0 if all(met) else "A target is missed: text in 5 s and 500 MB, the page in 2 s.")
