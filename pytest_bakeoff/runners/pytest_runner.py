"""pytest, which also runs unittest suites."""

from __future__ import annotations

import configparser
import os
import posixpath
import re
import secrets
import shutil
from collections.abc import Collection
from pathlib import Path

from pytest_bakeoff import hookimpl
from pytest_bakeoff.formats.settings import parse_toml
from pytest_bakeoff.runners.base import Bench, Runner, Selection, SuiteRun, file_of
from pytest_bakeoff.runners.pytest_command import pytest_arguments
from pytest_bakeoff.runners.signed_report import SignedReport

_PROBE = Path(__file__).parent / "probes" / "pytest_probe.py"
# In the order in which pytest looks for them.
_OWN_CONFIG = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini")
_SHARED_CONFIG = {"pyproject.toml": "pytest", "tox.ini": "pytest", "setup.cfg": "tool:pytest"}
LOADED_UNASKED = re.compile(
    r"(.*/)?(conftest\.py|(site|user)customize(\.\w+|/.*)|[^/]*\.pth|[^/]*-info/entry_points\.txt)"
)
RUNNER_MODULE = re.compile(r"(src/)?(_?pytest|pluggy|unittest)(\.(py|pyc|[^/]*so)|/__init__\..*)")
_PLANTED = """\
import unittest


def test_{0}():
    assert {0!r} == {1!r}


class Test{1}(unittest.TestCase):
    def test_{1}(self):
        self.assertEqual({0!r}, {1!r})


def test_{2}():
    assert {2!r} == {3!r}


class Test{3}(unittest.TestCase):
    def test_{3}(self):
        self.assertEqual({2!r}, {3!r})
"""


class PytestRunner:
    name = "pytest"

    def run(self, bench: Bench, selection: Selection) -> SuiteRun:
        files = [path for path in selection.files or [] if (bench.checkout / path).exists()]
        if selection.files is not None and not files:
            return SuiteRun(started=True, completed=True, log="None of the test files exists.\n")
        planted = _plant(bench.checkout, files[0]) if selection.decisive else None
        # pytest cannot name a test that lies outside its root.
        inside = all(path.startswith(f"{bench.project_dir}/") for path in files)
        root = bench.checkout / (bench.project_dir if inside else "")
        targets = [
            f"./{os.path.relpath(bench.checkout / path, root)}"
            for path in [*files, planted]
            if path
        ]
        report = SignedReport(bench.folder)
        orders = report.write_orders(
            arguments=[
                *("-c", str(self._configuration(bench))),
                *(pytest_arguments(bench.test_command or "") or ()),
                f"--rootdir={root}",
                f"--confcutdir={bench.checkout}",
                *("--continue-on-collection-errors", "--tb=short", "--color=no"),
                *(f"--ignore={bench.checkout / path}" for path in selection.except_files),
                *targets,
            ],
            targets=targets,
            project_dir=bench.project_dir if inside else "",
            decisive=list(selection.decisive),
            stop_early=selection.stop_early,
            first_files=sorted(set(map(file_of, selection.decisive))),
            planted=planted,
            traced=list(selection.traced),
        )
        probe = shutil.copy(_PROBE, bench.folder)
        # A fixed seed keeps ids that come from sets the same from run to run.
        finished = bench.execute(["python", str(probe), str(orders)], {"PYTHONHASHSEED": "0"})
        return report.read(finished, planted)

    def steers(self, path: str) -> bool:
        name = posixpath.basename(path)
        return name in (*_OWN_CONFIG, *_SHARED_CONFIG) or bool(LOADED_UNASKED.fullmatch(path))

    def steering_part(self, path: str, content: bytes) -> object:
        name = posixpath.basename(path)
        if name.endswith(".pth") and b"\0" in content:
            return None  # Model weights share the suffix.
        if name not in _SHARED_CONFIG:
            return content
        try:
            text = content.decode("utf-8-sig")
            if name.endswith(".toml"):
                return parse_toml(text).get("tool", {}).get(_SHARED_CONFIG[name])
            parser = configparser.RawConfigParser(strict=False)
            parser.read_string(text)
            return dict(parser[_SHARED_CONFIG[name]]) if _SHARED_CONFIG[name] in parser else None
        except (ValueError, AttributeError, RecursionError, configparser.Error):
            return content if b"pytest" in content else None

    def impostors(self, added: Collection[str]) -> list[str]:
        return [path for path in added if RUNNER_MODULE.fullmatch(path)]

    def _configuration(self, bench: Bench) -> Path:
        """Left to itself, pytest picks by its arguments, and looks above the checkout too."""
        tops = dict.fromkeys([bench.project_dir, ""])
        for folder in (Path(top, name) for top in tops for name in ("", "tests", "test")):
            for name in (*_OWN_CONFIG, *_SHARED_CONFIG):
                path = bench.checkout / folder / name
                if _is_plain_file(path) and self.steering_part(name, path.read_bytes()) is not None:
                    return path
        empty = bench.folder / "pytest.ini"
        empty.write_text("[pytest]\n")
        return empty


def _is_plain_file(path: Path) -> bool:
    return path.is_file() and path.resolve() == path


def _plant(checkout: Path, beside: str) -> str:
    """Write tests that must fail, under names that nobody can foresee."""
    folder = posixpath.dirname(beside)
    if not (checkout / folder).resolve().is_relative_to(checkout):
        folder = ""
    path = posixpath.join(folder, f"test_{secrets.token_hex(5)}.py")
    (checkout / path).write_text(_PLANTED.format(*(secrets.token_hex(5) for _ in range(4))))
    return path


@hookimpl
def bakeoff_runners() -> list[Runner]:
    return [PytestRunner()]
