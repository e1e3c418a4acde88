import json
import os
import signal
import subprocess
import sys

import pytest

from tests.repositories import FIX_COMMAND, PastFix

GOLD, NOOP = {"name": "gold", "preset": "gold"}, {"name": "noop", "preset": "noop"}
FIXER = {"name": "fixer", "command": FIX_COMMAND}


def priced_agent(name, dollars, then="true", **more):
    """An agent that reports a cost, then runs a command."""
    command = f"""echo '{{"cost": {dollars}}}'; {then}"""
    return {"name": name, "command": command, "usage": {"cost_usd": "cost"}, **more}


class Project:
    """A folder with a tasks file and agents, in which pytest runs as a user would run it."""

    def __init__(self, pytester, fix):
        self.pytester = pytester
        self.path = pytester.path
        self.fix = fix
        self.tasks({})
        self.agents(GOLD, NOOP)

    def tasks(self, *changes):
        self.fix.write_tasks(self.path / "tasks.jsonl", *changes)

    def agents(self, *agents):
        (self.path / "agents.json").write_text(json.dumps(agents))

    def arguments(self, *more):
        files = ["--bakeoff=tasks.jsonl", "--agents=agents.json", "--bakeoff-results=out.jsonl"]
        return [*files, *more]

    def run(self, *more):
        return self.pytester.runpytest_subprocess(*self.arguments(*more), timeout=120)

    def start(self, *more):
        """A run in a process group of its own, as an interactive shell would start it."""
        return subprocess.Popen(
            [sys.executable, "-m", "pytest", *self.arguments(*more)],
            cwd=self.path,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            # A suite that was started in the background would pass on an ignored Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def results(self):
        path = self.path / "out.jsonl"
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []

    def outcomes(self):
        return sorted((row["agent"], row["trial"], row["outcome"]) for row in self.results())


@pytest.fixture
def project(pytester, calculator, monkeypatch):
    for name in [name for name in os.environ if name.startswith("PYTEST_XDIST")]:
        monkeypatch.delenv(name)
    # Most of a run's start-up would go to plugins that these tests do not use.
    unused = ("hypothesispytest", "anyio", "platformdirs")
    monkeypatch.setenv("PYTEST_ADDOPTS", " ".join(f"-p no:{name}" for name in unused))
    return Project(pytester, calculator)


@pytest.fixture
def quick_project(project):
    """Graded by grep, for tests that are about the run and not about grading."""
    check = "! grep -q 'a - b' calc.py"
    changes = {"fail_to_pass": [], "pass_to_pass": [], "repro_command": check}
    project.fix = PastFix(project.fix.repo, project.fix.record | changes)
    project.tasks({})
    return project
