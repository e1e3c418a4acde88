"""Rejections that took a run to find, kept so that mining again does not repeat the run."""

from __future__ import annotations

from pathlib import Path

import msgspec

from pytest_bakeoff import __version__
from pytest_bakeoff.formats.records import digest
from pytest_bakeoff.formats.tasks import Task
from pytest_bakeoff.formats.text import printable, without_credentials
from pytest_bakeoff.formats.writing import replace_file
from pytest_bakeoff.preparation.harness import Harness
from pytest_bakeoff.validation.rejection import Rejection
from pytest_bakeoff.workspace.cache import cache_section, remove_tree


class Memory:
    """Belongs to one tasks file. What was found under other conditions is not recalled."""

    def __init__(self, tasks_file: Path, harness: Harness) -> None:
        self._folder = cache_section("rejections") / digest(bytes(tasks_file.resolve()))
        self._conditions = digest(__version__, harness.settings, harness.sandbox.name)

    def forget(self) -> None:
        remove_tree(self._folder)

    def recall(self, task: Task) -> Rejection | None:
        try:
            return msgspec.json.decode(self._path(task).read_bytes(), type=Rejection)
        except (OSError, msgspec.DecodeError):
            return None

    def keep(self, task: Task, rejection: Rejection) -> None:
        if rejection.reason != "error":  # That says nothing about the candidate.
            public = Rejection(rejection.reason, printable(without_credentials(rejection.detail)))
            replace_file(self._path(task), [msgspec.json.encode(public).decode()])

    def _path(self, task: Task) -> Path:
        patches = task.solution_patch, task.test_patch
        return self._folder / digest(self._conditions, task.id, task.base_commit, patches)
