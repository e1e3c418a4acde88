"""However a repository is kept, it gives the same task, gold resolves it, and it is only read."""

import hashlib
import os
import subprocess
from pathlib import Path

import pytest

from pytest_bakeoff.cli import main
from pytest_bakeoff.formats.tasks import read_tasks
from tests.repositories import (
    BUGGY,
    FIXED,
    NEW_TESTS,
    OLD_TESTS,
    TOY_ENVIRONMENT,
    PastFix,
    Repository,
    make_fix,
)
from tests.trials import SingleTaskRun

LFS_POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 1\n"
ODD_NAMES = ["with space.txt", 'quote"s\t.txt', "new\nline", "-dash", "日本語.txt", "[glob]*"]
HOSTILE_CONFIG = """\
[core]
autocrlf = true
quotepath = false
abbrev = 4
[diff]
noprefix = true
external = false
context = 0
renames = copies
[color]
ui = always
[log]
showSignature = true
[apply]
whitespace = error
[filter "lfs"]
smudge = false
required = true
"""


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    repo = Repository(tmp_path_factory.mktemp("original") / "project")
    (repo.path / "link.py").symlink_to("calc.py")
    (repo.path / "dangling").symlink_to("nowhere")
    repo.commit(
        "Begin", {"big.bin": LFS_POINTER, ".gitattributes": "*.bin filter=lfs\n* text=auto\n"}
    )
    before = {"calc.py": BUGGY, "tests/test_calc.py": OLD_TESTS, "latin.txt": b"caf\xe9\n"}
    solution = {"calc.py": FIXED, "latin.txt": b"th\xe9 \n", **dict.fromkeys(ODD_NAMES, "new\n")}
    checks = "    assert open('link.py').read() and 'git-lfs' in open('big.bin').read()\n"
    checks += "    assert open('latin.txt', 'rb').read() == b'th\\xe9 \\n'\n"
    checks += f"    assert all(open(name).read() for name in {ODD_NAMES!a})\n"
    repo.commit("Start", before)
    repo.commit(
        "Fix add, which gave the wrong sum", {**solution, "tests/test_calc.py": NEW_TESTS + checks}
    )
    repo.git("config", "uploadpack.allowFilter", "true")
    return repo


def mined(location, output):
    assert main(["mine", str(location), "-o", str(output), "--no-validate", "--limit=1"]) == 0
    ((_, task),) = read_tasks(output)
    return task


def fingerprint(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in files}


SHAPES = {
    "plain": "git clone -q {url} it",
    "bare": "git clone -q --bare {url} it",
    "shallow": "git clone -q --depth 2 {url} it",
    "partial": "git clone -q --filter=blob:none {url} it; cd it; git diff HEAD~ >/dev/null",
    "linked worktree": "git clone -q {url} main; git -C main worktree add -q --detach ../it",
    "dirty": "git clone -q {url} it; cd it; echo x | tee calc.py new.py; git rm -qr tests",
    "borrowing": "git clone -q {url} lender; git clone -q --shared lender it",
    "configured": "git clone -q {url} it; cat ~/.gitconfig >> it/.git/config",
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_task(shape, original, tmp_path, monkeypatch):
    expected = mined(original.path, tmp_path / "expected.jsonl")
    folder = tmp_path / "a folder"
    folder.mkdir()
    (tmp_path / ".gitconfig").write_text(HOSTILE_CONFIG)
    command = SHAPES[shape].format(url=original.path.as_uri()).replace("~/", f"{tmp_path}/")
    subprocess.run(command, shell=True, cwd=folder, env={"PATH": os.environ["PATH"]}, check=True)
    before = fingerprint(folder)
    monkeypatch.setenv("HOME", str(tmp_path))

    task = mined("~/a folder/it", tmp_path / "tasks.jsonl")
    for field in ("id", "statement", "solution_patch", "test_patch"):
        assert getattr(task, field) == getattr(expected, field)
    record = {name: getattr(task, name) for name in ("id", "repo", "base_commit", "statement")}
    record |= {"solution_patch": task.solution_patch, "test_patch": task.test_patch}
    record |= {"environment": TOY_ENVIRONMENT, "fail_to_pass": ["tests/test_calc.py::test_add"]}
    with SingleTaskRun(PastFix(original, record), tmp_path) as task_run:
        result = task_run.result(preset="gold")
    assert result.outcome == "resolved", result.reason
    assert fingerprint(folder) == before


def test_a_submodule_that_is_present_is_part_of_the_tree(repo, tmp_path):
    library = Repository(tmp_path / "library")
    library.commit("Start", {"__init__.py": "TWO = 2\n"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.path), "lib")
    tests = {"tests/test_calc.py": "import lib\n" + NEW_TESTS.replace("(2,", "(lib.TWO,")}
    fix = make_fix(repo, {"calc.py": BUGGY}, {"calc.py": FIXED}, tests)
    with SingleTaskRun(fix, tmp_path, fail_to_pass=["tests/test_calc.py::test_add"]) as task_run:
        assert task_run.result(preset="gold").outcome == "resolved"
        assert task_run.run_trial("cat lib/*.py").artifacts["output.txt"] == "TWO = 2\n"


def test_a_partial_clone_that_lacks_the_files_says_how_to_get_them(original, tmp_path, capsys):
    original.git(
        "clone", "-q", "--bare", "--filter=blob:none", original.path.as_uri(), str(tmp_path / "it")
    )
    before = fingerprint(tmp_path / "it")
    assert (
        main(["mine", str(tmp_path / "it"), "-o", str(tmp_path / "t.jsonl"), "--no-validate"]) == 2
    )
    assert "without --filter" in capsys.readouterr().err
    assert fingerprint(tmp_path / "it") == before
