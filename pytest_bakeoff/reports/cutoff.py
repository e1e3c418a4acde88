"""Pass rates before and after a model's training cutoff. A gap suggests memorisation."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from pytest_bakeoff.formats.dates import parse_date, parse_end_of_period
from pytest_bakeoff.reports.runs import AgentRun
from pytest_bakeoff.stats import rates


@dataclass(frozen=True)
class CutoffSide:
    tasks: int
    pass_rate: float
    interval: rates.Interval


@dataclass(frozen=True)
class CutoffSplit:
    """An agent's results on each side of its cutoff. A side without tasks is None."""

    cutoff: str
    before: CutoffSide | None
    after: CutoffSide | None

    @property
    def gap(self) -> float | None:
        return self.before.pass_rate - self.after.pass_rate if self.before and self.after else None

    @property
    def suggests_memorising(self) -> bool:
        return bool(
            self.before and self.after and self.before.interval.low > self.after.interval.high
        )


def split_at_cutoff(agent: AgentRun) -> CutoffSplit | None:
    cutoff = next((each.cutoff for each in reversed(agent.attempts) if each.cutoff), None)
    if cutoff is None:
        return None
    sides: dict[bool, list[rates.Tally]] = {False: [], True: []}
    try:
        end = parse_end_of_period(cutoff)
        for task, verdicts in agent.scored.items():
            if date := verdicts[-1].fixed_date:
                sides[parse_date(date) >= end].append(agent.tallies[task])
    except ValueError:  # Another tool wrote dates that we cannot read.
        return None
    before, after = (
        CutoffSide(len(tallies), rates.pass_rate(tallies), rates.pass_rate_interval(tallies))
        if tallies
        else None
        for tallies in sides.values()
    )
    return CutoffSplit(cutoff, before, after)


def cutoff_json(split: CutoffSplit) -> dict[str, Any]:
    def side(each: CutoffSide | None) -> dict[str, Any] | None:
        if each is None:
            return None
        return {"tasks": each.tasks, "pass_rate": each.pass_rate, "interval": list(each.interval)}

    return {
        "date": split.cutoff,
        "before": side(split.before),
        "after": side(split.after),
        "gap": split.gap,
    }
