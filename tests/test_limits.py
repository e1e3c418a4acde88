"""Past a limit comes a clear refusal, within a cap on memory and processor time."""

import json
import resource
import subprocess
import sys

import pytest


def capped():
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))


def refusal(folder, *arguments):
    command = [sys.executable, "-m", "pytest_bakeoff", *arguments]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, preexec_fn=capped)
    assert (run.returncode, "Traceback" in run.stderr) == (2, False), run.stderr
    return run.stderr


@pytest.mark.parametrize(
    ("start", "message"),
    [(b'{"id": "', "the line is over 64 MB"), (b"[\n", "at most 256 MB")],
)
def test_an_endless_file_is_not_read_to_its_end(tmp_path, start, message):
    with (tmp_path / "tasks.jsonl").open("wb") as stream:
        stream.write(start + b"    ")
        stream.truncate(2**33)
    assert message in refusal(tmp_path, "validate", "tasks.jsonl")


@pytest.mark.parametrize("depth", [101, 900, 1_000_000])
def test_deep_nesting_is_refused(tmp_path, calculator, depth):
    line = json.dumps(calculator.record)[:-1] + ', "x": ' + "[" * depth + "]" * depth + "}"
    (tmp_path / "tasks.jsonl").write_text("\n" + line)
    assert "tasks.jsonl:2: the JSON is nested too deeply" in refusal(
        tmp_path, "audit", "tasks.jsonl"
    )


def test_a_huge_patch_is_refused_in_a_file_and_passed_over_in_a_history(tmp_path, calculator, repo):
    huge = "x" * 11 * 2**20
    calculator.write_tasks(tmp_path / "tasks.jsonl", {"solution_patch": huge})
    assert "solution_patch is over 10 MB" in refusal(tmp_path, "validate", "tasks.jsonl")
    repo.commit("Start", {"a.py": "a = 1\n", "tests/test_a.py": ""})
    repo.commit("Mend the table", {"a.py": "a = 2\n", "tests/test_a.py": "b = 1\n", "table": huge})
    command = ["mine", str(repo.path), "-o", "mined.jsonl", "--no-validate"]
    assert "over 10 MB" in refusal(tmp_path, *command)


def test_too_many_trials_are_refused(tmp_path, calculator):
    calculator.write_tasks(tmp_path / "tasks.jsonl")
    (tmp_path / "agents.json").write_text('[{"name": "g", "preset": "gold"}]')
    assert "at most 200,000" in refusal(tmp_path, "run", "tasks.jsonl", "--trials", "999999999")
