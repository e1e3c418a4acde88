"""Grouping one run's results by agent and task, for scoring."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from math import fsum

from pytest_bakeoff.errors import InputError
from pytest_bakeoff.formats.results import Mode, Result
from pytest_bakeoff.stats.rates import Tally
from pytest_bakeoff.store.attempts import final_attempts, split_outdated

MAX_ERROR_SHARE = 0.2


@dataclass
class AgentRun:
    """One agent's results in a run. ``scored`` holds, by task, those that are not errors."""

    digest: str | None = None
    attempts: list[Result] = field(default_factory=list)
    errors: list[Result] = field(default_factory=list)
    unsupported: list[Result] = field(default_factory=list)
    scored: dict[str, list[Result]] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.attempts[-1].agent

    @property
    def is_control(self) -> bool:
        return self.attempts[-1].is_of_control

    @property
    def trials(self) -> int:
        """How many trials were scored or ended in an error."""
        return len(self.errors) + sum(map(len, self.scored.values()))

    @property
    def has_too_many_errors(self) -> bool:
        return len(self.errors) > MAX_ERROR_SHARE * self.trials

    @property
    def tasks(self) -> set[str]:
        """The tasks on which it was scored or had an error."""
        return self.scored.keys() | {error.task for error in self.errors}

    @cached_property
    def tallies(self) -> dict[str, Tally]:
        return {
            task: Tally([each.outcome for each in trials].count("resolved"), len(trials))
            for task, trials in self.scored.items()
        }

    @cached_property
    def rates(self) -> dict[str, float]:
        """The pass rate of each scored task."""
        return {task: tally.rate for task, tally in self.tallies.items()}

    @cached_property
    def mean_costs(self) -> dict[str, float]:
        """The mean cost of a scored trial, on each task where all are fully known."""
        return self._means(lambda each: None if each.cost_basis == "lower-bound" else each.cost_usd)

    @cached_property
    def mean_seconds(self) -> dict[str, float]:
        """The agent's mean time in a scored trial, on each task where all are known."""
        return self._means(lambda each: each.agent_seconds)

    def _means(self, amount: Callable[[Result], float | None]) -> dict[str, float]:
        amounts = ((task, list(map(amount, trials))) for task, trials in self.scored.items())
        return {
            task: fsum(filter(None, each)) / len(each) for task, each in amounts if None not in each
        }


@dataclass
class Run:
    """One run's results by agent. ``outdated`` ones, of an older task or agent, are not scored."""

    label: str | None
    attempts: list[Result]
    outdated: list[Result]
    agents: dict[str, AgentRun]
    task_digests: dict[str, str]

    @property
    def mode(self) -> Mode:
        return self.attempts[0].mode if self.attempts else "fix"


def require_one_mode(modes: Iterable[Mode]) -> None:
    if len(set(modes)) > 1:
        raise InputError(
            "results of fix mode and of reproduce mode measure different things, and cannot be "
            "pooled or compared. Choose runs of one mode."
        )


def group_results(results: Iterable[Result]) -> Run:
    """Group the results of one run. Raises InputError if their labels or modes differ."""
    attempts = list(results)
    labels = {attempt.label for attempt in attempts}
    if len(labels) > 1:
        names = ", ".join(sorted(map(repr, labels)))
        raise InputError(f"results of different runs ({names}) cannot be pooled. Choose one label.")
    require_one_mode(attempt.mode for attempt in attempts)
    latest, outdated = split_outdated(attempts)
    agents: defaultdict[str, AgentRun] = defaultdict(AgentRun)
    for attempt in latest:
        agent = agents[attempt.agent]
        agent.attempts.append(attempt)
        agent.digest = attempt.agent_digest or agent.digest
    for verdict in final_attempts(latest):
        agent = agents[verdict.agent]
        if verdict.stage == "unsupported":
            agent.unsupported.append(verdict)
        elif verdict.outcome == "error":
            agent.errors.append(verdict)
        else:
            agent.scored.setdefault(verdict.task, []).append(verdict)
    task_digests = {each.task: each.task_digest for each in latest if each.task_digest}
    return Run(next(iter(labels), None), attempts, outdated, dict(agents), task_digests)
