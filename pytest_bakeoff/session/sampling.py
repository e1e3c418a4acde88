"""Choose the tasks of a pilot."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

import msgspec

from pytest_bakeoff.formats.records import digest
from pytest_bakeoff.session.task_store import StoredTask


class Pilot(msgspec.Struct):
    """A sample of a run's ``tasks`` tasks. ``trials`` names the whole run's, in all shards."""

    sample: list[str]
    tasks: int
    trials: list[str]

    @property
    def share(self) -> str | None:
        """The value of a result's ``sample``. It is None if the sample holds every task."""
        return f"{len(self.sample)}/{self.tasks}" if len(self.sample) < self.tasks else None


def sample_tasks(tasks: Iterable[StoredTask], size: int) -> list[str]:
    """Return the ids of a sample in which each repository has its share.

    It depends only on the ids and their repositories, and a larger sample holds a smaller one.
    """
    by_repo: defaultdict[str, list[str]] = defaultdict(list)
    for task in tasks:
        by_repo[task.repo_name].append(task.id)
    positions: dict[str, float] = {}
    for ids in by_repo.values():
        ids.sort(key=_draw)
        # Each repository's tasks are spread evenly from 0 to 1, from an offset of its own.
        offset = _draw(f"after {ids[0]}")
        positions |= {id: (rank + offset) / len(ids) for rank, id in enumerate(ids)}
    return sorted(positions, key=lambda id: (positions[id], id))[:size]


def _draw(text: str) -> float:
    """Return a number from 0 to 1 that looks random, and is the same everywhere."""
    hexadecimal = digest("sample", text)
    return int(hexadecimal, 16) / (1 << 4 * len(hexadecimal))
