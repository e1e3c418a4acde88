"""The short answers at the top of the page: pass rate, cost, how sure that is, and why."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pytest_bakeoff.formats.text import counted
from pytest_bakeoff.reports.effects_text import axis_name, effect_sentences
from pytest_bakeoff.reports.formatting import join_with_and, money, percent, seconds
from pytest_bakeoff.reports.recommendation import Recommendation
from pytest_bakeoff.reports.runs import Run
from pytest_bakeoff.reports.spending import Spending
from pytest_bakeoff.reports.summary import AgentSummary, Summary
from pytest_bakeoff.stats.power import ENOUGH_TASKS


class Answer(NamedTuple):
    question: str
    figure: str
    detail: str


def shared_axes(answer: Recommendation, run: Run) -> dict[str, str]:
    """Return the values of the axes on which all of the agents in an answer agree."""
    first, *others = [run.agents[name].attempts[-1].axes or {} for name in _named(answer)] or [{}]
    return {
        axis: value
        for axis, value in first.items()
        if all(each.get(axis) == value for each in others)
    }


def split_at_claim(answer: Recommendation) -> tuple[str, str]:
    """Split the recommendation's sentence after its first colon that is not in the agent's name."""
    name = answer.agent or ""
    colon = answer.sentence.replace(name, "_" * len(name), 1).find(": ")
    end = colon + 1 or len(answer.sentence)
    return answer.sentence[:end], answer.sentence[end:]


def answers(summary: Summary) -> Iterator[Answer]:
    """Yield the answers for the recommended agent or else for those that the choice is between."""
    candidates = [agent for agent in summary.agents if agent.trials and not agent.is_control]
    if not candidates:
        return
    names = _named(summary.recommendation)
    chosen = [agent for agent in candidates if agent.name in names] or candidates
    others = [agent for agent in candidates if agent not in chosen]
    yield _pass_rate(chosen[0]) if len(chosen) == 1 else _pass_rates(chosen, others)
    yield _cost(chosen, others)
    if len(candidates) > 1:
        yield _certainty(summary, min(agent.tasks for agent in chosen))
    if summary.effects or summary.left_out_of_effects:
        yield _difference(summary)


def _named(answer: Recommendation) -> list[str]:
    return [answer.agent] if answer.agent else list(answer.contenders)


def _pass_rate(agent: AgentSummary) -> Answer:
    interval = " to ".join(map(percent, agent.interval or ()))
    detail = f"The 95% interval is {interval}, on {counted(agent.tasks, 'task')}."
    return Answer("What it passes", percent(agent.pass_rate or 0), detail)


def _pass_rates(chosen: list[AgentSummary], others: list[AgentSummary]) -> Answer:
    def span(ranked: list[AgentSummary]) -> str:
        return _span(percent(ranked[-1].pass_rate or 0), percent(ranked[0].pass_rate or 0))

    detail = f"Others: {span(others)}." if others else "Each on the tasks that it was scored on."
    return Answer(f"What these {len(chosen)} pass", span(chosen), detail)


def _cost(chosen: list[AgentSummary], others: list[AgentSummary]) -> Answer:
    question = "What it costs" if len(chosen) == 1 else "What they cost"
    trial = _money_span(agent.cost_per_trial for agent in chosen)
    each_pass = _money_span(agent.cost_per_passed_task for agent in chosen)
    details = [f"{trial} a trial."] if each_pass else []
    if unknown := sum(agent.spent.usd is None for agent in chosen):
        details.append(f"No cost is known for {unknown}." if trial else "No cost was reported.")
    if len(chosen) == 1 and (time := chosen[0].activity.agent_seconds) is not None:
        details.append("A trial takes " + seconds(time).replace(" ", "\N{NO-BREAK SPACE}") + ".")
    if theirs := _money_span(agent.cost_per_passed_task for agent in others):
        details.append(f"Others: {theirs} a pass.")
    figure = f"{each_pass} a pass" if each_pass else f"{trial} a trial" if trial else "Unknown"
    return Answer(question, figure, " ".join(details))


def _money_span(amounts: Iterable[Spending]) -> str:
    known = sorted((each for each in amounts if each.usd is not None), key=lambda e: e.usd or 0)
    return _span(money(known[0]), money(known[-1])) if known else ""


def _span(low: str, high: str) -> str:
    return low if low == high else f"{low} to {high}"


def _certainty(summary: Summary, tasks: int) -> Answer:
    figure, detail = {
        "clear": ("Clear", "Shown task by task, at 95% confidence."),
        "lean": ("Not proven", "The best choice as measured, which more tasks could change."),
        "none": ("Undecided", "This run does not single out one candidate."),
    }[summary.recommendation.strength]
    if summary.is_pilot:
        detail += " This is a pilot, on a sample of the tasks."
    elif summary.missing:
        detail += " The run is incomplete."
    elif tasks < ENOUGH_TASKS:
        detail += f" It rests on only {counted(tasks, 'task')}."
    return Answer("How sure", figure, detail)


def _difference(summary: Summary) -> Answer:
    effects = summary.effects
    shown = dict.fromkeys(axis_name(each, effects) for each in effects if each.pass_rate.is_shown)
    figure = join_with_and(list(shown)) if shown else "Not known"
    return Answer("What made the difference", figure, " ".join(effect_sentences(summary)))
