"""Time and memory at the usual size and at ten times it.

python -m tests.benchmarks.growth [commits] [files] [tasks]
"""

import json
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.histories import generate
from tests.benchmarks.measuring import BAKEOFF, PYTEST, cost_of_command
from tests.repositories import TOY_ENVIRONMENT


def scanning(repo, folder):
    return cost_of_command([*BAKEOFF, "mine", repo, "--no-validate", "-o", folder / "tasks.jsonl"])


def write_run(folder, repo, tasks, test_ids):
    scanning(repo, folder)
    task = json.loads((folder / "tasks.jsonl").read_text())
    task |= {"environment": TOY_ENVIRONMENT, "fail_to_pass": ["tests/test_m0.py::test_0"]}
    task["pass_to_pass"] = [f"tests/test_many.py::test_case[{n}]" for n in range(test_ids)]
    with (folder / "tasks.jsonl").open("w") as stream:
        stream.writelines(json.dumps({**task, "id": f"t{n}"}) + "\n" for n in range(tasks))
    (folder / "agents.json").write_text('[{"name": "gold", "preset": "gold"}]')
    return [*PYTEST, "--bakeoff=tasks.jsonl"]


def commits(folder, size):
    """Scan a history."""
    return scanning(generate(folder / "repo", size, modules=500), folder)


def files(folder, size):
    """Run two trials."""
    run = write_run(folder, generate(folder / "repo", 1, files=size), 1, 0)
    return cost_of_command([*run, "--bakeoff-trials=2"], cwd=folder)


def tasks(folder, size):
    """Check and collect tasks of 2,000 test ids each."""
    run = write_run(folder, generate(folder / "repo", 1), size, 2000)
    return cost_of_command([*run, "--collect-only"], cwd=folder)


def main():
    usual = {"commits": (commits, 5000), "files": (files, 2000), "tasks": (tasks, 100)}
    for measure, smaller in map(usual.get, sys.argv[1:] or usual):
        for size in (smaller, 10 * smaller):
            with tempfile.TemporaryDirectory() as folder:
                cost = measure(Path(folder), size)
            print(
                f"{size:,} {measure.__name__}: {cost.clock:.1f} s by the clock, "
                f"{cost.processor:.1f} s of processor time, {cost.megabytes:.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    main()
