"""Comparing two candidate agents on the tasks that both were scored on."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from math import fsum
from statistics import fmean

from pytest_bakeoff.reports.runs import AgentRun
from pytest_bakeoff.stats.comparisons import PAIRED_LEVEL, paired_lead
from pytest_bakeoff.stats.margin import within_margin_p
from pytest_bakeoff.stats.rates import Tally, pass_rate, pooled
from pytest_bakeoff.stats.significance import sign_flip_p

# With fewer, the paired test cannot be significant whatever the results.
MIN_SHARED_TASKS = 6
# Enough for a lean in a small run, in which neither agent was scored on any other task.
MIN_TASKS = 3
# Costs that differ by less than this share count as equal.
_COST_TOLERANCE = 0.01


@dataclass(eq=False)
class Candidate:
    """An agent that is not a control."""

    name: str
    run: AgentRun

    @cached_property
    def rates_with_errors_failed(self) -> dict[str, float]:
        """The pass rate of each task, if every error had been a failure."""
        errors = Counter(error.task for error in self.run.errors)
        return dict.fromkeys(errors, 0.0) | {
            task: passed / (trials + errors[task])
            for task, (passed, trials) in self.run.tallies.items()
        }

    @cached_property
    def task_costs(self) -> dict[str, float]:
        """All known spending on each task, unless a scored trial's cost is not fully known."""
        spent: defaultdict[str, float] = defaultdict(float)
        for attempt in self.run.attempts:
            spent[attempt.task] += attempt.cost_usd or 0
        return {task: spent[task] for task in self.run.mean_costs}

    def tallies(self, tasks: list[str]) -> list[Tally]:
        return [self.run.tallies[task] for task in tasks]

    def is_priced(self, tasks: list[str]) -> bool:
        return all(task in self.task_costs for task in tasks)

    def cost_per_pass(self, tasks: list[str]) -> float | None:
        passed = pooled(self.tallies(tasks)).passed
        if not (passed and self.is_priced(tasks)):
            return None
        return fsum(self.task_costs[task] for task in tasks) / passed


@dataclass
class Pair:
    """What the shared tasks show of ``first`` against ``second``, two of ``candidates`` agents."""

    first: Candidate
    second: Candidate
    candidates: int

    @cached_property
    def tasks(self) -> list[str]:
        return [task for task in self.first.run.tallies if task in self.second.run.tallies]

    @property
    def is_comparable(self) -> bool:
        shared = len(self.tasks)
        most = max(len(each.run.tallies) for each in (self.first, self.second))
        return shared >= MIN_SHARED_TASKS or shared == most >= MIN_TASKS

    @cached_property
    def rates(self) -> tuple[float, float]:
        return pass_rate(self.first.tallies(self.tasks)), pass_rate(self.second.tallies(self.tasks))

    @property
    def difference(self) -> float:
        return round(self.rates[0] - self.rates[1], 9)

    @cached_property
    def is_significantly_ahead(self) -> bool:
        if not (self.is_comparable and self.difference > 0):
            return False
        first, second = self.first.tallies(self.tasks), self.second.tallies(self.tasks)
        return paired_lead(first, second, agents=self.candidates).significant

    @cached_property
    def is_shown_better(self) -> bool:
        """Whether the paired test puts the first ahead, even if its errors hide failures."""
        return self.is_significantly_ahead and (
            not self.first.run.errors or sign_flip_p(self._worst_differences) <= self._level
        )

    def is_shown_within(self, margin: float) -> bool:
        """Return whether the first is less than ``margin`` behind, even if errors hide failures."""
        return self.is_comparable and (
            self.is_shown_better or within_margin_p(self._worst_differences, margin) <= self._level
        )

    @cached_property
    def is_cheaper(self) -> bool:
        first, second = (each.cost_per_pass(self.tasks) for each in (self.first, self.second))
        return first is not None and second is not None and first < second * (1 - _COST_TOLERANCE)

    @property
    def is_shown_cheaper(self) -> bool:
        """Whether the first costs less for a pass, and a sign test on the tasks agrees."""
        if not self.is_cheaper:
            return False
        # Of scored trials alone, so that an outage cannot make an agent dear.
        first, second = self.first.run.mean_costs, self.second.run.mean_costs
        savings = [round(second[task] - first[task], 12) for task in self.tasks]
        signs = [(saving > 0) - (saving < 0) for saving in savings]
        return fmean(savings) > 0 and sign_flip_p(signs) <= self._level

    @property
    def _level(self) -> float:
        """The one-sided level, divided among the candidates that could be wrongly named."""
        return PAIRED_LEVEL / 2 / (self.candidates - 1)

    @cached_property
    def _worst_differences(self) -> list[float]:
        rates = self.first.rates_with_errors_failed
        theirs = self.second.run.tallies
        return [rates[task] - tally.rate for task, tally in theirs.items() if task in rates]
