"""In a file that pytest shares with other tools, only pytest's part is restored."""

import pytest

from pytest_bakeoff.formats.settings import parse_toml
from pytest_bakeoff.languages.python.runner.pytest_runner import PytestRunner
from tests.repositories import FIX_COMMAND, make_calculator
from tests.trials import SingleTaskRun, write

restore = PytestRunner().restore_config
TABLE = "[tool.pytest.ini_options]\naddopts = '-q'\n"


def test_a_fix_in_pyproject_that_also_registers_a_marker_resolves(tmp_path):
    fix = make_calculator(tmp_path / "p", {"pyproject.toml": TABLE})
    edits = write("pyproject.toml", "markers = ['slow']\n[tool.calc]\nmended = true", ">>")
    edits += write("calc.py", "assert 'mended' in open('pyproject.toml').read()", ">>")
    with SingleTaskRun(fix, tmp_path) as task_run:
        result = task_run.result(f"{FIX_COMMAND}\n{edits}")
    assert result.outcome == "resolved", result.reason
    assert "setup-edited: pyproject.toml" in result.flags


@pytest.mark.parametrize("wanted", [TABLE, "[project]\n", None])
@pytest.mark.parametrize(
    "patched",
    [
        "[tool.a]\nb = 1\n",
        "[tool.pytest.ini_options]\nx = 1\n[tool.a]\nb = 1\n",
        "[tool.pytest]\nx = 1\n[other]\n[tool.a]\nb = 1\n[tool.pytest.ini_options]\ny = 1\n",
        "[tool]\npytest.ini_options.x = 1\na.b = 1\n",
    ],
)
def test_only_the_table_of_pytest_is_restored(patched, wanted):
    restored = restore("pyproject.toml", patched.encode(), wanted and wanted.encode())
    expected = {"a": {"b": 1}} | parse_toml(wanted or "").get("tool", {})
    assert parse_toml(restored.decode())["tool"] == expected


@pytest.mark.parametrize(("path", "name"), [("setup.cfg", "tool:pytest"), ("tox.ini", "pytest")])
def test_only_the_section_of_pytest_is_restored(path, name):
    rest, section = "[flake8]\n# Why\nignore =\n  E1\n", f"[{name}]\naddopts = -q\n"
    patched = f"[{name}]\naddopts = -k x\n{rest}".encode()
    assert restore(path, patched, f"[old]\n{section}".encode()).decode() == f"{rest}\n{section}"
    assert restore(path, patched, None).decode() == rest


@pytest.mark.parametrize("patched", [b"[tool", b"tool = 1", b"\xff"])
def test_a_file_that_cannot_be_read_is_restored_whole(patched):
    assert restore("pyproject.toml", patched, TABLE.encode()) == TABLE.encode()
