import json
from pathlib import Path

import pytest

from pytest_bakeoff.cli import main
from pytest_bakeoff.store.database import Database
from tests.store.rows import rows, write_rows


@pytest.fixture
def bakeoff(tmp_path, monkeypatch, capsys):
    """Runs a command beside runs.db, which holds a good v1 and a bad v2, and a file of each."""
    monkeypatch.chdir(tmp_path)
    with Database(Path("runs.db")) as database:
        for label, grid in (("v1", "P " * 6), ("v2", "F " * 6)):
            results = rows(grid, label=label, cost_usd=1)
            write_rows(Path(f"{label}.jsonl"), results)
            for result in results:
                database.add(result)
    return lambda command: (main(command.split()), *capsys.readouterr())


def test_report_takes_the_latest_run_and_says_so_on_stderr(bakeoff):
    code, out, err = bakeoff("report runs.db v2.jsonl --format json")
    assert (code, json.loads(out)["label"], json.loads(out)["cost_usd"]) == (0, "v2", 6)
    assert "latest" in err


def test_report_writes_the_chosen_run_to_a_file(bakeoff):
    assert bakeoff("report runs.db --label v1 -o out/v1.txt") == (0, "", "")
    assert Path("out/v1.txt").read_text() == bakeoff("report v1.jsonl")[1]


@pytest.mark.parametrize("output", ["./v1.jsonl", "runs.db"])
def test_report_never_overwrites_its_source_or_a_database(bakeoff, output):
    before = Path(output).read_bytes()
    assert bakeoff(f"report v1.jsonl -o {output}")[0] == 2
    assert Path(output).read_bytes() == before


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ("--db runs.db --baseline v1 --current v2", 0),
        ("--db runs.db --baseline v1 --current v2 --fail-on-regression", 1),
        ("--db runs.db --baseline v1.jsonl --current v2 --fail-on-regression", 1),
        ("--baseline v1.jsonl --current v2.jsonl --fail-on-regression", 1),
    ],
)
def test_drift_exits_1_on_a_regression_only_when_asked(bakeoff, options, code):
    exit_code, out, _ = bakeoff(f"drift {options} --json")
    assert (exit_code, json.loads(out)["regression"]) == (code, True)


def test_drift_passes_an_improvement_and_fails_with_nothing_to_compare(bakeoff):
    write_rows(Path("other.jsonl"), rows("P", agent="other"))
    gate = "drift --fail-on-regression --baseline v2.jsonl --current"
    assert (bakeoff(f"{gate} v1.jsonl")[0], bakeoff(f"{gate} other.jsonl")[0]) == (0, 1)


def test_min_overlap_lets_a_small_part_of_the_baseline_pass(bakeoff):
    write_rows(Path("part.jsonl"), rows("P P", label="v3"))
    gate = "drift --fail-on-regression --baseline v1.jsonl --current part.jsonl"
    assert [bakeoff(gate + more)[0] for more in ("", " --min-overlap 33%")] == [1, 0]
    report = "report part.jsonl --baseline v1.jsonl"
    assert "No regression." not in bakeoff(report)[1]
    assert "No regression." in bakeoff(f"{report} --min-overlap 33")[1]


def test_a_label_in_the_named_database_wins_over_a_file_of_that_name(bakeoff):
    Path("v1").write_text("release notes")
    assert bakeoff("drift --db runs.db --baseline v1 --current v2")[0] == 0


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("report missing.db", "missing.db: No such file"),
        ("report runs.db --label v3", "no run is labelled 'v3'"),
        ("drift --baseline v1 --current v2", "--db"),
        ("drift --db missing.db --baseline v1 --current v2", "no database missing.db"),
        ("drift --db runs.db --baseline v1 --current v3", "no run is labelled 'v3'"),
    ],
)
def test_bad_input_exits_2_and_creates_nothing(bakeoff, command, message):
    before = set(Path().iterdir())
    code, out, err = bakeoff(command)
    assert (code, out, set(Path().iterdir())) == (2, "", before)
    assert message in err


@pytest.mark.parametrize("value", ["-5", "nan", "much"])
def test_a_threshold_must_be_a_percentage(bakeoff, capsys, value):
    with pytest.raises(SystemExit, match="2"):
        bakeoff(f"drift --baseline v1 --current v2 --max-cost-increase={value}")
    assert "is not a percentage" in capsys.readouterr().err
