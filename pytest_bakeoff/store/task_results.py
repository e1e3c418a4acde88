"""Matches the tasks of a file with the trials of a run that are evidence about them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from pytest_bakeoff.formats.results import Result
from pytest_bakeoff.formats.tasks import Task
from pytest_bakeoff.formats.text import counted
from pytest_bakeoff.store.attempts import final_attempts, same_digest, split_outdated, with_task_ids


@dataclass(frozen=True)
class TaskResults:
    """The scored trials of each task as it is now, without errors and controls."""

    trials: dict[str, list[Result]]
    # The ids of the other tasks: those that were run in another form, and those that were not.
    changed: list[str]
    without_results: list[str]

    def sentences(self) -> Iterator[str]:
        """Say for how many tasks the run is no evidence."""
        if self.changed:
            yield f"Changed since the run: {counted(len(self.changed), 'task')}."
        if self.without_results:
            yield f"No agent was scored on {counted(len(self.without_results), 'task')}."


def results_of(tasks: Iterable[Task], results: Sequence[Result]) -> TaskResults:
    """Match tasks with one run's attempts, which are given oldest first."""
    digests = {task.id: task.digest() for task in tasks}
    results = with_task_ids(results, digests)
    attempts = [each for each in results if each.task in digests and not each.is_of_control]
    current = [each for each in attempts if same_digest(each.task_digest, digests[each.task])]
    trials: dict[str, list[Result]] = {}
    for trial in final_attempts(split_outdated(current)[0]):
        if trial.outcome != "error" and trial.stage != "unsupported":
            trials.setdefault(trial.task, []).append(trial)
    changed = {each.task for each in attempts} - {each.task for each in current}
    return TaskResults(
        trials,
        [name for name in digests if name in changed],
        [name for name in digests if name not in trials and name not in changed],
    )
