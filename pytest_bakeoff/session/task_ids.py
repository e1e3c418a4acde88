"""Give each task of a run an id of its own, whichever files and repositories they come from."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from pytest_bakeoff.formats.tasks import Task
from pytest_bakeoff.session.task_store import StoredTask


class TaskIds:
    """Finds the ids that stand for different tasks in different repositories.

    It is given the tasks that a run leaves out too, so that no option changes an id.
    """

    def __init__(self) -> None:
        self._uses: defaultdict[str, set[tuple[str, str]]] = defaultdict(set)

    def add(self, task: Task) -> None:
        # A fork shares commits with its upstream. To run both tasks would count one fix twice.
        self._uses[task.id].add((task.repo, task.fix_commit or task.digest()))

    def ambiguous(self, repo_names: Mapping[str, str]) -> set[str]:
        """Return the ids that need their repository's name in front."""
        return {
            id
            for id, uses in self._uses.items()
            if len({repo_names[repo] for repo, _ in uses}) > 1
            and len({change for _, change in uses}) > 1
        }


def distinct_tasks(tasks: Iterable[StoredTask], ambiguous: set[str]) -> list[StoredTask]:
    """Return each task once, under an id that no other has.

    Raise InputError for two versions of one task.
    """
    by_id: dict[str, StoredTask] = {}
    for each in tasks:
        task = replace(each, id=f"{each.repo_name}/{each.id}") if each.id in ambiguous else each
        first = by_id.setdefault(task.id, task)
        is_of_fork = first.repo_name != task.repo_name and first.written_id == task.written_id
        if first.digest != task.digest and not is_of_fork:
            raise task.place.error(
                f"the id {task.id!r} is already used at {first.place}, for another task or "
                "another version of it. Rename or remove one of the two."
            )
        # Not the first in the files, whose order must not matter.
        by_id[task.id] = min(first, task, key=lambda version: version.repo_name)
    return list(by_id.values())
