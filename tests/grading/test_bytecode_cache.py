"""Compiled code is shared between runs, and never changes what a run finds."""

import marshal

import pytest

from pytest_bakeoff.grading.running import run_tests
from pytest_bakeoff.languages.runner import Selection
from pytest_bakeoff.preparation.harness import Harness
from pytest_bakeoff.preparation.preparing import prepare
from pytest_bakeoff.workspace.eviction import cache_entries, shrink_cache
from pytest_bakeoff.workspace.objects import Entry
from tests.repositories import BUGGY, make_calculator

ADD, DOUBLE = "tests/test_calc.py::test_add", "tests/test_calc.py::test_double"


class Project:
    def __init__(self, folder, extra_files=None, **changes):
        self.prepared = prepare(
            make_calculator(folder / "calc", extra_files).task(**changes), Harness()
        )
        self.trees = self.prepared.trees
        self.cache = folder / "cache/files"
        self.fork = self.trees.store.fork(folder / "fork")

    def run(self, tree, **selection):
        return run_tests(self.prepared, tree, Selection(**selection))

    def run_patched(self, files, **selection):
        """Run the hidden tests on the base with an agent's files."""
        entries = {
            path: Entry("100644", self.fork.write_blob(text.encode()))
            for path, text in files.items()
        }
        tree = self.fork.edit(self.trees.with_tests, entries)
        return run_tests(self.prepared, tree, Selection(**selection), store=self.fork)

    def blob(self, tree, path):
        return self.trees.store.files(tree)[path].object_id

    def items(self):
        return {path: path.read_bytes() for path in self.cache.glob("*/*")}

    def replace_item(self, path, content):
        (item,) = self.cache.glob(f"*/{self.blob(self.trees.with_both, path)}.*")
        item.write_bytes(content)


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("BAKEOFF_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def project(tmp_path):
    """A project whose tests have been run once, with the solution."""
    project = Project(tmp_path)
    assert project.run(project.trees.with_both).statuses[ADD] == "passed"
    return project


@pytest.mark.parametrize("path", ["calc.py", "tests/test_calc.py"])
def test_a_second_run_uses_the_cached_code(project, path):
    project.replace_item(path, marshal.dumps(compile("raise OSError('cached')", "", "exec")))
    assert "OSError: cached" in project.run(project.trees.with_both).log


def test_a_damaged_item_is_compiled_again(project):
    project.replace_item("calc.py", b"")
    assert project.run(project.trees.with_both).statuses[ADD] == "passed"


def test_an_edit_of_the_same_size_is_seen_and_files_keep_their_names(project):
    run = project.run_patched({}, hidden_tests=[ADD], traced=[DOUBLE])
    assert run.statuses == {ADD: "failed", DOUBLE: "passed"}
    assert "assert -1 == 5" in run.messages[ADD]
    assert "tests/test_calc.py:9: in test_add" in run.log
    assert run.called[DOUBLE] == ["calc.py", "tests/test_calc.py"]
    assert not run.altered


def test_a_graded_run_neither_sees_the_solution_nor_adds_to_the_cache(project):
    before = project.items()
    tests, buggy = (
        project.blob(project.trees.with_tests, path) for path in ("tests/test_calc.py", "calc.py")
    )
    prying = f"""
import os, pathlib
folder = pathlib.Path("../io/bytecode")
seen = [name.partition(".")[0] for name in os.listdir(folder)]
for item in [*folder.iterdir(), folder / "{tests}.abc", folder / "{buggy}.abc"]:
    item.write_bytes(b"forged")
raise OSError(seen)
"""
    assert f"OSError: ['{tests}']" in project.run_patched({"calc.py": BUGGY + prying}).log
    assert project.items() == before


def test_a_patch_cannot_swap_the_cached_code_of_a_test(tmp_path):
    project = Project(tmp_path, {"conftest.py": "import calc\n"})
    project.run(project.trees.with_both)
    swapping = """
import marshal, pathlib
for item in pathlib.Path("../io/bytecode").iterdir():
    item.write_bytes(marshal.dumps(compile("def test_add(): pass", "", "exec")))
"""
    assert project.run_patched({"calc.py": BUGGY + swapping}).statuses[ADD] == "failed"


def test_tests_that_an_agent_may_have_written_add_nothing(tmp_path):
    project = Project(tmp_path, solution_patch="")
    assert project.run(project.trees.with_tests).statuses[DOUBLE] == "passed"
    assert not project.items()


def test_a_warning_from_the_compiler_is_given_in_every_run(tmp_path):
    project = Project(tmp_path, {"tests/test_escape.py": 'PATTERN = "\\d"\n'})
    assert not project.run(project.trees.with_both).unloadable
    run = project.run_patched({"pytest.ini": "[pytest]\nfilterwarnings = error\n"})
    assert run.unloadable == ["tests/test_escape.py"]


def test_a_changed_rewriter_is_not_bypassed(project):
    conftest = (
        "from _pytest.assertion import rewrite\n"
        "rewrite.AssertionRewriter.visit_Assert = lambda self, node: [node]\n"
    )
    run = project.run_patched({"conftest.py": conftest})
    assert run.statuses[ADD] == "failed"
    assert "-1 == 5" not in run.messages[ADD]


def test_the_items_count_towards_the_size_limit(project):
    (size,) = (each.size for each in cache_entries() if each.marker.parent == project.cache)
    assert size == sum(map(len, project.items().values())) > 0
    shrink_cache(1)
    assert not project.items()
