import pytest

from pytest_bakeoff.mining import pool
from pytest_bakeoff.validation.rejection import Rejection
from tests.mining.histories import add_feature, add_features, start
from tests.repositories import Repository


def test_new_commits_are_added_in_order_and_edits_are_kept(cwd, repo):
    start(repo)
    old = add_features(repo, "one", "two")
    [mined] = cwd.scan(repo, "--limit", "1")
    edited = mined | {
        "id": "renamed",
        "statement": "Reworded.",
        "review": {"decision": "accepted", "by": "me"},
    }
    by_hand = {"format": 1, "id": "mine", "repo": "~/x", "base_commit": "v1", "statement": "Text"}
    by_hand["repro_command"] = "make check"
    cwd.write([by_hand, edited])
    new = add_feature(repo, "three")

    tasks = cwd.scan(repo)

    assert [task.get("fix_commit") for task in tasks] == [new, *old, None]
    assert (tasks[1], tasks[3]) == (edited, by_hand)
    assert cwd.scan(repo) == tasks


def test_an_older_range_goes_below_the_tasks_that_are_there(cwd, repo):
    start(repo)
    older = add_feature(repo, "one")
    repo.date = "2026-01-01T00:00:00+00:00"
    newer = add_feature(repo, "two")
    cwd.scan(repo, "--limit", "1")

    cwd.scan(repo, "--rev", older)

    assert cwd.mined_commits() == [newer, older]


def test_a_line_that_a_kill_cut_short_is_mined_again(cwd, repo):
    start(repo)
    add_features(repo, "one", "two")
    tasks = cwd.scan(repo)
    path = cwd.path / "tasks.jsonl"
    path.write_bytes(path.read_bytes()[:-40])

    assert cwd.scan(repo) == tasks


@pytest.mark.parametrize(
    "content", ["# Notes", '{"task": "a", "outcome": "resolved"}', '{"id": "a", "repo": "b"\n']
)
def test_a_file_that_is_not_tasks_is_left_alone(cwd, repo, content):
    start(repo)
    add_feature(repo, "one")
    (cwd.path / "tasks.jsonl").write_text(content)

    outcome = cwd.mine(repo, "--no-validate")

    assert outcome.code == 2
    assert "tasks.jsonl:1:" in outcome.err
    assert (cwd.path / "tasks.jsonl").read_text() == content


def test_an_id_is_never_written_twice(cwd, repo):
    start(repo)
    add_feature(repo, "one")
    tasks = [cwd.scan(repo)[0] | {"fix_commit": None}]
    cwd.write(tasks)

    outcome = cwd.mine(repo, "--no-validate")

    assert "id-taken" in outcome.out
    assert cwd.read() == tasks


def test_the_rejected_file_holds_each_commits_latest_rejection(cwd, repo):
    start(repo)
    sound = add_feature(repo, "one")
    silent = add_feature(repo, "two", "#12")
    earlier = [{"commit": commit, "reason": "error"} for commit in (sound, silent, "other")]
    cwd.write(earlier, "no.jsonl")

    cwd.scan(repo, "--rejected", "no.jsonl")

    assert [(line["commit"], line["reason"]) for line in cwd.read("no.jsonl")] == [
        (silent, "no-statement"),
        ("other", "error"),
    ]


def test_a_rejection_is_not_run_again_until_something_changes(cwd, repo, monkeypatch):
    start(repo)
    unlucky, flaky, _ = add_features(repo, "one", "two", "three")
    verdicts = {flaky: Rejection("flaky", "test_two"), unlucky: Rejection("error", "disk full")}
    ran = []

    def validate(task, harness, partial):
        ran.append(task.fix_commit)
        return verdicts.get(task.fix_commit, task)

    def runs(*options):
        ran.clear()
        outcome = cwd.mine(repo, "--jobs=1", "--sandbox=none", *options)
        return list(ran), outcome.out

    monkeypatch.setattr(pool, "validate", validate)
    first = cwd.mine(repo, "--jobs=1", "--sandbox=none")
    assert "[unexpected error]\n    disk full\n" in first.err
    new = add_feature(repo, "four")

    commits, funnel = runs("--rejected", "no.jsonl")

    assert commits == [new, unlucky]
    assert "not run again: 1 (see --retry-rejected)" in funnel
    assert [(line["detail"], line["validated"]) for line in cwd.read("no.jsonl")] == [
        ("disk full", True),
        ("test_two", True),
    ]
    assert runs("--retry-rejected")[0] == [unlucky, flaky]
    (cwd.path / "bakeoff.toml").write_text("test_timeout = 5\n")
    assert runs()[0] == [unlucky, flaky]
    (cwd.path / "tasks.jsonl").unlink()
    assert flaky in runs()[0]


def test_another_repository_joins_the_file_and_a_clone_adds_nothing(cwd, repo, tmp_path):
    other = Repository(tmp_path / "other")
    for each, feature in ((repo, "one"), (other, "two")):
        start(each)
        add_feature(each, feature)
        tasks = cwd.scan(each)
    repo.git("clone", "--quiet", ".", "../clone")
    repo.git("init", "--quiet", str(cwd.path))

    outcome = cwd.run("mine", "../clone", "-o", "tasks.jsonl", "--no-validate")

    assert sorted(task["repo"] for task in tasks) == ["../other", "../project"]
    assert {task["id"] for task in cwd.read()} == {task["id"] for task in tasks}
    assert len(cwd.read()) == 2
    assert "the settings in bakeoff.toml here apply to clone too" in outcome.err
