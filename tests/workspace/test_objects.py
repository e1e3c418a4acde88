import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from pytest_bakeoff.errors import GitError, InputError
from pytest_bakeoff.git import BatchCommand, Git
from pytest_bakeoff.workspace.objects import ObjectStore
from pytest_bakeoff.workspace.source import SourceRepository
from tests.repositories import Repository


@pytest.fixture(params=[False, True], ids=["one-off", "keep-alive"])
def store(repo, request):
    git_dir = SourceRepository(str(repo.path)).store.git_dir
    with closing(ObjectStore(git_dir, keep_alive=request.param)) as store:
        yield store


@pytest.mark.parametrize(
    ("encoding", "word"), [("ISO-8859-1", "Café"), ("unheard-of", "Caf\ufffd")]
)
def test_a_message_is_read_in_the_encoding_that_its_commit_declares(repo, store, encoding, word):
    first = repo.commit("Start", {"message": b"Caf\xe9\n#end\n"})
    repo.git("config", "i18n.commitEncoding", encoding)
    repo.git("commit", "--quiet", "--allow-empty", "--cleanup=verbatim", "--file=message")
    second = repo.git("rev-parse", "HEAD").strip()
    commits = [store.commit(second), store.commit(first)]

    assert commits[0] == (second, [first], 1748779200, f"{word}\n#end\n")
    assert [commit for commit, _ in store.first_parent_log(second)] == commits


def test_a_commit_is_read_although_an_old_ancestor_is_missing(repo, store):
    lost, _, _, newest = (repo.commit(name, {name: "x"}) for name in "abcd")
    (repo.path / ".git/objects" / lost[:2] / lost[2:]).unlink()

    assert store.commit(newest).message == "d\n"
    with pytest.raises(GitError, match=f"unable to read {lost}"):
        store.commit(lost)


def test_a_prefetched_diff_is_the_same_as_one_read_alone(repo, store):
    contents = ["one\n", "\n#next\n#end\n", b"caf\xe9", b"\0"]
    a, b, c, d = (repo.commit("Edit", {"file": content}) for content in contents)
    pairs = [(a, a), (a, b), (b, c), (b, b), (c, d), (d, d)]
    expected = [store.diff(*pair) for pair in pairs]

    store.prefetch_diffs(pairs)

    assert [store.diff(*pair) for pair in pairs] == expected


def test_only_the_files_that_are_not_utf8_are_binary_in_a_patch(repo, store):
    old = repo.commit("Start", {"latin": b"caf\xe9\n", "text": "\ufffd\n"})
    new = repo.commit("Edit", {"latin": b"th\xe9\n", "text": "thé\n#end\n"})
    patch = store.diff(old, new)

    assert patch.count("GIT binary patch") == 1
    assert patch.endswith(repo.git("diff", old, new, "--", "text"))
    assert store.apply(old, patch) == store.tree_of(new)
    assert store.diff(old, store.tree_of(new)) == patch
    assert store.diff(new, new) == ""


def test_a_missing_object_is_an_error_and_later_reads_work(repo, store):
    commit = repo.commit("Start", {"a": "one"})
    for read in (store.commit, store.commit_id, store.read_blob, lambda id: store.diff(id, commit)):
        with pytest.raises(GitError):
            read("1" * 40)

    assert store.read(commit, "a") == b"one"
    assert store.commit(store.commit_id(commit[:8])).message == "Start\n"


def test_threads_get_their_own_replies(repo, store):
    files = {str(number): str(number).encode() * 70_000 for number in range(8)}
    commit = repo.commit("Start", files)
    with ThreadPoolExecutor(4) as threads:
        contents = list(threads.map(lambda path: store.read(commit, path), [*files] * 4))

    assert contents == [*files.values()] * 4


def test_the_rest_of_an_interrupted_reply_is_not_taken_for_the_next(repo):
    first, second = repo.commit("One"), repo.commit("Two")

    def interrupt(output):
        raise KeyboardInterrupt

    git = Git.isolated(repo.path / ".git")
    with closing(BatchCommand(git, "cat-file", "--batch-check", keep_alive=True)) as command:
        with pytest.raises(KeyboardInterrupt):
            command.request(f"{first}\n", interrupt)
        assert second.encode() in command.request(f"{second}\n", lambda output: output.readline())


def test_a_sha256_repository_and_its_bundle_are_read(tmp_path, monkeypatch):
    repo = Repository(tmp_path / "project")
    shutil.rmtree(repo.path / ".git")
    repo.git("init", "--quiet", "--object-format=sha256")
    commit = repo.commit("Start", {"a": "one"})
    repo.git("bundle", "create", "--quiet", "../project.bundle", "--all")
    monkeypatch.chdir(tmp_path)

    for location in ("project", "project/.git", "project.bundle"):
        source = SourceRepository(location)
        assert (source.name, source.resolve("HEAD")) == ("project", commit)
        assert source.store.read(commit, "a") == b"one"
        assert source.store.commit(commit).message == "Start\n"


def test_a_folder_inside_a_repository_is_not_taken_for_it(repo):
    repo.commit("Start", {"sub/a": "one"})
    for path in ("sub", "sub/a"):
        with pytest.raises(InputError, match="is not a git repository"):
            SourceRepository(str(repo.path / path))


def test_a_missing_git_is_named(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="git is not on PATH"):
        SourceRepository(str(repo.path))
