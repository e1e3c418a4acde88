import json
import os
import subprocess
import sys
import tempfile

from pytest_bakeoff.cli import demo, main
from pytest_bakeoff.demo import steps
from tests.test_examples import ROOT, TUTORIAL, blocks_in, run


def test_the_demo_prints_what_the_readme_and_the_tutorial_show(tmp_path):
    places = dict.fromkeys(("HOME", "TMPDIR", "BAKEOFF_CACHE"), str(tmp_path))
    (tmp_path / "pytest.ini").write_text("[pytest]\nrequired_plugins = absent\n")
    finished = subprocess.run(
        [sys.executable, "-m", "pytest_bakeoff", "demo", "--keep", "demo"],
        cwd=tmp_path,
        env=os.environ | places | {"PYTEST_ADDOPTS": "-k nothing"},
        capture_output=True,
        text=True,
    )

    folder, output = tmp_path / "demo", finished.stdout + finished.stderr
    assert finished.returncode == 0, output
    assert sorted(path.name for path in tmp_path.iterdir()) == ["demo", "pytest.ini"]
    assert "See `bakeoff audit`" not in output
    assert (folder / steps.PAGE).as_uri() in output
    assert "I will read the code." in (folder / steps.PAGE).read_text("utf-8")
    (in_readme,) = [block for _, block in blocks_in(ROOT / "README.md") if "script/small" in block]
    (_, opening), *blocks = blocks_in(TUTORIAL)
    assert opening == "bakeoff demo --keep demo\ncd demo\n"
    for language, block in [("text", in_readme), *blocks]:
        if language == "sh":
            output = run(f"set -e\n{block}", folder)
        elif language == "json":
            assert (
                json.loads(block) == json.loads((folder / "agents.json").read_text())[0]["matrix"]
            )
        else:
            assert [line for line in block.splitlines() if line not in output] == [], output


def test_without_keep_nothing_is_left(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(demo, "run_demo", lambda folder, temporary: steps.write_inputs(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.chdir(tmp_path)

    assert main(["demo"]) == 0
    assert list(tmp_path.iterdir()) == []
    assert "bakeoff demo --keep" in capsys.readouterr().out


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
