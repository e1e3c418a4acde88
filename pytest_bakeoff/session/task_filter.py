"""Which tasks of a file take part in a run."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from pytest_bakeoff.formats.dates import parse_date
from pytest_bakeoff.formats.tasks import Size, Task, TaskKind
from pytest_bakeoff.formats.text import counted
from pytest_bakeoff.validation.rejection import Rejection


class TaskCriteria(NamedTuple):
    """The tasks that the user asked for."""

    kind: TaskKind | None = None
    max_lines: int | None = None
    max_files: int | None = None

    def objection(self, kind: TaskKind | None, size: Size | None) -> Rejection | None:
        if kind and self.kind not in (None, kind):
            return Rejection("other-kind", f"It is a {kind}.")
        if size and (
            size.lines > (self.max_lines or size.lines)
            or size.files > (self.max_files or size.files)
        ):
            return Rejection("too-large", f"Lines of source: {size.lines}. Files: {size.files}.")
        return None


@dataclass(frozen=True)
class TaskFilter:
    after: datetime | None = None
    wanted: TaskCriteria = field(default_factory=TaskCriteria)

    def objection(self, task: Task) -> str | None:
        """Why the task is left out, in words that follow "3 tasks"; None if it takes part."""
        if task.validation and not task.validation.valid:
            return "marked invalid"
        if task.review and task.review.decision == "rejected":
            return "rejected in review"
        if self.after and task.type != "open-limitation":
            # A fix is no older than its base.
            date = task.fixed_date or task.base_date
            if date is None:
                return "without a date"
            if parse_date(date) < self.after:
                return f"fixed before {self.after:%Y-%m-%d}"
        if self.wanted.kind and not task.kind:
            return "without a kind"
        if self.wanted.max_lines and not task.size:
            return "without a size"
        if unwanted := self.wanted.objection(task.kind, task.size):
            return "too large" if unwanted.reason == "too-large" else "of another kind"
        return None


class AuditTally:
    """Counts the tasks of a run that the audit does not vouch for."""

    def __init__(self) -> None:
        self._tasks = 0
        self._doubts: Counter[str] = Counter()

    def add(self, task: Task) -> None:
        self._tasks += 1
        if not (task.audit and task.is_audited):
            self._doubts["unaudited"] += 1
        elif not task.audit.clean:
            accepted = task.review and task.review.decision == "accepted"
            self._doubts["flagged but accepted in review" if accepted else "flagged"] += 1

    def remarks(self) -> list[str]:
        doubts = ", ".join(f"{count:,} {why}" for why, count in sorted(self._doubts.items()))
        tasks = counted(self._tasks, "task")
        return [f"Of {tasks}: {doubts}. See `bakeoff audit`."] if doubts else []
