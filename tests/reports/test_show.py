import os

import pytest

from pytest_bakeoff.reports.artifacts import read_artifact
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
