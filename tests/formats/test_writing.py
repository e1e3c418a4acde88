from contextlib import closing

import pytest

from pytest_bakeoff.formats.writing import LineAppender, replace_file


def cut_short(path):
    with path.open("a") as stream:
        stream.write("hal")


@pytest.mark.parametrize(
    ("disturb", "expected"),
    [
        (lambda path: None, "one\ntwo\n"),
        (lambda path: replace_file(path, ["ONE\n"]), "ONE\ntwo\n"),
        (lambda path: path.unlink(), "two\n"),
        (cut_short, "one\nhal\ntwo\n"),
    ],
    ids=["untouched", "replaced", "removed", "added-to"],
)
def test_a_line_is_saved_at_once_whatever_happened_to_the_file(tmp_path, disturb, expected):
    path = tmp_path / "lines"
    with closing(LineAppender(path)) as appender:
        appender.append("one\n")
        disturb(path)
        appender.append("two\n")

        assert path.read_text() == expected
