"""Check that tasks can tell a right fix from a wrong one: mined, imported or hand-written.

The project's tests must run on the base, the hidden tests must fail there and pass with the
solution, and an empty change must not resolve the task. Exits 1 if any task is invalid.

-o gets the valid tasks with their test ids, environment and evidence. If it is TASKS itself, the
invalid ones stay in it too, marked as invalid.

example:
  bakeoff validate tasks.jsonl -o valid.jsonl
"""

from __future__ import annotations

import argparse
import textwrap
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import msgspec

from pytest_bakeoff.cli import validating
from pytest_bakeoff.cli.arguments import file_path, is_same_file
from pytest_bakeoff.cli.progress import note, status_line
from pytest_bakeoff.errors import InputError
from pytest_bakeoff.formats.reading import Place
from pytest_bakeoff.formats.rewriting import rewrite
from pytest_bakeoff.formats.tasks import Task, Validation, read_tasks, task_line
from pytest_bakeoff.formats.text import counted, duration, printable, without_credentials
from pytest_bakeoff.mining import pool
from pytest_bakeoff.mining.funnel import describe_reason
from pytest_bakeoff.preparation.harness import Harness, open_task_repository
from pytest_bakeoff.validation.rejection import Rejection
from pytest_bakeoff.workspace.source import SourceRepository


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("tasks", type=file_path, metavar="TASKS", help="a tasks file")
    add("-o", "--output", type=file_path, metavar="FILE", help="where to save the valid tasks")
    validating.add_options(parser)


def run(arguments: argparse.Namespace) -> int:
    began = time.monotonic()
    places, harnesses = _prepare(arguments.tasks, arguments.sandbox)
    output = arguments.output
    in_place = bool(output) and is_same_file(output, arguments.tasks)
    if output and not in_place:
        rewrite(output, "id")  # Fails now, and not after the first task, if it cannot be written.
    sandbox = next(iter(harnesses.values())).sandbox.name
    note(f"Validating {counted(len(places), 'task')} (sandbox: {sandbox})")
    verdicts = _ValidationResults(places, output, in_place)
    try:
        with (
            status_line() as set_status,
            pool.validation_pool(arguments.jobs or pool.usable_cores()) as running,
        ):
            set_status(verdicts.totals())
            for _, task in read_tasks(arguments.tasks):
                running.start(task, harnesses[task.repo], partial(verdicts.add, task, set_status))
    finally:
        verdicts.print_invalid()
        print(f"{verdicts.totals()}, in {duration(time.monotonic() - began)}")
    return 1 if verdicts.invalid else 0


def _prepare(path: Path, sandbox: str) -> tuple[dict[str, Place], dict[str, Harness]]:
    """Return each task's place by id, and a harness for each repository.

    Bad input stops the run here.
    """
    places: dict[str, Place] = {}
    sources: dict[str, SourceRepository] = {}
    for place, task in read_tasks(path):
        places[task.id] = place
        try:
            sources[task.repo] = sources.get(task.repo) or open_task_repository(task.repo)
            sources[task.repo].resolve(task.base_commit)
        except InputError as error:
            raise place.error(without_credentials(str(error))) from None
    return places, {
        repo: Harness(sandbox, validating.settings_for(source, sources.values()))
        for repo, source in sources.items()
    }


@dataclass
class _ValidationResults:
    places: dict[str, Place]
    output: Path | None
    in_place: bool
    valid: int = 0
    invalid: dict[str, Rejection] = field(default_factory=dict)
    missing_files: set[str] = field(default_factory=set)

    def add(
        self, task: Task, set_status: Callable[[str], None], verdict: pool.TaskOrRejection
    ) -> None:
        if isinstance(verdict, Rejection):
            self.invalid[task.id] = verdict
            self._save(task.id, _marked_invalid(task, verdict) if self.in_place else None)
        else:
            self.valid += 1
            self._save(task.id, verdict)
            validating.note_missing_files(verdict, self.missing_files)
        validating.note_verdict(task, self.invalid.get(task.id))
        set_status(self.totals())

    def totals(self) -> str:
        left = len(self.places) - self.valid - len(self.invalid)
        unchecked = f", {left:,} not checked" if left else ""
        return f"{self.valid:,} valid, {len(self.invalid):,} invalid{unchecked}"

    def print_invalid(self) -> None:
        for name, place in self.places.items():
            if rejection := self.invalid.get(name):
                reason = f"{describe_reason(rejection.reason)} ({rejection.reason})"
                detail = textwrap.indent(without_credentials(rejection.detail), "    ")
                print(printable(f"{place}: {name} is invalid: {reason}\n{detail}\n"))

    def _save(self, name: str, task: Task | None) -> None:
        """Update one task in the output.

        Tasks from elsewhere come first, then the input's in order.
        """
        if self.output is None:
            return

        def arrange(names: list[str]) -> list[str]:
            kept = set(names) - (set() if task else {name})
            others = [other for other in names if other not in self.places]
            return others + [other for other in self.places if other in kept]

        rewrite(self.output, "id", arrange, {name: task_line(task, self.output)} if task else {})


def _marked_invalid(task: Task, rejection: Rejection) -> Task:
    evidence = task.validation or Validation()
    why = printable(without_credentials(f"{rejection.reason}: {rejection.detail}"))
    marked = msgspec.structs.replace(
        evidence, valid=False, checks=evidence.checks | {"rejected": why}
    )
    return msgspec.structs.replace(task, validation=marked)
