"""Mining a language that keeps tests inside source files: here, the lines that start with test."""

from types import SimpleNamespace

import pytest

from pytest_bakeoff.formats.tasks import read_tasks
from pytest_bakeoff.languages.files import FileConventions
from pytest_bakeoff.languages.language import Language, Languages
from pytest_bakeoff.mining import miner
from pytest_bakeoff.preparation.trees import TaskTrees
from pytest_bakeoff.workspace.source import SourceRepository


def replace_tests(source, other):
    code = [line for line in source.splitlines(True) if not line.startswith(b"test")]
    return b"".join(code + [line for line in other.splitlines(True) if line.startswith(b"test")])


TOY = Language("toy", FileConventions(["toy"], ".+_test"), replace_inline_tests=replace_tests)
LANGUAGES = Languages([TOY])
BEFORE = {"a.toy": "a = 1\ntest a\n", "b.toy": "b = 1\ntest b\n", "c.toy": "c = 1\ntest c\n"}
AFTER = {
    "a.toy": "a = 2\ntest a\ntest a is 2\n",
    "b.toy": "b = 1\ntest b\ntest b is 1\n",
    "c.toy": "c = 2\ntest c\n",
    "new.toy": "n = 1\ntest n\n",
}


@pytest.fixture(autouse=True)
def toy_language(monkeypatch):
    monkeypatch.setattr(miner, "Registry", lambda: SimpleNamespace(languages=LANGUAGES))


@pytest.mark.parametrize("task_type", ["known-answer", "synthetic"])
def test_inline_tests_go_to_the_test_patch_and_the_rest_to_the_solution(cwd, repo, task_type):
    repo.commit("Start", BEFORE)
    repo.commit("Values are too small", AFTER)
    cwd.scan(repo, "--type", task_type)
    ((_, task),) = read_tasks(cwd.path / "tasks.jsonl")
    trees = TaskTrees(task, SourceRepository(task.repo), LANGUAGES)

    def files(tree):
        return {path: trees.store.read_text(tree, path) for path in trees.store.files(tree)}

    assert files(trees.with_solution) == BEFORE | {
        "a.toy": "a = 2\ntest a\n",
        "c.toy": AFTER["c.toy"],
        "new.toy": "n = 1\n",
    }
    assert files(trees.with_tests) == BEFORE | {
        "a.toy": "a = 1\ntest a\ntest a is 2\n",
        "b.toy": AFTER["b.toy"],
        "new.toy": "test n\n",
    }
    assert files(trees.with_both) == AFTER
    assert (task.size.files, task.size.lines) == (3, 5)


def test_a_change_to_only_the_code_or_only_the_tests_is_no_candidate(cwd, repo):
    repo.commit("Start", BEFORE)
    for path in ("b.toy", "c.toy"):
        repo.commit("Values are too small", {path: AFTER[path]})

    funnel = cwd.mine(repo, "--no-validate").out
    assert "(no-source)" in funnel
    assert "(no-tests)" in funnel


def test_a_copy_of_a_task_in_the_file_is_a_duplicate(cwd, repo):
    repo.commit("Start", BEFORE)
    first = repo.commit("A is too small", {"a.toy": AFTER["a.toy"]})
    cwd.scan(repo)
    repo.commit("Go back", BEFORE)
    copy = repo.commit("A is too small again", {"a.toy": AFTER["a.toy"]})
    cwd.mine(repo, "--no-validate", "--rev", "HEAD~..HEAD", "--rejected", "no.jsonl")

    assert cwd.mined_commits() == [first]
    assert [(line["commit"], line["reason"]) for line in cwd.read("no.jsonl")] == [
        (copy, "duplicate")
    ]
