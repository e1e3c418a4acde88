import json
import os

import pytest

from pytest_bakeoff.reports.artifacts import read_artifact
from pytest_bakeoff.reports.html.budget import artifact_limits
from pytest_bakeoff.reports.steps import read_steps
from tests.reports.trajectories import step, write_trajectory
from tests.store.rows import row, rows

KEPT = "bakeoff-artifacts/v1/a/t0/trial-1"


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / ".bakeoff" / KEPT
    folder.mkdir(parents=True)
    (folder / "prompt.md").write_text("Mend it.")
    (folder / "output.txt").write_bytes(b"[bold]done[/bold] \x1b]0;title\x07 \xff")
    (folder / "patch.diff").write_text("-old\n+new\n")
    (folder / "tests.log").write_text("1 failed")
    return folder


@pytest.mark.parametrize("name", ["t0[a-1]", "tasks.jsonl::t0[a-1]"])
def test_a_trial_is_shown_whole_and_has_control_characters_escaped(command_on, folder, name):
    result = row("unresolved", flags=["odd: \x1b[2J"], failed_tests=["x"], artifacts=str(folder))
    code, out, _ = command_on([result], "show", name)
    assert (code, out.splitlines()[0]) == (0, "t0[a-1]: unresolved")
    for part in ("odd: \\x1b[2J", "Mend it.", "[bold]done[/bold]", "-old\n+new", "1 failed"):
        assert part in out
    assert "\x1b" not in out


def test_why_it_failed_comes_first_and_the_steps_are_shown(command_on, folder):
    (folder / "failure.txt").write_text("assert 4 == 3")
    failing = step(2, "[red]Again", output="1 failed\n\x1b]0;title")
    failing["observation"]["results"][0]["extra"] = {"is_error": True}
    failing["tool_calls"][0]["extra"] = {"mcp_server": "shell"}
    write_trajectory(folder, [step(1), failing], notes="One step is missing.")
    patch = {"patch_lines": 1, "patch_files": 1, "checks": {"types": None}}
    result = row("unresolved", failed_tests=["x"], artifacts=str(folder), **patch)
    out = command_on([result], "show", "t0[a-1]")[1]
    assert "patch     1 line in 1 file\nchecks    types does not count" in out
    assert out.index("assert 4 == 3") < out.index("Failed tests") < out.index("-old")
    assert (
        "2. agent (tokens: 2,000 in, 50 out)\n  [red]Again\n  > Bash (MCP server shell) (failed)\n"
        "    command: pytest -q\n    | 1 failed\n    | \\x1b]0;title\n\n[One step is missing.]"
    ) in out


def test_a_damaged_trajectory_is_said_to_be_damaged(command_on, folder):
    (folder / "trajectory.json").write_text('{"steps": [')
    out = command_on([row(artifacts=str(folder))], "show", "t0[a-1]")[1]
    assert "trajectory.json is damaged" in out


@pytest.mark.parametrize(
    ("limit", "numbers", "is_cut"),
    [
        (10**6, [*range(1, 11)], False),
        (8000, [*range(1, 11)], True),
        (1000, [1, None, 9, 10], True),
    ],
)
def test_a_long_trajectory_loses_text_and_then_whole_steps(tmp_path, limit, numbers, is_cut):
    write_trajectory(tmp_path, [step(n, output=f"<{'x' * 5000}>") for n in range(1, 11)])
    steps = read_steps(tmp_path / "trajectory.json", limit)
    assert [each.number for each in steps] == numbers
    assert [each.message for each in steps if not each.number] in ([], ["7 steps left out."])
    result = steps[-1].calls[0].result
    assert (result[0] + result[-1], "characters left out" in result) == ("<>", is_cut)
    assert len(json.dumps(steps)) < limit


def test_the_page_gives_long_texts_the_room_that_short_ones_leave(tmp_path):
    (tmp_path / "patch.diff").write_text("x" * 10)
    (tmp_path / "prompt.md").write_text("x" * 100)
    (tmp_path / "output.txt").write_text("x" * 10_000)
    limits = artifact_limits([("t0", tmp_path)] * 10, total=5200)
    assert limits["output.txt"] == (5200 - 10 * 10 - 100) / 10
    assert min(limits["patch.diff"], limits["prompt.md"]) > 100


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_a_terminal_gets_colour_unless_no_color_is_set(command_on, monkeypatch, no_color, coloured):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("NO_COLOR", no_color)
    assert ("\x1b[" in command_on([row()], "show", "t0[a-1]")[1]) == coloured


def test_artifacts_are_found_where_they_moved_with_the_results(command_on, folder):
    result = row(artifacts=f"/another/machine/.bakeoff/{KEPT}")
    assert "Mend it." in command_on([result], "show", "t0[a-1]")[1]


def test_lost_artifacts_are_said_to_be_lost(command_on):
    assert "not found at /gone" in command_on([row(artifacts="/gone")], "show", "t0[a-1]")[1]


def test_links_pipes_and_other_names_are_not_read(command_on, tmp_path):
    (tmp_path / "notes.txt").write_text("private")
    (tmp_path / "prompt.md").symlink_to("notes.txt")
    os.mkfifo(tmp_path / "output.txt")
    code, out, _ = command_on([row(artifacts=str(tmp_path))], "show", "t0[a-1]")
    assert (code, "--- " in out) == (0, False)


def test_a_long_text_loses_its_middle(tmp_path):
    (tmp_path / "long").write_text("start" + "x" * 1000 + "ended")
    assert read_artifact(tmp_path / "long", 10) == "start\n[... 1,000 bytes left out ...]\nended"


def test_the_verdict_is_shown_and_not_a_later_error(command_on):
    results = [row(), row("error"), row("unresolved", label="v2")]
    assert command_on(results, "show", "t0[a-1]", "--label=v1")[1].startswith("t0[a-1]: resolved")


@pytest.mark.parametrize(
    ("name", "remedy"),
    [("t1", "mean 't1[a-1]'?"), ("t1[b-1]", "mean 't1[a-1]'"), ("zzz", "as in 't0[a-1]'")],
)
def test_an_unknown_name_gets_the_nearest(command_on, name, remedy):
    code, _, err = command_on(rows("P F"), "show", name)
    assert (code, remedy in err) == (2, True)
