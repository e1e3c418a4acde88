from pytest_bakeoff.grading.running import run_tests
from pytest_bakeoff.languages.runner import Selection
from pytest_bakeoff.preparation.harness import Harness
from pytest_bakeoff.preparation.preparing import prepare
from tests.repositories import make_calculator

CONFTEST = """
import pytest

offered = []


def pytest_collect_file(file_path):
    offered.append(file_path)


@pytest.fixture
def repeats():
    return len(offered) - len(set(offered))
"""
TEST = "def test_it(repeats):\n    assert repeats == 0\n"


def test_a_folder_is_collected_once_however_many_of_its_files_are_named(tmp_path):
    named = ["tests/test_b.py", "tests/sub/test_c.py", "tests/checks.py", "tests/sub/test_a.py"]
    files = dict.fromkeys([*named, "tests/test_unnamed.py"], TEST) | {"conftest.py": CONFTEST}
    prepared = prepare(make_calculator(tmp_path / "calc", files).task(), Harness())
    run = run_tests(prepared, prepared.trees.with_both, Selection(named))
    assert list(run.statuses.items()) == [(f"{path}::test_it", "passed") for path in named]
