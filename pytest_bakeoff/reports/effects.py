"""What each axis of an experiment changes, with the other axes held equal."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from math import fsum
from statistics import fmean
from typing import Any, NamedTuple

from pytest_bakeoff.reports.patch_quality import faulty_shares
from pytest_bakeoff.reports.runs import AgentRun, Run
from pytest_bakeoff.stats.effects import RateEffect, Ratio, paired_ratio, rate_effect

_ByTask = Mapping[str, float]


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
    # The change in the share of resolved patches with a fault, where both sides have such patches.
    faulty_patches: RateEffect | None


class _Contrast(NamedTuple):
    """``pairs`` holds the agents that differ only in the axis, and share a scored task."""

    experiment: str
    axis: str
    value: str
    reference: str
    pairs: list[tuple[AgentRun, AgentRun]]


def find_effects(run: Run) -> list[Effect]:
    """Return the effects in the order of the matrix. Agents with too many errors are left out."""
    contrasts = [each for each in _contrasts(run) if each.pairs]
    compared = {agent.name: agent for each in contrasts for pair in each.pairs for agent in pair}
    faults = {name: faulty_shares(agent.scored) for name, agent in compared.items()}
    return [_effect(each, len(contrasts), faults) for each in contrasts]


def left_out_of_effects(run: Run) -> list[str]:
    """Return the agents of a matrix that have too many errors to be compared."""
    return sorted(
        name
        for name, agent in run.agents.items()
        if agent.attempts[-1].axes and agent.has_too_many_errors
    )


def _contrasts(run: Run) -> Iterator[_Contrast]:
    # By axes too, since a resumed run may have another matrix under the same name.
    grids: defaultdict[tuple[str, ...], dict[tuple[str, ...], AgentRun]] = defaultdict(dict)
    for agent in sorted(run.agents.values(), key=lambda each: each.attempts[-1].matrix_index or 0):
        latest = agent.attempts[-1]
        if latest.experiment and latest.axes and not agent.has_too_many_errors:
            grids[(latest.experiment, *latest.axes)][tuple(latest.axes.values())] = agent
    matrices = Counter(name for name, *_ in grids)
    for (name, *axes), grid in sorted(grids.items()):
        experiment = name if matrices[name] == 1 else f"{name}({','.join(axes)})"
        for position, axis in enumerate(axes):
            reference, *values = _values(grid, position)
            for value in values:
                pairs = list(_pairs(grid, position, reference, value))
                yield _Contrast(experiment, axis, value, reference, pairs)


def _values(cells: Iterable[tuple[str, ...]], position: int) -> list[str]:
    """Return an axis's values in the order of the matrix, even if some of its agents are absent."""
    by_other_axes = defaultdict(list)
    for cell in cells:
        by_other_axes[cell[:position] + cell[position + 1 :]].append(cell[position])
    return list(dict.fromkeys(chain(*sorted(by_other_axes.values(), key=len, reverse=True))))


def _pairs(
    grid: dict[tuple[str, ...], AgentRun], position: int, reference: str, value: str
) -> Iterator[tuple[AgentRun, AgentRun]]:
    for cell, before in grid.items():
        after = grid.get((*cell[:position], value, *cell[position + 1 :]))
        if after and cell[position] == reference and before.tallies.keys() & after.tallies.keys():
            yield before, after


def _effect(contrast: _Contrast, comparisons: int, faults: Mapping[str, _ByTask]) -> Effect:
    rates = _paired(contrast, lambda agent: agent.rates)
    faulty = _paired(contrast, lambda agent: faults[agent.name])
    costs = _paired(contrast, lambda agent: agent.mean_costs)
    times = _paired(contrast, lambda agent: agent.mean_seconds)
    # Cost, time and patches share one level, so that they add few false findings.
    others = 3 * comparisons
    return Effect(
        experiment=contrast.experiment,
        axis=contrast.axis,
        value=contrast.value,
        reference=contrast.reference,
        tasks=len(rates),
        rates=(fmean(old for old, _ in rates), fmean(new for _, new in rates)),
        pass_rate=rate_effect([new - old for old, new in rates], comparisons=comparisons),
        cost=paired_ratio(costs, comparisons=others),
        time=paired_ratio(times, comparisons=others),
        faulty_patches=(
            rate_effect([new - old for old, new in faulty], comparisons=others) if faulty else None
        ),
    )


def _paired(
    contrast: _Contrast, amounts: Callable[[AgentRun], _ByTask]
) -> list[tuple[float, float]]:
    """Return each task's mean amount before and after, over the pairs that have both."""
    known = defaultdict(list)
    for pair in contrast.pairs:
        before, after = map(amounts, pair)
        for task in before.keys() & after.keys():
            known[task].append((before[task], after[task]))
    return [
        (fsum([old for old, _ in each]) / len(each), fsum([new for _, new in each]) / len(each))
        for each in known.values()
    ]


def effect_json(effect: Effect) -> dict[str, Any]:
    def ratio(each: Ratio | None) -> dict[str, Any] | None:
        return each and {"ratio": each.ratio, "interval": each.interval and list(each.interval)}

    faulty = effect.faulty_patches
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
        "faulty_patches": faulty
        and {"difference": faulty.difference, "interval": list(faulty.interval)},
    }
