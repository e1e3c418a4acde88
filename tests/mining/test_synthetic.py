import pytest

from pytest_bakeoff.formats.tasks import read_tasks
from pytest_bakeoff.preparation.trees import TaskTrees
from pytest_bakeoff.registry import Registry
from pytest_bakeoff.workspace.source import SourceRepository
from tests.mining.histories import add_feature
from tests.repositories import BUGGY, FIXED, NEW_TESTS, OLD_TESTS

ENTRY = "add gives the sum of its arguments, and no longer their difference."
LATER_TEST = "\n\ndef test_zero():\n    assert calc.double(0) == 0\n"


@pytest.fixture
def fix(repo):
    repo.commit("Start", {"calc.py": BUGGY, "tests/test_calc.py": OLD_TESTS})
    files = {"calc.py": FIXED, "tests/test_calc.py": NEW_TESTS}
    return repo.commit("Mend add (#7)", files | {"CHANGES.rst": f"-   {ENTRY}\n"})


def test_a_fix_is_taken_out_of_code_tests_and_changelog_that_have_moved_on(cwd, repo, fix):
    notes = f"- Later\n- {ENTRY[:20]}\n  {ENTRY[20:]}\n- Mend add (#7)\n- Earlier (#70)\n"
    repo.commit("Move on", {"CHANGES.rst": None, "CHANGES.md": notes})
    repo.commit("Add a test", {"tests/test_calc.py": NEW_TESTS + LATER_TEST})
    moved = {"calc.py": None, "calc/__init__.py": FIXED.replace("2 * a", "a * 2")}
    head = repo.commit("Make a package", moved)
    before = repo.fingerprint()
    cwd.scan(repo)

    assert cwd.mine(repo, "--type", "synthetic").code == 0

    tasks = {task.type: task for _, task in read_tasks(cwd.path / "tasks.jsonl")}
    task = tasks["synthetic"]
    trees = TaskTrees(task, SourceRepository(task.repo), Registry().languages)
    assert {path: trees.store.read_text(trees.base, path) for path in trees.store.files(head)} == {
        "CHANGES.md": "- Later\n- Earlier (#70)\n",
        "calc/__init__.py": BUGGY.replace("2 * a", "a * 2"),
        "tests/test_calc.py": OLD_TESTS + LATER_TEST,
    }
    assert trees.with_both == trees.store.tree_of(head)
    assert (task.id, task.base_commit) == (f"{tasks['known-answer'].id}-synthetic", head)
    assert (task.fix_commit, task.statement) == (fix, ENTRY)
    assert task.fail_to_pass == ["tests/test_calc.py::test_add"]
    assert repo.fingerprint() == before


@pytest.mark.parametrize(
    ("later", "reason"),
    [
        ({"calc.py": FIXED.replace("a + b", "sum([a, b])")}, "conflict"),
        ({"tests/test_calc.py": OLD_TESTS}, "superseded"),
    ],
)
def test_a_fix_that_cannot_be_taken_out_is_rejected(cwd, repo, fix, later, reason):
    repo.commit("Rewrite", later)
    sound = add_feature(repo, "one")

    cwd.scan(repo, "--type", "synthetic", "--rejected", "no.jsonl")

    assert cwd.mined_commits() == [sound]
    assert [(line["commit"], line["reason"]) for line in cwd.read("no.jsonl")] == [(fix, reason)]
