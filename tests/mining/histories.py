"""Histories in which each commit adds a module and its test."""


def start(repo):
    return repo.commit("Start", {"tests/test_start.py": "def test_start():\n    pass\n"})


def add_feature(repo, name, message=None, body=None):
    """``body`` replaces that of the test, which fails until the module exists."""
    body = body or f"import {name}\n    assert {name}.VALUE == 1"
    test = f"def test_{name}():\n    {body}\n"
    files = {f"{name}.py": "VALUE = 1\n", f"tests/test_{name}.py": test}
    return repo.commit(message or f"Add the module {name}", files)


def add_features(repo, *names):
    """The commits, newest first."""
    return [add_feature(repo, name) for name in names][::-1]


def land(repo, branch, message, *options, into="main"):
    repo.git("switch", "--quiet", into)
    repo.git("merge", "--no-ff", *options, "--message", message, branch)
    return repo.git("rev-parse", "HEAD").strip()
