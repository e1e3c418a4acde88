import json
from typing import NamedTuple

import pytest

from pytest_bakeoff.cli import main
from tests.repositories import WITHOUT_PLUGINS


class CommandResult(NamedTuple):
    code: int
    out: str
    err: str


class WorkingDirectory:
    """Runs the command in a folder of its own, on the tests' interpreter."""

    def __init__(self, path, capsys):
        self.path = path
        self._capsys = capsys

    def run(self, *arguments):
        try:
            code = main([str(argument) for argument in arguments])
        except SystemExit as error:
            code = error.code
        return CommandResult(code, *self._capsys.readouterr())

    def mine(self, repo, *options):
        return self.run("mine", repo.path, "-o", "tasks.jsonl", *options)

    def scan(self, repo, *options):
        outcome = self.mine(repo, "--no-validate", *options)
        assert outcome.code == 0, outcome.err
        return self.read()

    def read(self, name="tasks.jsonl"):
        return [json.loads(line) for line in (self.path / name).read_text().splitlines()]

    def write(self, records, name="tasks.jsonl"):
        (self.path / name).write_text("".join(json.dumps(record) + "\n" for record in records))

    def mined_commits(self):
        return [task["fix_commit"] for task in self.read()]


@pytest.fixture
def cwd(tmp_path, monkeypatch, capsys):
    path = tmp_path / "cwd"
    path.mkdir()
    variables = "".join(f'{name} = "{value}"\n' for name, value in WITHOUT_PLUGINS.items())
    (path / "bakeoff.toml").write_text(f'environment = "host"\n[test_env]\n{variables}')
    monkeypatch.chdir(path)
    return WorkingDirectory(path, capsys)
