"""Keep a run's tasks on disk until they are needed. A tasks file can be hundreds of megabytes."""

from __future__ import annotations

import os
import tempfile
from contextlib import suppress
from dataclasses import dataclass

import msgspec

from pytest_bakeoff.formats.reading import Place
from pytest_bakeoff.formats.tasks import Task, TaskKind


@dataclass(frozen=True)
class StoredTask:
    """The few fields of a task that stay in memory, and its position in the store."""

    id: str
    # In the tasks file. ``id`` differs if another repository uses this one too.
    written_id: str
    place: Place
    digest: str
    kind: TaskKind | None
    # The repository's path or URL, which may hold a password.
    location: str
    has_solution: bool
    graded_by: str
    fixed_date: str | None
    statement_writer: str | None
    offset: int
    size: int
    repo_name: str = ""


class TaskStore:
    """Holds a temporary copy of the tasks, so that editing the file cannot change a run."""

    def __init__(self) -> None:
        self.tasks: list[StoredTask] = []
        self._file = tempfile.TemporaryFile()  # noqa: SIM115

    def add(self, place: Place, task: Task) -> StoredTask:
        """Copy a task to disk. It is part of the run once it is in ``tasks``."""
        content, writer = msgspec.json.encode(task), task.statement_writer
        stored = StoredTask(
            id=task.id,
            written_id=task.id,
            place=place,
            digest=task.digest(),
            kind=task.kind,
            location=task.repo,
            has_solution=bool(task.solution_patch),
            graded_by="tests" if task.fail_to_pass else "exit-code",
            fixed_date=task.fixed_date,
            statement_writer=(writer.model or writer.agent) if writer else None,
            offset=self._file.tell(),
            size=len(content),
        )
        self._file.write(content)
        self._file.flush()
        return stored

    def load(self, stored: StoredTask) -> Task:
        content = os.pread(self._file.fileno(), stored.size, stored.offset)
        return msgspec.structs.replace(msgspec.json.decode(content, type=Task), id=stored.id)

    def close(self) -> None:
        with suppress(OSError):  # It would try again to write what a full disk has refused.
            self._file.close()
