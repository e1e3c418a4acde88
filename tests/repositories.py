"""Real git repositories, made for a test."""

import hashlib
import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from pytest_bakeoff.formats.reading import Place
from pytest_bakeoff.formats.records import convert
from pytest_bakeoff.formats.tasks import Task


class Repository:
    def __init__(self, path):
        self.path = Path(path)
        self.date = "2025-06-01T12:00:00+00:00"
        self.path.mkdir(parents=True)
        self.git("init", "--quiet", "--initial-branch=main")

    def git(self, *args):
        identity = {"NAME": "Test", "EMAIL": "test@example.com", "DATE": self.date}
        variables = {
            f"GIT_{role}_{key}": value
            for role in ("AUTHOR", "COMMITTER")
            for key, value in identity.items()
        }
        return subprocess.run(
            ["git", *args],
            cwd=self.path,
            env={"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", **variables},
            capture_output=True,
            check=True,
        ).stdout.decode()

    def write(self, files):
        """Write text or bytes by path; None deletes."""
        for name, content in files.items():
            path = self.path / name
            if content is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, message, files=None):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD").strip()

    def fingerprint(self):
        """Changes if any file does, those under .git included."""
        return {
            path: hashlib.sha256(path.read_bytes()).hexdigest()
            for path in self.path.rglob("*")
            if path.is_file()
        }


BUGGY = "def add(a, b):\n    return a - b\n\n\ndef double(a):\n    return 2 * a\n"
FIXED = BUGGY.replace("a - b", "a + b")
OLD_TESTS = "import calc\n\n\ndef test_double():\n    assert calc.double(4) == 8\n"
NEW_TESTS = OLD_TESTS + "\n\ndef test_add():\n    assert calc.add(2, 3) == 5\n"
FIX_COMMAND = "sed -i.bak 's/a - b/b + a/' calc.py && rm calc.py.bak"

# Loading the plugins of our own environment would be most of the time that a toy suite takes.
WITHOUT_PLUGINS = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
WITHOUT_PLUGINS_TOML = 'test_env.PYTEST_DISABLE_PLUGIN_AUTOLOAD = "1"\n'
TOY_ENVIRONMENT = {"kind": "host", "runner": "pytest", "test_env": WITHOUT_PLUGINS}


@dataclass
class PastFix:
    """A repository and the record of a task made from its last commit."""

    repo: Repository
    record: dict

    def task(self, **changes):
        return convert({**self.record, **changes}, Task, Place(self.repo.path))

    def write_tasks(self, path, *changes):
        """A tasks file with one line for each dict of changed fields."""
        lines = [json.dumps({**self.record, **change}) + "\n" for change in changes or [{}]]
        path.write_text("".join(lines))
        return path


def make_fix(repo, before, solution, tests, **fields):
    """Commit ``before``, then a fix. The task runs on the tests' own interpreter."""
    base = repo.commit("Start", before)
    fix = repo.commit("Fix add, which gave the wrong sum", {**solution, **tests})
    record = {
        "id": "add",
        "repo": str(repo.path),
        "base_commit": base,
        "fix_commit": fix,
        "statement": "add(2, 3) gives -1, not 5.",
        "solution_patch": repo.git("diff", "--binary", base, fix, "--", *solution),
        "test_patch": repo.git("diff", "--binary", base, fix, "--", *tests) if tests else None,
        "environment": TOY_ENVIRONMENT,
    }
    return PastFix(repo, {**record, **fields})


def make_calculator(path, extra_files=None):
    return make_fix(
        Repository(path),
        {"calc.py": BUGGY, "tests/test_calc.py": OLD_TESTS, ".gitignore": "*.log\n"}
        | (extra_files or {}),
        {"calc.py": FIXED},
        {"tests/test_calc.py": NEW_TESTS},
        fail_to_pass=["tests/test_calc.py::test_add"],
        pass_to_pass=["tests/test_calc.py::test_double"],
    )
