"""The tasks and settings that differ between two runs of an agent."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from pytest_bakeoff.formats.results import Result
from pytest_bakeoff.stats.rates import Tally


class FlippedTask(NamedTuple):
    task: str
    before: Tally
    after: Tally

    @property
    def change(self) -> float:
        return self.after.passed / self.after.trials - self.before.passed / self.before.trials


class ConfigChange(NamedTuple):
    what: str
    before: Any
    after: Any


def flipped_tasks(
    tasks: Sequence[str], old: Sequence[Tally], new: Sequence[Tally]
) -> list[FlippedTask]:
    """Return the tasks whose pass rate changed, largest drop first."""
    flips = (flip for flip in map(FlippedTask, tasks, old, new) if flip.change)
    return sorted(flips, key=lambda flip: flip.change)


def changes_between(before: Result, after: Result) -> list[ConfigChange]:
    """Return the settings that differ. One that either result lacks counts as unchanged."""
    changes = {}
    if before.agent_config is not None and after.agent_config is not None:
        for key in before.agent_config | after.agent_config:
            changes[key] = before.agent_config.get(key), after.agent_config.get(key)
    for field in (
        "model",
        "agent_version",
        "harness_version",
        "sandbox",
        "history",
        "disqualify_flagged",
    ):
        if None not in (values := (getattr(before, field), getattr(after, field))):
            changes[field] = values
    return [ConfigChange(what, old, new) for what, (old, new) in changes.items() if old != new]
