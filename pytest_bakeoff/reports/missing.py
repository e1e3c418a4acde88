"""Finding the planned trials and shards that have no result, and telling a pilot from a run."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import islice

from pytest_bakeoff.formats.results import TRIAL_NAME
from pytest_bakeoff.formats.text import counted, listing
from pytest_bakeoff.reports.runs import Run


@dataclass(frozen=True)
class MissingTrials:
    shards: list[str]
    # Of the shards that are there: how many trials were planned, and how many have no row.
    planned: int
    trials: int
    # Those that can be named, because another agent or trial of their task has a row.
    names: list[str]
    # For a pilot: the tasks that have a row, and those of the whole run.
    sample: tuple[int, int] | None = None

    @property
    def is_pilot(self) -> bool:
        return self.sample is not None

    @property
    def is_incomplete(self) -> bool:
        """Whether planned trials are missing. A pilot plans only those of its sample."""
        return bool(self.shards or self.trials)

    def sentences(self, where: str = "") -> list[str]:
        """Return what is missing. ``where`` names the run, if a report has two."""
        end = f" (in {where})." if where else "."
        found = [f"Missing: shard {listing(self.shards, 20)}{end}"] if self.shards else []
        if self.sample:
            found.insert(0, "A pilot, on {:,} of {:,} tasks".format(*self.sample) + end)
        if self.trials:
            names = f", among them {listing(self.names)}" if self.names else ""
            found.append(
                f"Missing: {self.trials:,} of {counted(self.planned, 'trial')}{names}{end}"
            )
        return found


def find_missing(run: Run) -> MissingTrials:
    latest = {each.shard: each for each in run.attempts}
    planned = {shard: each.planned for shard, each in latest.items()}
    trials = {(each.task, each.agent, each.trial) for each in run.attempts}
    if None in planned:  # An invocation without shards has planned the whole run.
        expected, shards = planned[None] or 0, []
    else:
        expected = sum(count or 0 for count in planned.values())
        counts = {
            found[1] for shard in planned if (found := re.fullmatch(r"\d+/(\d{1,6})", str(shard)))
        }
        every = (
            f"{index}/{count}" for count in sorted(counts) for index in range(1, int(count) + 1)
        )
        shards = [shard for shard in every if shard not in planned]
    tasks = sorted({task for task, _, _ in trials})
    sample = None
    for each in latest.values():
        found = re.fullmatch(r"(\d{1,9})/(\d{1,9})", each.sample or "")
        if found and len(tasks) < int(found[2]):
            sample = len(tasks), int(found[2])
            # A shard that has no task of the sample has no rows.
            shards = shards if len(tasks) < int(found[1]) else []
    lacking = max(expected - len(trials), 0)
    names = []
    if lacking:
        turns = sorted({(agent, number) for _, agent, number in trials})
        gaps = ((task, *turn) for task in tasks for turn in turns if (task, *turn) not in trials)
        names = [TRIAL_NAME.format(*gap) for gap in islice(gaps, lacking)]
    return MissingTrials(shards, max(expected, len(trials)), lacking, names, sample)
