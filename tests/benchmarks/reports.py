"""Reports of large runs, against their targets. Run: python -m tests.benchmarks.reports"""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from tests.browser import open_browser
from tests.store.rows import row, write_rows

# Each agent's skill, and its cost for a trial.
AGENTS = {"large": (0.75, 0.9), "medium": (0.7, 0.3), "small": (0.4, 0.08), "local": (0.3, None)}
TRIALS = 5
PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def generate(trials, label="v1", artifacts=None):
    chance = random.Random(label)
    for number in range(trials // TRIALS // len(AGENTS)):
        task, ease = f"project-{number * 2654435761 % 16**7:07x}", chance.uniform(-0.4, 0.4)
        for agent, (skill, cost) in AGENTS.items():
            for trial in range(1, TRIALS + 1):
                passed = chance.random() < skill + ease
                folder = artifacts and artifacts / label / agent / task / f"trial-{trial}"
                if folder:
                    write_artifacts(folder, task, chance)
                yield row(
                    "resolved" if passed else "unresolved",
                    label=label,
                    task=task,
                    agent=agent,
                    trial=trial,
                    reason=None if passed else "1 test fails; assert 3 == 4",
                    failed_tests=[] if passed else ["tests/test_parser.py::test_empty_input"],
                    cost_usd=cost and cost * chance.uniform(0.5, 1.5),
                    agent_seconds=chance.uniform(20, 200),
                    input_tokens=chance.randrange(10**6),
                    sandbox="bubblewrap",
                    agent_config={"preset": "claude-code", "model": agent, "timeout": 1800},
                    cutoff="2024-06",
                    fixed_date=f"2024-{number % 12 + 1:02}-15T12:00:00+00:00",
                    task_digest=f"{number:016x}",
                    finished_at=f"2025-01-01T00:00:00.{number:06}+00:00",
                    artifacts=folder and str(folder),
                )


def write_artifacts(folder, task, chance):
    folder.mkdir(parents=True)
    (folder / "prompt.md").write_text(f"Mend the parser of {task}.\n" * 40)
    for name, lines in (("output.txt", 300), ("patch.diff", 40), ("tests.log", 100)):
        (folder / name).write_text(f'+    value = parse("{chance.random()}")\n' * lines)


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
