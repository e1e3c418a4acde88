"""Comparing a run with a baseline, to find regressions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from pytest_bakeoff.formats.results import Result
from pytest_bakeoff.reports.differences import (
    ConfigChange,
    FlippedTask,
    changes_between,
    flipped_tasks,
)
from pytest_bakeoff.reports.missing import find_missing
from pytest_bakeoff.reports.runs import (
    MAX_ERROR_SHARE,
    AgentRun,
    Run,
    group_results,
    require_one_mode,
)
from pytest_bakeoff.stats.comparisons import MeanRise, PassRateDrop, mean_rise, pass_rate_drop
from pytest_bakeoff.stats.power import RequiredSize, minimum_detectable_effect, needed_to_detect
from pytest_bakeoff.stats.rates import pass_rate
from pytest_bakeoff.store.attempts import same_digest, with_task_ids

MAX_COST_INCREASE, MAX_LATENCY_INCREASE = 25, 50
WANTED_EFFECT = 10
MIN_OVERLAP = 50
# A busy machine alone can double the time of an agent that takes a moment.
_JITTER_SECONDS = 1.0


@dataclass(frozen=True)
class AgentDrift:
    """One agent on the tasks that both runs scored it on, unchanged."""

    name: str
    tasks: int
    tasks_left_out: int
    reconfigured: bool
    baseline_pass_rate: float
    current_pass_rate: float
    drop: PassRateDrop
    minimum_detectable_effect: float
    cost: MeanRise | None
    latency: MeanRise | None
    flips: list[FlippedTask]
    changes: list[ConfigChange]
    needed: RequiredSize
    # The baseline's scored trials of each task in ``flips``.
    baseline_trials: dict[str, list[Result]]

    @property
    def change(self) -> float:
        return self.current_pass_rate - self.baseline_pass_rate

    @property
    def regressions(self) -> list[str]:
        measures = {"pass rate": self.drop, "cost": self.cost, "latency": self.latency}
        return [name for name, change in measures.items() if change and change.regression]


@dataclass(frozen=True)
class Drift:
    """The comparison of two runs. ``doubts`` are reasons why it cannot be trusted."""

    baseline: str | None
    current: str | None
    agents: list[AgentDrift]
    not_compared: list[str]
    changed_tasks: int
    outdated: int
    missing: list[str]
    doubts: list[str]

    @property
    def regression(self) -> bool:
        return any(agent.regressions for agent in self.agents)

    @property
    def worst_first(self) -> list[AgentDrift]:
        """The agents that regressed, then the others, each by the change in its pass rate."""
        return sorted(self.agents, key=lambda agent: (not agent.regressions, agent.change))

    @property
    def gate_problem(self) -> str | None:
        """Why a gate must not pass, if it must not."""
        regressions = [
            f"{agent.name} ({', '.join(agent.regressions)})"
            for agent in self.worst_first
            if agent.regressions
        ]
        found = [f"Regression: {'; '.join(regressions)}."] if regressions else []
        return " ".join([*found, *self.doubts]) or None


def compare(
    baseline: Iterable[Result],
    current: Iterable[Result],
    *,
    max_cost_increase: float = MAX_COST_INCREASE,
    max_latency_increase: float = MAX_LATENCY_INCREASE,
    wanted_effect: float = WANTED_EFFECT,
    min_overlap: float = MIN_OVERLAP,
) -> Drift:
    """Compare the attempts of two runs. The thresholds are percentages, and the effect points."""
    after = group_results(current)
    before = group_results(with_task_ids(list(baseline), after.task_digests))
    require_one_mode(run.mode for run in (before, after) if run.attempts)
    changed = {
        task
        for task, digest in before.task_digests.items()
        if not same_digest(digest, after.task_digests.get(task))
    }
    shared = {
        name: (before.agents[name].scored.keys() & after.agents[name].scored.keys()) - changed
        for name in sorted(before.agents.keys() & after.agents.keys())
    }
    compared = {name: sorted(tasks) for name, tasks in shared.items() if tasks}
    agents = [
        _PairedRuns(before.agents[name], after.agents[name], tasks, len(compared)).judge(
            name, max_cost_increase, max_latency_increase, wanted_effect / 100
        )
        for name, tasks in compared.items()
    ]
    return Drift(
        baseline=before.label,
        current=after.label,
        agents=agents,
        not_compared=sorted((before.agents.keys() | after.agents.keys()) - compared.keys()),
        changed_tasks=len(changed),
        outdated=len(before.outdated) + len(after.outdated),
        missing=[
            sentence
            for side, run in (("baseline", before), ("current", after))
            for sentence in find_missing(run).sentences(f"the {side} run")
        ],
        doubts=[*_doubts(before, after, shared), *_overlap_doubts(before, compared, min_overlap)],
    )


@dataclass(frozen=True)
class _PairedRuns:
    """One agent's two runs. ``agents`` is how many agents the gate judges at once."""

    before: AgentRun
    after: AgentRun
    tasks: list[str]
    agents: int

    def judge(self, name: str, max_cost: float, max_latency: float, effect: float) -> AgentDrift:
        sides = self.before, self.after
        old, new = ([side.tallies[task] for task in self.tasks] for side in sides)
        attempted = {attempt.task for side in sides for attempt in side.attempts}
        flips = flipped_tasks(self.tasks, old, new)
        return AgentDrift(
            name=name,
            tasks=len(self.tasks),
            tasks_left_out=len(attempted) - len(self.tasks),
            reconfigured=not same_digest(self.before.digest, self.after.digest),
            baseline_pass_rate=pass_rate(old),
            current_pass_rate=pass_rate(new),
            drop=pass_rate_drop(old, new, agents=self.agents),
            minimum_detectable_effect=minimum_detectable_effect(old, new, agents=self.agents),
            cost=self._rise(lambda trial: trial.cost_usd, max_cost, noise=0),
            latency=self._rise(lambda trial: trial.agent_seconds, max_latency, _JITTER_SECONDS),
            flips=flips,
            changes=changes_between(self.before.attempts[-1], self.after.attempts[-1]),
            needed=needed_to_detect(effect, old, new, agents=self.agents),
            baseline_trials={flip.task: self.before.scored[flip.task] for flip in flips},
        )

    def _rise(
        self, measure: Callable[[Result], float | None], max_percent: float, noise: float
    ) -> MeanRise | None:
        """Test a measure for a rise on the tasks where both runs have it, or return None."""
        baseline, current = [], []
        for task in self.tasks:
            old, new = (
                [value for value in map(measure, side.scored[task]) if value is not None]
                for side in (self.before, self.after)
            )
            if old and new:
                baseline.append(fmean(old))
                current.append(fmean(new))
        if not baseline:
            return None
        return mean_rise(
            baseline, current, max_percent=max_percent, noise=noise, agents=self.agents
        )


def _doubts(before: Run, after: Run, shared: dict[str, set[str]]) -> Iterator[str]:
    if not shared:
        yield "Nothing to compare: no agent is in both runs."
    missing = find_missing(after)
    if missing.is_pilot:
        yield "The current run is only a pilot. Resume it without a sample, and judge it then."
    if missing.shards or missing.trials > MAX_ERROR_SHARE * missing.planned:
        yield "Too much of the current run is missing to judge it."
    for name, tasks in shared.items():
        if not tasks:
            yield f"Nothing to compare for {name}: no unchanged task was scored in both runs."
        for side, agent in (("baseline", before.agents[name]), ("current", after.agents[name])):
            if agent.has_too_many_errors:
                yield (
                    f"Too many errors to judge {name}: "
                    f"{len(agent.errors):,} of its {agent.trials:,} trials in the {side} run."
                )


def _overlap_doubts(before: Run, compared: dict[str, list[str]], min_overlap: float) -> list[str]:
    """Return a doubt if too few of the baseline's tasks are compared, for an agent or in all."""

    def doubt(subject: str, shared: int, total: int) -> list[str]:
        sentence = (
            f"Too few tasks to judge {subject}: {shared:,} of the baseline's {total:,} can be "
            f"compared, under the {min_overlap:g}% that --min-overlap requires."
        )
        return [sentence] if 0 < shared * 100 < min_overlap * total else []

    by_agent = [
        sentence
        for name, tasks in compared.items()
        for sentence in doubt(name, len(tasks), len(before.agents[name].tasks))
    ]
    every_task = {task for agent in before.agents.values() for task in agent.tasks}
    return by_agent or doubt("the run", len(set().union(*compared.values())), len(every_task))


def drift_json(drift: Drift) -> dict[str, Any]:
    return {
        "format": 1,
        "baseline": drift.baseline,
        "current": drift.current,
        "regression": drift.regression,
        "gate_problem": drift.gate_problem,
        "not_compared": drift.not_compared,
        "changed_tasks": drift.changed_tasks,
        "outdated": drift.outdated,
        "missing": drift.missing,
        "agents": [
            {
                "name": agent.name,
                "regression": bool(agent.regressions),
                "tasks": agent.tasks,
                "baseline_pass_rate": agent.baseline_pass_rate,
                "current_pass_rate": agent.current_pass_rate,
                "z": agent.drop.z,
                "z_p": agent.drop.z_p,
                "paired_p": agent.drop.paired_p,
                "minimum_detectable_effect": agent.minimum_detectable_effect,
                "cost": agent.cost._asdict() if agent.cost else None,
                "latency": agent.latency._asdict() if agent.latency else None,
                "flipped": [{"task": each.task, "change": each.change} for each in agent.flips],
                "changes": [each._asdict() for each in agent.changes],
                "needed": agent.needed._asdict(),
            }
            for agent in drift.agents
        ],
    }
