"""What the harness costs beside the work that it cannot avoid. Each ratio comes from one run.

python -m tests.benchmarks.speed [--repo REPO | --slow] [--rounds N] [NAME...]

The names are scan, validate, first, trial, workers and startup.
"""

import argparse
import json
import shlex
import tempfile
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import msgspec

from pytest_bakeoff.formats.records import to_dict
from pytest_bakeoff.formats.tasks import read_tasks
from pytest_bakeoff.preparation.harness import Harness
from pytest_bakeoff.preparation.preparing import prepare
from pytest_bakeoff.validation.validator import validate
from pytest_bakeoff.workspace.scratch import scratch_folder
from tests.benchmarks.histories import generate
from tests.benchmarks.measuring import BAKEOFF, PYTEST, best, cost_of, cost_of_command
from tests.repositories import WITHOUT_PLUGINS_TOML, PastFix
from tests.trials import SingleTaskRun

NEW_FILE = (
    "diff --git a/NEW b/NEW\nnew file mode 100644\n--- /dev/null\n+++ b/NEW\n@@ -0,0 +1 @@\n+x\n"
)
# No two runs of it leave the same patch.
NEW_PATCH = "od -N8 /dev/urandom > unique"


class Subject:
    def __init__(self, repo, folder, slow, rounds):
        self.given, self.folder, self.rounds = repo, folder, rounds
        self.suite = {"working_tests": 200, "work": 20} if slow else {"working_tests": 70}
        if repo is None:
            (folder / "bakeoff.toml").write_text(WITHOUT_PLUGINS_TOML)

    @cached_property
    def tasks_file(self):
        repo = self.given or generate(self.folder / "suite", 20, 20, files=2000, **self.suite)
        cost_of_command([*BAKEOFF, "mine", repo, "--limit=1", "-o", "tasks.jsonl"], cwd=self.folder)
        return self.folder / "tasks.jsonl"

    @cached_property
    def task(self):
        return next(read_tasks(self.tasks_file))[1]

    def solver(self, extra):
        """An instant agent. With ``extra``, no two of its patches are the same."""
        patch = self.folder / "solution.diff"
        patch.write_text(self.task.solution_patch, newline="")
        unique = f"; {NEW_PATCH}" if extra else ""
        return f"git apply {shlex.quote(str(patch))}{unique}"

    @contextmanager
    def bare_suite(self):
        """Plain pytest in the task's environment: no sandbox, and its bytecode already cached."""
        prepared = prepare(self.task, Harness())
        with scratch_folder() as folder:
            prepared.trees.store.export(prepared.trees.with_both, folder / "repo")
            job = prepared.create_job_folder(folder).job(["python", "-m", "pytest"], {}, 0)

            def run():
                return cost_of_command(job.argv, (0, 1), cwd=job.cwd, env=job.variables)

            run()
            yield run


def scan(subject):
    repo = subject.given or generate(subject.folder / "history", 5000)
    output = subject.folder / "scan.jsonl"

    def ours():
        output.unlink(missing_ok=True)
        return cost_of_command([*BAKEOFF, "mine", repo, "--no-validate", "-o", output])

    log = ["git", "-C", repo, "log", "--first-parent", "-m", "-p"]
    yield "Scan a history", "at most 5; 2.5 on click", *best(3, ours, lambda: cost_of_command(log))


def validation(subject):
    def checking(task, expected):
        def work():
            outcome = validate(task, Harness(), partial=True)
            assert getattr(outcome, "reason", None) == expected, outcome

        return lambda: cost_of(work)

    sound = msgspec.structs.replace(subject.task, fail_to_pass=[], pass_to_pass=[])
    fixed = msgspec.structs.replace(
        sound, setup_patch=sound.solution_patch, solution_patch=NEW_FILE
    )
    with subject.bare_suite() as bare:
        valid, rejected, suite = best(
            subject.rounds, checking(sound, None), checking(fixed, "no-flip"), bare
        )
    yield "Validate a sound task", "at most 1.5", valid, suite
    yield "Reject a candidate that flips no test", "at most 0.3", rejected, suite


def trial(subject):
    def playing(command):
        def work():
            result = task_run.result(command)
            assert result.outcome == "resolved", result.reason

        work()
        return lambda: cost_of(work)

    fix = PastFix(None, to_dict(subject.task))
    with SingleTaskRun(fix, subject.folder) as task_run, subject.bare_suite() as bare:
        new, same, suite = best(
            subject.rounds, playing(subject.solver(True)), playing(subject.solver(False)), bare
        )
    yield "One more trial, with a new patch", "at most 1.4", new, suite
    yield "One more trial, with a patch seen before", "at most 1.4", same, suite


def first_trials(subject):
    fix = PastFix(None, to_dict(subject.task))

    def first():
        with SingleTaskRun(fix, subject.folder) as new_run:
            result = new_run.result(subject.solver(True))
        assert result.outcome == "resolved", result.reason

    def failing():
        result = task_run.result(NEW_PATCH)
        assert result.outcome == "unresolved", result.reason

    with SingleTaskRun(fix, subject.folder) as task_run, subject.bare_suite() as bare:
        failing()
        resolved, failed, suite = best(
            subject.rounds, lambda: cost_of(first), lambda: cost_of(failing), bare
        )
    yield "The first resolved trial, with its controls", "at most 1.5", resolved, suite
    yield "A trial that fails a hidden test", "at most 0.3", failed, suite


def workers(subject):
    agents = subject.folder / "agents.json"
    agents.write_text(json.dumps([{"name": "instant", "command": subject.solver(True)}]))
    run = [*BAKEOFF, "run", subject.tasks_file, "--trials=30", "-n"]
    one, two = (cost_of_command([*run, count], cwd=subject.folder) for count in (1, 2))
    yield "One worker against two, 30 trials", "at least 1.8", one, two


def startup(subject):
    empty = tempfile.mkdtemp(dir=subject.folder)

    def starting(*options):
        return lambda: cost_of_command([*PYTEST, "-q", *options], [5], cwd=empty)

    costs = best(10, starting(), starting("-p", "no:pytest_bakeoff.plugin"))
    yield "pytest's start-up, plugin unused", "at most 1.05", *costs


BENCHMARKS = {
    "scan": scan,
    "validate": validation,
    "first": first_trials,
    "trial": trial,
    "workers": workers,
    "startup": startup,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repo", type=lambda path: Path(path).resolve())
    parser.add_argument("--slow", action="store_true", help="generate a suite of over 20 s")
    parser.add_argument("--rounds", type=int, default=3, help="the best of these counts")
    parser.add_argument("names", nargs="*", default=list(BENCHMARKS))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        subject = Subject(arguments.repo, Path(folder), arguments.slow, arguments.rounds)
        for name in arguments.names:
            for work, target, ours, reference in BENCHMARKS[name](subject):
                print(
                    f"{work} ({target}): {ours.clock / reference.clock:.2f} by the clock "
                    f"({ours.clock:.2f} s / {reference.clock:.2f} s), "
                    f"{ours.processor / reference.processor:.2f} in processor time "
                    f"({ours.processor:.2f} s / {reference.processor:.2f} s)",
                    flush=True,
                )


if __name__ == "__main__":
    main()
