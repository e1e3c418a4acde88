import json
from contextlib import closing

import pytest

from pytest_bakeoff.cli.validating import settings_for
from pytest_bakeoff.errors import InputError
from pytest_bakeoff.preparation.harness import Harness
from pytest_bakeoff.session.repository_names import name_repositories
from pytest_bakeoff.session.task_filter import TaskFilter
from pytest_bakeoff.session.task_loading import TaskLoader
from pytest_bakeoff.session.task_store import TaskStore
from tests.repositories import make_calculator


@pytest.fixture(scope="module")
def harness():
    return Harness("none")


@pytest.fixture(scope="module")
def other(tmp_path_factory):
    """An unrelated repository whose folder has the calculator's name."""
    path = tmp_path_factory.mktemp("other") / "calculator"
    return make_calculator(path, {"bakeoff.toml": "test_timeout = 77\n"})


@pytest.fixture(scope="module")
def fork(calculator, tmp_path_factory):
    path = tmp_path_factory.mktemp("fork") / "checkout"
    calculator.repo.git("clone", "--quiet", ".", str(path))
    calculator.repo.git("-C", str(path), "remote", "set-url", "origin", "forge:me/abacus.git")
    return str(path)


@pytest.fixture
def load(harness, tmp_path):
    """Load files, each given as a list of records. Return the loader and its tasks."""

    def load(*files, here=None, harness=harness):
        paths = [tmp_path / f"{index}.jsonl" for index in range(len(files))]
        for path, records in zip(paths, files, strict=True):
            path.write_text("".join(json.dumps(record) + "\n" for record in records))
        with closing(TaskStore()) as store:
            loader = TaskLoader(harness, store, here)
            loader.load(paths, TaskFilter())
            assert [store.load(task).id for task in store.tasks] == [t.id for t in store.tasks]
        return loader, store.tasks

    return load


def names(harness, *locations):
    return list(map(name_repositories(map(str, locations), harness).get, map(str, locations)))


def test_every_spelling_of_an_address_gives_one_name_without_its_password(harness, fork):
    spellings = [
        "https://me:secret@forge/me/abacus.git/",
        "ssh://git@forge:2222/me/abacus",
        "git@forge:me/abacus.git",
        "https://forge/me/abacus?token=secret",
        fork,
    ]
    assert set(names(harness, *spellings)) == {"abacus"}


def test_a_clone_a_worktree_and_a_bundle_have_the_name_of_their_repository(harness, tmp_path):
    repo = make_calculator(tmp_path / "shop").repo
    repo.git("clone", "--quiet", ".", "../second")
    repo.git("worktree", "add", "--quiet", "../linked")
    repo.git("bundle", "create", "../shop.bundle", "--all")
    others = (tmp_path / name for name in ("second", "linked", "shop.bundle", "shop/.git"))
    assert set(names(harness, repo.path, f"file://{repo.path}", *others)) == {"shop"}
    assert names(harness, tmp_path / "second") == ["second"]


def test_namesakes_are_told_apart_by_owner_or_first_commit(harness, calculator, other):
    assert names(harness, "https://a/acme/api", "https://a/me/api") == ["acme-api", "me-api"]
    assert len(set(names(harness, "https://a/acme/api", "https://b/acme/api"))) == 2
    assert names(harness, calculator.repo.path, other.repo.path) == [
        f"calculator-{each.record['base_commit'][:7]}" for each in (calculator, other)
    ]


def test_an_id_of_two_repositories_gets_their_names_in_one_file_or_two(load, calculator, other):
    records = [calculator.record, other.record, other.record | {"id": "own"}]
    _, together = load(records)
    _, apart = load(records[1:], records[:1])
    expected = [f"{together[0].repo_name}/add", f"{together[1].repo_name}/add", "own"]
    assert [task.id for task in together] == expected
    assert {task.id for task in apart} == set(expected)
    assert together[0].digest == calculator.task().digest()


def test_an_id_does_not_depend_on_what_is_left_out(load, calculator, other):
    _, (task,) = load([calculator.record, other.record | {"review": {"decision": "rejected"}}])
    assert task.id == f"{task.repo_name}/add"


def test_a_fix_that_a_fork_shares_runs_once_whatever_the_order(load, calculator, fork):
    files = [calculator.record], [calculator.record | {"repo": fork, "statement": "Reworded."}]
    for loader, tasks in (load(*files), load(*reversed(files))):
        assert [(task.id, task.repo_name) for task in tasks] == [("add", "abacus")]
        assert loader.notes == ["Left out: 1 task already in the run."]


def test_two_versions_of_a_task_are_refused(load, calculator):
    assert len(load([calculator.record], [calculator.record])[1]) == 1
    with pytest.raises(InputError, match=r"1.jsonl:1: the id 'add' is already used at .*0.jsonl:1"):
        load([calculator.record], [calculator.record | {"statement": "Reworded."}])


def test_the_settings_of_one_repository_do_not_apply_to_another(load, calculator, other, tmp_path):
    def timeouts(here):
        loader, tasks = load([calculator.record, other.record], here=here)
        return [loader.harness_of(task).settings.test_timeout for task in tasks]

    assert timeouts(other.repo.path) == timeouts(tmp_path) == [1800, 77]
    (tmp_path / "bakeoff.toml").write_text("test_timeout = 5\n")
    assert timeouts(tmp_path) == [5, 5]


def test_validation_keeps_settings_apart_too(harness, calculator, other, monkeypatch):
    sources = [harness.source(each.record["repo"]) for each in (calculator, other)]
    monkeypatch.chdir(other.repo.path)
    assert [settings_for(each, sources).test_timeout for each in sources] == [1800, 77]


def test_the_repository_of_tasks_that_are_left_out_is_hidden_too(load, calculator, other):
    harness = Harness("none")
    load([calculator.record], [other.record | {"validation": {"valid": False}}], harness=harness)
    assert harness.access_policy.reveals(other.repo.path / ".git") == "the repository's history"
