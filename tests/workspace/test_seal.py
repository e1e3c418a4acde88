import subprocess

import pytest

from pytest_bakeoff.errors import InputError
from pytest_bakeoff.workspace.checkout import make_checkout
from pytest_bakeoff.workspace.seal import seal_problems
from pytest_bakeoff.workspace.source import SourceRepository


@pytest.mark.parametrize("history", [False, True])
@pytest.mark.parametrize(
    ("breach", "problem"),
    [
        ("true", None),
        ("git tag v2", "refs/tags/v2"),
        ("git branch other", "refs/heads/other"),
        ("git remote add origin {source}", "remote.origin.url"),
        ("git hash-object -w {source}/calc.py", "1 objects"),
        ("git fetch -q {source}; rm .git/FETCH_HEAD", "objects that are not the base's"),
        ("echo {source}/.git/objects > .git/objects/info/alternates", "alternates"),
        ("git update-ref --create-reflog refs/heads/x HEAD", "reflog"),
    ],
)
def test_the_seal_check_finds_each_kind_of_leak(calculator, tmp_path, history, breach, problem):
    source = SourceRepository(str(calculator.repo.path))
    base = calculator.record["base_commit"]
    tree, ancestors_of = source.full_tree(base), base if history else None
    make_checkout(source.store, tree, tmp_path, ancestors_of=ancestors_of)
    subprocess.run(breach.format(source=source.work_tree), shell=True, cwd=tmp_path, check=True)
    found = seal_problems(tmp_path / ".git", source.store, tree, ancestors_of)
    assert problem in ", ".join(found) if problem else found == []


def test_a_history_that_the_clone_lacks_part_of_is_refused_with_a_remedy(repo, tmp_path):
    repo.commit("Start", {"a": "old"})
    lost = repo.git("rev-parse", "HEAD:a").strip()
    base = repo.commit("Edit", {"a": "new"})
    (repo.path / ".git/objects" / lost[:2] / lost[2:]).unlink()
    source = SourceRepository(str(repo.path))
    with pytest.raises(InputError, match=r"lacks 1 object .* without --filter"):
        make_checkout(source.store, source.full_tree(base), tmp_path / "to", ancestors_of=base)
