"""The short answers at the top of the page: pass rate, cost, how sure that is, and why."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from pytest_bakeoff.formats.text import counted
from pytest_bakeoff.reports.effects import Effect
from pytest_bakeoff.reports.effects_text import axis_name, effect_sentences
from pytest_bakeoff.reports.formatting import join_with_and, money, percent, seconds
from pytest_bakeoff.reports.recommendation import Recommendation
from pytest_bakeoff.reports.summary import AgentSummary, Summary
from pytest_bakeoff.stats.power import ENOUGH_TASKS


class Answer(NamedTuple):
    question: str
    figure: str
    detail: str


def split_at_claim(answer: Recommendation) -> tuple[str, str]:
    """Split the recommendation's sentence after its first colon that is not in the agent's name."""
    name = answer.agent or ""
    colon = answer.sentence.replace(name, "_" * len(name), 1).find(": ")
    end = colon + 1 or len(answer.sentence)
    return answer.sentence[:end], answer.sentence[end:]


def answers(summary: Summary) -> Iterator[Answer]:
    """Yield the answers for the recommended agent or, if there is none, for the candidates."""
    candidates = [agent for agent in summary.agents if agent.trials and not agent.is_control]
    if not candidates:
        return
    chosen = next((each for each in candidates if each.name == summary.recommendation.agent), None)
    subject = candidates[0] if len(candidates) == 1 else chosen
    if subject:
        yield _pass_rate(subject)
        yield _cost(subject, candidates)
    else:
        yield _pass_rates(candidates)
        yield _costs(candidates)
    if len(candidates) > 1:
        yield _certainty(summary, chosen.tasks if chosen else summary.tasks)
    if summary.effects:
        yield _difference(summary.effects)


def _pass_rate(agent: AgentSummary) -> Answer:
    interval = " to ".join(map(percent, agent.interval or ()))
    detail = f"The 95% interval is {interval}, on {counted(agent.tasks, 'task')}."
    return Answer("What it passes", percent(agent.pass_rate or 0), detail)


def _pass_rates(ranked: list[AgentSummary]) -> Answer:
    rates = (percent(agent.pass_rate or 0) for agent in (ranked[-1], ranked[0]))
    detail = f"The range of the {len(ranked)} candidates, each on its own tasks."
    return Answer("What they pass", _span(*rates), detail)


def _cost(agent: AgentSummary, candidates: list[AgentSummary]) -> Answer:
    question, time = "What it costs", agent.activity.agent_seconds
    if agent.spent.usd is None:
        takes = f" A trial takes {seconds(time)}." if time is not None else ""
        return Answer(question, "Unknown", f"It reports no cost.{takes}")
    trial = f"{money(agent.cost_per_trial)} a trial"
    if not agent.resolved:
        return Answer(question, trial, "None passed.")
    detail = f"{trial}{'' if time is None else f', in {seconds(time)}'}."
    if others := _cost_span([each for each in candidates if each is not agent]):
        detail += f" {'Others' if len(candidates) > 2 else 'The other'}: {others} a pass."
    return Answer(question, f"{money(agent.cost_per_passed_task)} a pass", detail)


def _costs(candidates: list[AgentSummary]) -> Answer:
    question = "What they cost"
    if not (priced := _by_cost(candidates)):
        return Answer(question, "Unknown", "No candidate has both a cost and a pass.")
    return Answer(question, _cost_span(priced), f"For a pass. {priced[0].name} has the lowest.")


def _by_cost(agents: list[AgentSummary]) -> list[AgentSummary]:
    priced = [agent for agent in agents if agent.resolved and agent.spent.is_fully_known]
    return sorted(priced, key=lambda agent: agent.cost_per_passed_task.usd or 0)


def _cost_span(agents: list[AgentSummary]) -> str:
    costs = [money(agent.cost_per_passed_task) for agent in _by_cost(agents)]
    return _span(costs[0], costs[-1]) if costs else ""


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


def _difference(effects: list[Effect]) -> Answer:
    shown = dict.fromkeys(axis_name(each, effects) for each in effects if each.pass_rate.is_shown)
    figure = join_with_and(list(shown)) if shown else "Not known"
    return Answer("What made the difference", figure, " ".join(effect_sentences(effects)))
