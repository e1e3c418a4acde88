"""Forecasting the cost and time of trials from those that have run."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import fsum
from statistics import fmean

from pytest_bakeoff.formats.results import Result
from pytest_bakeoff.formats.text import counted, duration, listing
from pytest_bakeoff.reports.formatting import dollars
from pytest_bakeoff.stats.rates import Interval
from pytest_bakeoff.stats.totals import MIN_SAMPLE, mean_prediction_interval

# An upper limit of more than this many times the estimate tells nothing.
_WIDEST = 100


@dataclass(frozen=True)
class Forecast:
    """A likely total and its 95% interval, which too few tasks do not give."""

    expected: float
    interval: Interval | None
    # The agents that it leaves out, because nothing is known of them.
    unknown: list[str]

    def map(self, change: Callable[[float], float]) -> Forecast:
        interval = self.interval and Interval(*map(change, self.interval))
        return replace(self, expected=change(self.expected), interval=interval)

    def text(self, show: Callable[[float], str]) -> str:
        """Return the total, and the interval in brackets unless it says nothing more."""
        if not self.interval or len(set(map(show, self.interval))) == 1:
            return show(self.expected)
        low, high = self.interval
        upper = "or any amount more" if high > _WIDEST * self.expected else f"to {show(high)}"
        return f"{show(self.expected)} ({show(low)} {upper})"


@dataclass(frozen=True)
class Workload:
    """Trials that are yet to run, each as its task and agent."""

    trials: Sequence[tuple[str, str]]
    workers: int = 1
    # Agents that share a limit on the trials that run at once, and that limit.
    limits: Mapping[tuple[str, ...], int] = field(default_factory=dict)

    def cost(self, earlier: Iterable[Result]) -> Forecast | None:
        """Return the likely cost, or None if that of no agent is known."""
        return self._total(_per_trial(earlier, lambda result: result.cost_usd))

    def time(self, earlier: Iterable[Result]) -> Forecast | None:
        """Return the likely seconds by the clock, or None if those of no agent are known."""
        seconds = _per_trial(earlier, _seconds)
        total = self._total(seconds)
        if not (total and total.expected):
            return total
        by_agent = self._by_agent(seconds)
        by_limit = (
            fsum(by_agent.get(agent, 0) for agent in agents) / limit
            for agents, limit in self.limits.items()
        )
        clock = max([total.expected / min(self.workers, len(self.trials)), *by_limit])
        return total.map(lambda amount: amount * clock / total.expected)

    def _by_agent(self, amounts: dict[str, dict[str, float]]) -> dict[str, float]:
        counts = Counter(agent for _, agent in self.trials if agent in amounts)
        return {agent: count * fmean(amounts[agent].values()) for agent, count in counts.items()}

    def _total(self, amounts: dict[str, dict[str, float]]) -> Forecast | None:
        if not (by_agent := self._by_agent(amounts)):
            return None
        expected = fsum(by_agent.values())
        unknown = sorted({agent for _, agent in self.trials} - by_agent.keys())
        shares = {agent: share for agent, share in by_agent.items() if share}
        if min(len(amounts[agent]) for agent in shares or by_agent) < MIN_SAMPLE:
            return Forecast(expected, None, unknown)
        # A task that is dear for one agent is dear for all, so it is one value of the sample:
        # the total that the run would have if every task were like it.
        seen: defaultdict[str, list[tuple[float, float]]] = defaultdict(list)
        for agent, share in shares.items():
            mean = fmean(amounts[agent].values())
            for task, amount in amounts[agent].items():
                seen[task].append((share * amount / mean, share))
        sample = [
            expected * fsum(own for own, _ in each) / fsum(usual for _, usual in each)
            for each in seen.values()
        ]
        tasks = len({task for task, _ in self.trials})
        return Forecast(expected, mean_prediction_interval(sample, tasks), unknown)


def is_finished(result: Result) -> bool:
    """Return whether a resumed run would not pay for this trial again."""
    return result.outcome != "error" or result.stage == "unsupported"


def _seconds(result: Result) -> float | None:
    """Return how long a trial took. Earlier releases recorded only the agent's time."""
    return result.agent_seconds if result.trial_seconds is None else result.trial_seconds


def _per_trial(
    results: Iterable[Result], measure: Callable[[Result], float | None]
) -> dict[str, dict[str, float]]:
    """Return, by agent and task, what a finished trial took, with the attempts that it lost."""
    totals: defaultdict[tuple[str, str], float] = defaultdict(float)
    finished: Counter[tuple[str, str]] = Counter()
    for result in results:
        if (amount := measure(result)) is not None:
            totals[result.agent, result.task] += amount
            finished[result.agent, result.task] += is_finished(result)
    amounts: dict[str, dict[str, float]] = {}
    for (agent, task), count in (+finished).items():
        amounts.setdefault(agent, {})[task] = totals[agent, task] / count
    return amounts


def forecast(workload: Workload, earlier: Sequence[Result]) -> str:
    """Return a sentence on the likely cost and time of a run that is about to start."""
    opening = f"{counted(len(workload.trials), 'trial')} to run."
    cost, time = workload.cost(earlier), workload.time(earlier)
    if not (cost or time):
        return opening + " No earlier run tells their likely cost or time." * bool(workload.trials)
    return (
        f"{opening} From earlier runs, expect {_phrase(time, duration, 'time')}, "
        f"and {_phrase(cost, dollars, 'cost')}."
    )


def _phrase(total: Forecast | None, show: Callable[[float], str], noun: str) -> str:
    if total is None:
        return f"an unknown {noun}"
    others = f" plus the unknown {noun} of {listing(total.unknown)}" if total.unknown else ""
    return f"about {total.text(show)}{others}"
