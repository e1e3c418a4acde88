"""Trials run in this process, without pytest in between."""

import json
import tempfile
from pathlib import Path

from pytest_bakeoff.agents.agent import load_agents
from pytest_bakeoff.preparation.harness import Harness
from pytest_bakeoff.session.benchmark import BenchmarkSession
from pytest_bakeoff.session.dispatcher import Dispatcher
from pytest_bakeoff.session.task_filter import TaskFilter
from pytest_bakeoff.store.journal import Journal
from pytest_bakeoff.trial.trial import TrialOptions


class SingleTaskRun:
    """One run on one task. Its trials share control runs, as those of a real run do."""

    def __init__(self, fix, folder, *, sandbox="auto", settings=None, rules=None, **task_fields):
        self.folder = Path(tempfile.mkdtemp(dir=folder))
        (self.folder / "notes").mkdir()
        self.harness = Harness(sandbox, settings)
        self.benchmark = BenchmarkSession(
            self.harness, [], self.folder / "notes", rules or TrialOptions()
        )
        self.tasks_file = fix.write_tasks(self.folder / "tasks.jsonl", task_fields)
        self.benchmark.load_tasks(self.tasks_file, TaskFilter(), check=True)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.benchmark.task_store.close()

    def run_trial(self, command=None, **agent):
        """The finished trial of an agent: a shell command, or these fields of agents.json."""
        self._enter(command, agent)
        dispatcher = Dispatcher(Journal(self.folder / "journal"), {})
        trial = self.benchmark.set_up(next(self.benchmark.plan(1)), None, dispatcher)
        try:
            return trial.run()
        finally:
            trial.close()

    def result(self, command=None, **agent):
        return self.run_trial(command, **agent).result

    def warnings(self, command=None, **agent):
        """What a run with this agent says before it starts."""
        self._enter(command, agent)
        self.benchmark.load_tasks(self.tasks_file, TaskFilter(), check=True)
        return self.benchmark.warnings

    def _enter(self, command, agent):
        agents_file = self.folder / "agents.json"
        agents_file.write_text(json.dumps([{"name": "agent", "command": command, **agent}]))
        self.benchmark.agents = load_agents(agents_file, self.harness.registry.presets)


def write(path, text, mode=">"):
    """A shell command that writes a file, or with ">>" adds to it."""
    return f"mkdir -p \"$(dirname '{path}')\" && cat {mode} '{path}' <<'END'\n{text}\nEND\n"
