"""What a pilot tells of the whole run: its cost, its time, and the tasks that it needs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, islice

from pytest_bakeoff.formats.results import Result
from pytest_bakeoff.formats.text import counted, duration, listing
from pytest_bakeoff.reports.forecast import Forecast, Workload, is_finished
from pytest_bakeoff.reports.formatting import dollars, money
from pytest_bakeoff.reports.runs import AgentRun, group_results
from pytest_bakeoff.reports.spending import total_spending
from pytest_bakeoff.stats.power import POWER, needed_to_detect
from pytest_bakeoff.stats.sample_size import PairedDesign, paired_noise
from pytest_bakeoff.stats.totals import MIN_SAMPLE

# Under this, the intervals are wide and the tasks needed are a guess.
_SMALL_SAMPLE = 10
_MOST_PAIRS = 200


@dataclass(frozen=True)
class PilotForecast:
    """The forecast of a run whose pilot gave ``results``, and that still has ``left`` to run."""

    results: Sequence[Result]
    left: Workload
    max_cost: float | None = None

    def sentences(self) -> Iterator[str]:
        cost = self.left.cost(self.results)
        yield self._cost(cost)
        yield self._time(self.left.time(self.results))
        if cost:
            yield from self._cost_warnings(cost)
        sample = len({result.task for result in self.results if is_finished(result)})
        if sample < MIN_SAMPLE:
            yield f"An interval takes at least {MIN_SAMPLE} tasks, so these figures may be far off."
        else:
            advice = " A larger sample narrows them." if sample < _SMALL_SAMPLE else ""
            yield (
                f"In brackets are 95% intervals from {sample:,} tasks. They cannot allow for "
                f"a rare kind of task that the sample lacks.{advice}"
            )

    def _cost(self, left: Forecast | None) -> str:
        if left is None:
            return "Cost: unknown, as no finished trial reported one."
        spent = total_spending(self.results)
        whole = left.map(lambda amount: amount + (spent.usd or 0))
        return (
            f"Cost: about {whole.text(dollars)}. Spent: {money(spent)}. "
            f"Left to pay: about {left.text(dollars)}."
        )

    def _cost_warnings(self, left: Forecast) -> Iterator[str]:
        if left.unknown:
            yield f"That leaves out {listing(left.unknown)}, whose cost is unknown."
        if partly_known := sum(
            (result.cost_usd is None or result.cost_basis == "lower-bound")
            and result.agent not in left.unknown
            for result in self.results
        ):
            trials = counted(partly_known, "trial")
            yield f"The cost of {trials} is not fully known, so the real cost is likely higher."
        whole = left.expected + (total_spending(self.results).usd or 0)
        if self.max_cost is not None and whole > self.max_cost:
            yield f"The cap of {dollars(self.max_cost)} would stop the run early."

    def _time(self, left: Forecast | None) -> str:
        if left is None:
            return "Time: unknown, as no trial was finished."
        finished = [(each.task, each.agent) for each in self.results if is_finished(each)]
        so_far = replace(self.left, trials=finished).time(self.results)
        done = so_far.expected if so_far else 0
        others = f" That leaves out {listing(left.unknown)}." if left.unknown else ""
        return (
            f"Time: about {left.map(lambda seconds: seconds + done).text(duration)} with "
            f"{counted(self.left.workers, 'worker')}, grading included. "
            f"Left: about {duration(left.expected)}.{others}"
        )


def tasks_needed(results: Sequence[Result], margin: float, tasks: int, trials: int) -> str | None:
    """Say how many tasks a difference of ``margin`` points needs, against the run's ``tasks``."""
    candidates = [each for each in group_results(results).agents.values() if not each.is_control]
    if not (candidates and margin):
        return None
    wanted = counted(int(margin), "point") if margin == int(margin) else f"{margin:g} points"
    pairs = [
        differences
        for pair in islice(combinations(candidates, 2), _MOST_PAIRS)
        if len(differences := _differences(*pair)) >= MIN_SAMPLE
    ]
    least = None
    if pairs:
        design = PairedDesign(paired_noise(pairs, trials), len(candidates), trials)
        needed: int | None = design.tasks_needed(margin / 100)
        goal = f"to show that one of {len(candidates):,} agents is {wanted} ahead of another"
        least = design.smallest_difference(tasks)
    elif (
        len(candidates) == 1 and len(tallies := list(candidates[0].tallies.values())) >= MIN_SAMPLE
    ):
        needed = needed_to_detect(margin / 100, tallies, tallies).tasks
        goal = f"for the gate to catch a drop of {wanted}"
    else:
        return f"Tasks: too few were scored to tell how many a difference of {wanted} needs."
    # A pilot cannot vouch for more than two digits.
    size = f"roughly {round(needed, 2 - len(str(needed))):,}" if needed else "far too many"
    if needed and needed <= tasks:
        there_are = f"{tasks:,}, which is enough"
    else:
        reach = f", enough for about {counted(round(least * 100), 'point')}" if least else ""
        there_are = f"only {tasks:,}{reach}"
    return f"Tasks: it takes {size} {goal}, {POWER:.0%} of the time. The run has {there_are}."


def _differences(first: AgentRun, second: AgentRun) -> list[float]:
    return [rate - second.rates[task] for task, rate in first.rates.items() if task in second.rates]
