import json
import shutil
import subprocess
import sys
from pathlib import Path

from tests.repositories import Repository

SUITE = Path(__file__).parent.parent / "example_suite"


def test_it_runs_in_a_new_clone_and_leaves_it_clean(repo):
    shutil.copytree(SUITE, repo.path / "example_suite")
    repo.commit("Add the example")
    clone = Repository(repo.path.with_name("clone"))
    clone.git("pull", "--quiet", str(repo.path), "main")

    command = "--bakeoff example_suite/tasks.jsonl --agents example_suite/agents.json -n 2"
    results = repo.path / "results.jsonl"
    finished = subprocess.run(
        [sys.executable, "-m", "pytest", *command.split(), f"--bakeoff-results={results}"],
        cwd=clone.path,
        capture_output=True,
        text=True,
    )

    assert finished.returncode == 0, finished.stdout + finished.stderr
    assert finished.stdout.count("Of 4 tasks: 1 flagged.") == 2  # Before the run, and after it.
    assert clone.git("status", "--porcelain") == ""
    rows = sorted(map(json.loads, results.read_text().splitlines()), key=lambda row: row["task"])

    def verdicts(agent):
        return [(row["reason"] or "passed").split(";")[0] for row in rows if row["agent"] == agent]

    assert verdicts("gold") == ["passed"] * 4
    assert verdicts("noop") == ["the agent changed nothing"] * 4
    assert verdicts("scripted") == [
        "1 hidden test did not pass",
        "1 regression test did not pass",
        "passed",
        "passed",
    ]


def test_the_committed_tasks_are_what_the_script_makes(tmp_path):
    subprocess.run([sys.executable, SUITE / "regenerate.py", tmp_path], check=True)

    def tasks(folder):
        # The evidence quotes pytest, whose words change between versions.
        lines = (folder / "tasks.jsonl").read_text().splitlines()
        return [json.loads(line) | {"validation": None} for line in lines]

    assert tasks(tmp_path) == tasks(SUITE), "Run `python example_suite/regenerate.py`."
