"""What each axis of an experiment changes, with the other axes held equal."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import fsum
from statistics import fmean
from typing import Any, NamedTuple

from pytest_bakeoff.reports.runs import AgentRun, Run
from pytest_bakeoff.stats.effects import RateEffect, Ratio, paired_ratio, rate_effect


@dataclass(frozen=True)
class Effect:
    """One value of an axis against its first, ``reference``. ``rates`` is (reference, value)."""

    experiment: str
    axis: str
    value: str
    reference: str
    tasks: int
    rates: tuple[float, float]
    pass_rate: RateEffect
    cost: Ratio | None
    time: Ratio | None


class _Contrast(NamedTuple):
    """``pairs`` holds, by task, the agents that were scored on it and differ only in the axis."""

    experiment: str
    axis: str
    value: str
    reference: str
    pairs: dict[str, list[tuple[AgentRun, AgentRun]]]


def find_effects(run: Run) -> list[Effect]:
    """Return the effects in the order of the matrix. Agents with too many errors are left out."""
    contrasts = [each for each in _contrasts(run) if each.pairs]
    return [_effect(each, len(contrasts)) for each in contrasts]


def _contrasts(run: Run) -> Iterator[_Contrast]:
    # By axes too, since a resumed run may have another matrix under the same name.
    grids: defaultdict[tuple[str, ...], dict[tuple[str, ...], AgentRun]] = defaultdict(dict)
    for agent in sorted(run.agents.values(), key=lambda each: each.attempts[-1].matrix_index or 0):
        latest = agent.attempts[-1]
        if latest.experiment and latest.axes and not agent.has_too_many_errors:
            grids[(latest.experiment, *latest.axes)][tuple(latest.axes.values())] = agent
    for (experiment, *axes), grid in sorted(grids.items()):
        for position, axis in enumerate(axes):
            reference, *values = dict.fromkeys(cell[position] for cell in grid)
            for value in values:
                pairs = _pairs_by_task(grid, position, reference, value)
                yield _Contrast(experiment, axis, value, reference, pairs)


def _pairs_by_task(
    grid: dict[tuple[str, ...], AgentRun], position: int, reference: str, value: str
) -> dict[str, list[tuple[AgentRun, AgentRun]]]:
    pairs = defaultdict(list)
    for cell, before in grid.items():
        after = grid.get((*cell[:position], value, *cell[position + 1 :]))
        if after and cell[position] == reference:
            pair = before, after
            for task in before.tallies.keys() & after.tallies.keys():
                pairs[task].append(pair)
    return dict(pairs)


def _effect(contrast: _Contrast, comparisons: int) -> Effect:
    before, after = (
        [
            fsum([pair[side].tallies[task].rate for pair in pairs]) / len(pairs)
            for task, pairs in contrast.pairs.items()
        ]
        for side in (0, 1)
    )
    differences = [new - old for old, new in zip(before, after, strict=True)]
    return Effect(
        experiment=contrast.experiment,
        axis=contrast.axis,
        value=contrast.value,
        reference=contrast.reference,
        tasks=len(differences),
        rates=(fmean(before), fmean(after)),
        pass_rate=rate_effect(differences, comparisons=comparisons),
        cost=_ratio(contrast, lambda agent: agent.mean_costs, comparisons),
        time=_ratio(contrast, lambda agent: agent.mean_seconds, comparisons),
    )


def _ratio(
    contrast: _Contrast, means: Callable[[AgentRun], dict[str, float]], comparisons: int
) -> Ratio | None:
    """Compare an amount on the tasks and pairs of agents for which both sides of it are known."""
    totals = []
    for task, pairs in contrast.pairs.items():
        known = [
            (means(before)[task], means(after)[task])
            for before, after in pairs
            if task in means(before) and task in means(after)
        ]
        if known:
            old, new = zip(*known, strict=True)
            totals.append((fsum(old) / len(known), fsum(new) / len(known)))
    return paired_ratio(totals, comparisons=comparisons)


def effect_json(effect: Effect) -> dict[str, Any]:
    def ratio(each: Ratio | None) -> dict[str, Any] | None:
        return each and {"ratio": each.ratio, "interval": each.interval and list(each.interval)}

    return {
        "experiment": effect.experiment,
        "axis": effect.axis,
        "value": effect.value,
        "reference": effect.reference,
        "tasks": effect.tasks,
        "pass_rate": effect.rates[1],
        "reference_pass_rate": effect.rates[0],
        "difference": effect.pass_rate.difference,
        "interval": list(effect.pass_rate.interval),
        "paired_p": effect.pass_rate.p,
        "significant": effect.pass_rate.is_shown,
        "cost": ratio(effect.cost),
        "time": ratio(effect.time),
    }
