"""Computing the coordinates of the report's charts. An agent is marked by its rank."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil, floor, log10
from typing import NamedTuple

from pytest_bakeoff.formats.text import counted
from pytest_bakeoff.reports.formatting import dollars, money, percent
from pytest_bakeoff.reports.html.placing import MARK, PLOT, Place, in_a_column, moved_apart
from pytest_bakeoff.reports.runs import Run
from pytest_bakeoff.reports.summary import AgentSummary
from pytest_bakeoff.stats import rates
from pytest_bakeoff.store.attempts import same_digest

# More lines than this cannot be told apart.
MOST_LINES = 6
_MARGIN, _GAP = 18, 6
_MAX_STEPS = 8


class Point(NamedTuple):
    x: float
    rate: float
    caption: str
    interval: rates.Interval | None = None
    at_least: bool = False


@dataclass
class Chart:
    ticks: list[tuple[float, str]]
    series: dict[str, list[Point]]
    front: list[Point] = field(default_factory=list)
    # Where the column of unknown costs begins.
    divider: float | None = None
    # The pass rates at which it has a line, from its bottom to its top.
    rates: Sequence[float] = (0, 0.25, 0.5, 0.75, 1)
    # Where each agent's number is drawn. A line joins it to the agent's last point.
    marks: dict[str, Place] = field(default_factory=dict)

    def y(self, rate: float) -> float:
        share = (rate - self.rates[0]) / (self.rates[-1] - self.rates[0])
        return PLOT.bottom - share * (PLOT.bottom - PLOT.top)

    @property
    def has_moved_marks(self) -> bool:
        return any(place != self.end_of(name) for name, place in self.marks.items())

    def end_of(self, name: str) -> Place:
        last = self.series[name][-1]
        return last.x, self.y(last.rate)


class Trend(NamedTuple):
    """A chart of some agents, and the figures of all of them in words."""

    chart: Chart
    captions: dict[str, list[str]]


def pareto_front(agents: Sequence[AgentSummary]) -> list[AgentSummary]:
    """Return the agents that no other beats on both pass rate and cost, cheapest first."""
    priced = [agent for agent in agents if agent.resolved and agent.spent.is_fully_known]
    places = {agent.name: (_trial_cost(agent), -(agent.pass_rate or 0)) for agent in priced}

    def is_beaten(own: tuple[float, float]) -> bool:
        return any(
            each != own and each[0] <= own[0] and each[1] <= own[1] for each in places.values()
        )

    return sorted((each for each in priced if not is_beaten(places[each.name])), key=_trial_cost)


def cost_chart(
    agents: Sequence[AgentSummary], front: Sequence[AgentSummary], recommended: str | None = None
) -> Chart | None:
    """Return the chart of pass rate against cost, or None unless it compares some known cost."""
    scored = [agent for agent in agents if agent.trials]
    if len(scored) < 2 or not any(agent.spent.usd for agent in scored):
        return None
    unknown = [agent.name for agent in scored if agent.spent.usd is None]
    aside = min(50 + MARK * len(unknown), 160) if unknown else 0
    start, end = PLOT.left + _MARGIN, PLOT.right - _MARGIN - aside
    amounts = _cost_ticks(max(map(_trial_cost, scored)))

    def place(amount: float) -> float:
        return start + (end - start) * amount / amounts[-1]

    chart = Chart([(place(amount), dollars(amount)) for amount in amounts], {})
    chart.rates = _rate_ticks([end for agent in scored for end in agent.interval or ()])
    if unknown:
        chart.divider = PLOT.right - aside
        chart.ticks.append((PLOT.right - aside / 2, "unknown"))
    for agent in scored:
        cost, rate = agent.cost_per_trial, agent.pass_rate or 0
        x = place(_trial_cost(agent))
        if agent.name in unknown:
            x = PLOT.right - aside * (len(unknown) - unknown.index(agent.name)) / (len(unknown) + 1)
        caption = f"{percent(rate)}; cost of a trial: {money(cost)}"
        at_least = cost.basis == "lower-bound"
        chart.series[agent.name] = [Point(x, rate, caption, agent.interval, at_least)]
    chart.front = [chart.series[agent.name][0] for agent in front]
    # Those that matter most come first, and so keep their place.
    order = sorted(scored, key=lambda agent: (agent.name != recommended, agent not in front))
    chart.marks = moved_apart({agent.name: chart.end_of(agent.name) for agent in order})
    return chart


def charted(agents: Sequence[AgentSummary], recommended: str | None) -> list[AgentSummary]:
    """Return the agents that get a line in a chart: the recommended one and the best, by rank."""
    scored = [agent for agent in agents if agent.trials]
    chosen = sorted(scored, key=lambda agent: agent.name != recommended)[:MOST_LINES]
    return [agent for agent in scored if agent in chosen]


def effect_reach(intervals: Sequence[rates.Interval]) -> float:
    """Return how far an axis must reach on each side of 0 to hold these, in whole tenths."""
    return max(ceil(max(abs(end) for each in intervals for end in each) * 10), 1) / 10


def curve_charts(agents: Sequence[AgentSummary]) -> tuple[Chart, Chart] | None:
    """Return the pass@k and pass^k charts, or None if no task was tried twice."""
    most = max((len(agent.pass_at_k) for agent in agents), default=0)
    if most < 2:
        return None
    ks = sorted({*range(1, most, ceil((most - 1) / (_MAX_STEPS - 1))), most})

    def chart(curves: Mapping[str, Mapping[int, float]]) -> Chart:
        lines = {
            name: [
                Point(step, curve[k], f"{percent(curve[k])} for k = {k}")
                for step, k in enumerate(ks)
                if k in curve
            ]
            for name, curve in curves.items()
        }
        return _step_chart(list(map(str, ks)), lines)

    return (
        chart({agent.name: agent.pass_at_k for agent in agents}),
        chart({agent.name: agent.pass_hat_k for agent in agents}),
    )


def trend(
    names: Sequence[str], drawn: Sequence[str], current: Run, runs: Sequence[Run]
) -> Trend | None:
    """Return each run's pass rates on the tasks that it shares with the current run."""
    tasks = {attempt.task for attempt in current.attempts}
    lines: dict[str, list[Point]] = {name: [] for name in names}
    labels: list[str] = []
    for run in runs:
        shared = {
            task
            for task in tasks
            if same_digest(run.task_digests.get(task), current.task_digests.get(task))
        }
        label, shown = run.label or "no label", False
        for name in lines.keys() & run.agents.keys():
            if tallies := [
                each for task, each in run.agents[name].tallies.items() if task in shared
            ]:
                rate, shown = rates.pass_rate(tallies), True
                caption = f"{percent(rate)} on {counted(len(tallies), 'task')} in {label}"
                lines[name].append(
                    Point(len(labels), rate, caption, rates.pass_rate_interval(tallies))
                )
        labels += [label] * shown
    if len(labels) < 2 or not drawn:
        return None
    return Trend(
        _step_chart(labels, {name: lines[name] for name in drawn}),
        {name: [point.caption for point in line] for name, line in lines.items() if line},
    )


def _step_chart(labels: Sequence[str], lines: Mapping[str, Sequence[Point]]) -> Chart:
    """Lay out points whose x is a step number, offsetting agents so that none hides another."""
    width = (PLOT.right - PLOT.left - _MARGIN) / len(labels)
    gap = min(_GAP, width * 0.7 / len(lines))
    letters = max(int(width / 7), 4)

    def place(step: float) -> float:
        return PLOT.left + width * (step + 0.5)

    ticks = [
        # The end is what tells dated labels apart.
        (place(step), label if len(label) <= letters else "…" + label[1 - letters :])
        for step, label in enumerate(labels)
    ]
    series = {
        name: [each._replace(x=place(each.x) + gap * (n - (len(lines) - 1) / 2)) for each in line]
        for n, (name, line) in enumerate(lines.items())
    }
    chart = Chart(ticks, series)
    chart.marks = in_a_column({name: chart.end_of(name) for name in series if series[name]})
    return chart


def _trial_cost(agent: AgentSummary) -> float:
    return agent.cost_per_trial.usd or 0


def _rate_ticks(ends: Sequence[float]) -> list[float]:
    """Return round pass rates that cover the ends of all intervals."""
    steps = 4 if max(ends) - min(ends) > 0.6 else 10
    return [n / steps for n in range(floor(min(ends) * steps), ceil(max(ends) * steps) + 1)]


def _cost_ticks(most: float) -> list[float]:
    most = max(most, 1e-8)
    unit = 10.0 ** floor(log10(most / 4))
    step = next(unit * factor for factor in (1, 2, 5, 10, 20) if unit * factor * 4 >= most)
    return [step * n for n in range(ceil(most / step) + 1)]
