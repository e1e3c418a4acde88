import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from pytest_bakeoff.cli import main
from tests.exchange.containers import Container, rows_of
from tests.repositories import BUGGY, FIXED, NEW_TESTS, OLD_TESTS, PastFix, Repository, make_fix

PINNED = {
    "kind": "python",
    "runner": "pytest",
    "interpreter": "{}.{}".format(*sys.version_info),
    # A pin for no interpreter, so that nothing is fetched. Scripts run on the tests' own pytest.
    "dependencies": ["pytest==8.3.2; python_version < '3'"],
    "versions_from": "lock",
    "test_env": {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
}
ODD_IDS = ["a b", "a  b", "[1m - x"]
ODD_TESTS = f"""
import pytest


@pytest.mark.parametrize("text", {ODD_IDS})
def check_echo(text):
    assert calc.echo(text) == text
"""
ECHO = "\n\ndef echo(text):\n    return text"
CONFIGURATION = '[tool.pytest.ini_options]\npython_functions = ["test", "check"]\n'


def as_crlf(text):
    return text.replace("\n", "\r\n").encode()


SOLUTION = {"calc.py": as_crlf(FIXED + ECHO), "table.bin": b"\0\xff fixed"}


@dataclass
class Exports:
    fix: PastFix
    folder: Path

    def task(self, name="add"):
        return self.folder / "harbor" / name

    def row(self, name="add"):
        return next(r for r in rows_of(self.folder / "rows.jsonl") if r["instance_id"] == name)

    def context(self, form, name="add"):
        harbor = form == "harbor"
        return self.task(name) / "environment" if harbor else self.folder / "rows-images" / name

    def start(self, folder, form="harbor", name="add"):
        return Container(self.context(form, name), folder, sys.prefix)

    def verdict(self, container, form, name="add"):
        if form == "harbor":
            return container.reward(self.task(name))
        return container.resolves(self.row(name))


@pytest.fixture(scope="session")
def exports(tmp_path_factory):
    """Tasks in both formats. The fix is tagged, and is in CRLF with no final newline."""
    folder = tmp_path_factory.mktemp("exports")
    repo = Repository(folder / "calculator")
    before = {
        "calc.py": as_crlf(BUGGY + ECHO),
        "table.bin": b"\0\xff",
        "pyproject.toml": CONFIGURATION,
        "tests/test_calc.py": OLD_TESTS + ODD_TESTS,
    }
    hidden = {"tests/test_calc.py": NEW_TESTS + ODD_TESTS}
    fix = make_fix(
        repo,
        before,
        SOLUTION,
        hidden,
        statement="add(2, 3) gives -1,\u2028not 5.",
        fail_to_pass=["tests/test_calc.py::test_add"],
        pass_to_pass=[f"tests/test_calc.py::check_echo[{text}]" for text in ODD_IDS],
        environment=PINNED,
        validation={"checks": {"RED": f"No such file: {folder}"}},
    )
    repo.git("tag", "v2")
    record = fix.record
    by_exit_code = {"fail_to_pass": [], "pass_to_pass": []}
    tasks = fix.write_tasks(
        folder / "tasks.jsonl",
        {},
        {
            "id": "command",
            "repro_command": "python -c 'import calc; assert calc.add(2, 3) == 5'",
            "solution_patch": record["solution_patch"].rstrip("\n"),
            **by_exit_code,
        },
        {
            "id": "synthetic",
            "type": "synthetic",
            "base_commit": record["fix_commit"],
            "setup_patch": repo.git("diff", "--binary", "v2", "v2^", "--", *SOLUTION),
            "test_patch": None,
        },
        {"id": "no-program", "repro_command": "no-such-program", **by_exit_code},
    )
    assert main(["export", "harbor", str(tasks), "-o", str(folder / "harbor")]) == 0
    assert main(["export", "swebench", str(tasks), "-o", str(folder / "rows.jsonl")]) == 0
    return Exports(fix, folder)
