import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pytest_bakeoff.agents.base import Assignment
from pytest_bakeoff.cli import main
from pytest_bakeoff.demo import steps
from pytest_bakeoff.demo.counted_command import CountedCommand
from pytest_bakeoff.formats.agents import AgentConfig

README = Path(__file__).parents[2] / "README.md"


def test_the_demo_runs_every_step_and_leaves_nothing_behind(tmp_path):
    places = dict.fromkeys(("HOME", "TMPDIR", "BAKEOFF_CACHE"), str(tmp_path))
    (tmp_path / "pytest.ini").write_text("[pytest]\nrequired_plugins = absent\n")
    finished = subprocess.run(
        [sys.executable, "-m", "pytest_bakeoff", "demo"],
        cwd=tmp_path,
        env=os.environ | places | {"PYTEST_ADDOPTS": "-k nothing"},
        capture_output=True,
        text=True,
    )

    assert finished.returncode == 0, finished.stdout + finished.stderr
    words = " ".join(finished.stdout.replace("#", "").split())
    assert "Yield: 4 valid of 5 run" in words
    assert "solves 100% of the tasks (pass@3). It solves 0% of them every time" in words
    assert "v1, with 3 agents and 3 tasks" in words
    assert "See `bakeoff audit`" not in words
    assert "pass rate 100% 33% -67 points" in words
    assert "Regression: reliable (pass rate)." in words
    (table,) = [block for block in README.read_text().split("```") if "pass^3  cost" in block]
    assert table in finished.stdout
    assert [path.name for path in tmp_path.iterdir()] == ["pytest.ini"]


def test_a_failed_step_exits_1_and_its_files_can_be_kept(tmp_path, monkeypatch, capsys):
    write_inputs = steps.write_inputs

    def write_broken_inputs(folder):
        write_inputs(folder)
        (folder / "bakeoff.toml").write_text("broken")

    monkeypatch.setattr(steps, "write_inputs", write_broken_inputs)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    assert main(["demo", "--keep", str(tmp_path / "kept")]) == 1
    assert "`bakeoff mine wording -o tasks.jsonl` exited 2" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["kept"]
    assert "% 100" in (tmp_path / "kept/wording/wording/numbers.py").read_text()


def test_it_does_not_write_among_the_users_files(tmp_path, capsys):
    (tmp_path / "agents.json").write_text("mine")

    assert main(["demo", "--keep", str(tmp_path)]) == 2
    assert "is not empty" in capsys.readouterr().err
    assert main(["demo", "--keep", str(tmp_path / "agents.json")]) == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_trials_that_start_together_get_different_turns(tmp_path):
    config = AgentConfig(name="erratic", command="true")

    def turn(prompt):
        assignment = Assignment(config, tmp_path, prompt, tmp_path / "prompt", tmp_path, tmp_path)
        return CountedCommand().launch(assignment).variables["TURN"]

    with ThreadPoolExecutor(4) as threads:
        assert sorted(threads.map(turn, ["one task"] * 4)) == ["0", "1", "2", "3"]
    assert turn("another task") == "0"
