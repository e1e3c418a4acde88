import os
import shutil
import subprocess
import sys

import pytest

from pytest_bakeoff.formats.tasks import read_tasks
from pytest_bakeoff.trial.prompt import prompt_for
from pytest_bakeoff.workspace.objects import ObjectStore
from tests.repositories import BUGGY, OLD_TESTS


def test_checkout_writes_the_sealed_base_and_prints_the_prompt(cwd, calculator):
    calculator.write_tasks(cwd.path / "tasks.jsonl", {"regression_command": "make check"})

    outcome = cwd.run("checkout", "tasks.jsonl", "add", "my try")

    folder = cwd.path / "my try"
    assert (outcome.code, outcome.out) == (0, prompt_for(calculator.task()))
    assert "cd 'my try' && make check" in outcome.err
    assert (folder / "calc.py").read_text() == BUGGY
    assert (folder / "tests/test_calc.py").read_text() == OLD_TESTS
    assert ObjectStore(folder / ".git").git("rev-list", "--all", "--count") == b"1\n"


@pytest.mark.parametrize(
    ("name", "folder", "remedy"),
    [
        ("add", ".", "not an empty folder"),
        ("add", "tasks.jsonl", "not an empty folder"),
        ("ad", "new", "Did you mean 'add'?"),
        ("zzz", "new", "such as 'add' or 'lost'"),
        ("lost", "new", "run the command inside it"),
    ],
)
def test_a_refused_checkout_says_what_to_do_and_writes_nothing(
    cwd, calculator, name, folder, remedy
):
    calculator.write_tasks(cwd.path / "tasks.jsonl", {}, {"id": "lost", "repo": "../gone"})
    before = sorted(cwd.path.iterdir())

    outcome = cwd.run("checkout", "tasks.jsonl", name, folder)

    assert (outcome.code, outcome.out) == (2, "")
    assert remedy in outcome.err
    assert sorted(cwd.path.iterdir()) == before


def test_a_repository_at_another_path_is_found_by_its_commit(calculator, tmp_path, monkeypatch):
    moved = shutil.copytree(calculator.repo.path, tmp_path / "moved").resolve()

    def located(folder, **fields):
        path = calculator.write_tasks(folder / "tasks.jsonl", {"repo": "/gone", **fields})
        return next(read_tasks(path))[1].repo

    assert located(moved / "tests") == str(moved)
    assert located(tmp_path) == "/gone"
    monkeypatch.chdir(moved)
    assert located(tmp_path) == located(tmp_path, repo=".") == str(moved)
    assert located(tmp_path, base_commit="f" * 40) == "/gone"
    assert located(tmp_path, base_commit="main") == "/gone"
    assert located(tmp_path, repo=str(calculator.repo.path)) == str(calculator.repo.path)


@pytest.mark.parametrize(
    ("locale", "printed"),
    [
        ({"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}, b"\\xe9 \\u548c"),
        ({"LC_ALL": "C"}, "é 和".encode()),
        ({"PYTHONIOENCODING": "latin-1"}, b"\xe9 \\u548c"),
    ],
)
def test_any_text_prints_in_any_locale(cwd, calculator, locale, printed):
    calculator.write_tasks(cwd.path / "tasks.jsonl", {"statement": "é 和"})
    argv = [sys.executable, "-m", "pytest_bakeoff", "checkout", "tasks.jsonl", "add", "try"]

    assert printed in subprocess.check_output(argv, cwd=cwd.path, env=os.environ | locale)
