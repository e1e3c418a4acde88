"""Finding the planned trials and shards that have no result, and telling a pilot from a run."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import islice

from pytest_bakeoff.formats.results import TRIAL_NAME, Result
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
    trials = {(each.task, each.agent, each.trial) for each in run.attempts}
    tasks = sorted({task for task, _, _ in trials})
    # A pilot's plan no longer holds once the run goes on with another number of shards.
    plans = {
        shard: each
        for shard, each in latest.items()
        if not each.sample or _shard_count(each) == _shard_count(run.attempts[-1])
    }
    if None in plans:  # An invocation without shards has planned the whole run.
        expected, shards = plans[None].planned or 0, []
    else:
        expected = sum(each.planned or 0 for each in plans.values())
        counts = sorted(set(map(_shard_count, plans.values())))
        every = (f"{index}/{count}" for count in counts for index in range(1, count + 1))
        shards = [shard for shard in every if shard not in plans]
    sample = None
    for shard, each in latest.items():
        if found := re.fullmatch(r"(\d{1,9})/(\d{1,9})", each.sample or ""):
            size, whole = map(int, found.groups())
            if shard in plans and len(tasks) < whole:
                sample = len(tasks), whole
            # A shard has no rows if the sample has none of its tasks, or if the pilot ran them all.
            if len(tasks) == whole or (shard in plans and size <= len(tasks) < whole):
                shards = []
    lacking = max(expected - len(trials), 0)
    names = []
    if lacking:
        turns = sorted({(agent, number) for _, agent, number in trials})
        gaps = ((task, *turn) for task in tasks for turn in turns if (task, *turn) not in trials)
        names = [TRIAL_NAME.format(*gap) for gap in islice(gaps, lacking)]
    return MissingTrials(shards, max(expected, len(trials)), lacking, names, sample)


def _shard_count(result: Result) -> int:
    """Return how many shards the result's run was split into, or 0."""
    found = re.fullmatch(r"\d+/(\d{1,6})", result.shard or "")
    return int(found[1]) if found else 0
