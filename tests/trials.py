"""Run trials in this process, without pytest."""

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


class _RememberingJournal(Journal):
    def __init__(self, folder):
        super().__init__(folder)
        self.states = []

    def write(self, trial, state):
        super().write(trial, state)
        self.states.append(self.read(trial))


class SingleTaskRun:
    """One run on one task. Its trials share control runs, as those of a real run do."""

    def __init__(self, fix, folder, *, sandbox="auto", settings=None, options=None, **task_fields):
        self.folder = Path(tempfile.mkdtemp(dir=folder))
        (self.folder / "shared").mkdir()
        self.harness = Harness(sandbox, settings)
        self.benchmark = BenchmarkSession(
            self.harness, [], self.folder / "shared", options or TrialOptions()
        )
        self.tasks_file = fix.write_tasks(self.folder / "tasks.jsonl", task_fields)
        self.benchmark.load_tasks([self.tasks_file], TaskFilter(), check=True)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.benchmark.task_store.close()

    def run_trial(self, command=None, earlier=None, **agent):
        """Run one trial of an agent, given as a shell command or as fields of agents.json.

        ``checkpoints`` then holds the states that it saved. ``earlier`` is one to resume from.
        """
        self._load_agent(command, agent)
        journal = _RememberingJournal(self.folder / "journal")
        self.checkpoints = journal.states
        dispatcher = Dispatcher(journal, [])
        trial = self.benchmark.set_up(next(self.benchmark.plan(1)), earlier, dispatcher)
        try:
            return trial.run()
        finally:
            trial.close()

    def result(self, command=None, **agent):
        return self.run_trial(command, **agent).result

    def warnings(self, command=None, **agent):
        """Return the warnings that a run with this agent starts with."""
        self._load_agent(command, agent)
        self.benchmark.load_tasks([self.tasks_file], TaskFilter(), check=True)
        return self.benchmark.loader.warnings

    def _load_agent(self, command, agent):
        agents_file = self.folder / "agents.json"
        agents_file.write_text(json.dumps([{"name": "agent", "command": command, **agent}]))
        self.benchmark.agents = load_agents(agents_file, self.harness.registry.presets)


def assert_explained(gold, noop, language, source):
    """Check the sizes, the log and failure.txt of two trials. ``source`` is in the failed test."""
    result = gold.result
    assert (result.language, result.stray_files) == (language, 0)
    assert result.patch_lines == result.solution_lines > 0
    passed, canaries = gold.artifacts["tests.log"].splitlines()[:2]
    assert passed == "[bakeoff] Every test that counts passed."
    assert canaries.startswith("[bakeoff] Canary tests")
    failure = noop.artifacts["failure.txt"]
    assert failure.startswith(f"{noop.result.failed_tests[0]}\n")
    assert source in failure.partition("\n\n")[2]


def write(path, text, mode=">"):
    """Return a shell command that writes a file, or with ">>" appends to it."""
    return f"mkdir -p \"$(dirname '{path}')\" && cat {mode} '{path}' <<'END'\n{text}\nEND\n"
