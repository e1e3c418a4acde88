"""Recommending an agent, no more firmly than the results support."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pytest_bakeoff.formats.results import Result
from pytest_bakeoff.formats.text import counted
from pytest_bakeoff.reports.formatting import money, percent
from pytest_bakeoff.reports.summary import AgentSummary, Summary, summarize
from pytest_bakeoff.reports.text import join_with_and

# In a small run everything is tied, so cost may only outweigh a gap that is small as measured.
_SMALL_GAP = 0.1


class Recommendation(NamedTuple):
    sentence: str
    reasons: str = ""


def control_agent_names(results: Iterable[Result]) -> set[str]:
    return {each.agent for each in results if each.is_of_control}


def has_known_cost(agent: AgentSummary) -> bool:
    return agent.spent.usd is not None and agent.spent.basis != "lower-bound"


def recommend(summary: Summary, results: Sequence[Result]) -> Recommendation:
    """Return which agent to use, and why. The controls are not candidates."""
    cautions = ["The run is incomplete, so this may change."] if summary.missing else []
    if left_out := control_agent_names(results):
        summary = summarize(each for each in results if each.agent not in left_out)
        cautions.append(f"Controls are no candidates: {join_with_and(sorted(left_out))}.")
    if partial := [each.name for each in summary.agents if each.tasks < summary.tasks]:
        cautions.append(
            f"Not scored on every task, so harder to compare: {join_with_and(partial)}."
        )
    sentence, reasons = _choose(summary)
    return Recommendation(sentence, " ".join([reasons, *cautions]).strip())


def _choose(summary: Summary) -> Recommendation:
    scored = [agent for agent in summary.agents if agent.trials]
    if not scored:
        return Recommendation("No candidate was scored, so there is none to choose.")
    leader, *others = scored
    if not leader.resolved:
        return Recommendation("No candidate passed a single trial.")
    if not others:
        return Recommendation(
            f"{leader.name} {_describe_score(leader)}.", "No other candidate was scored."
        )
    leads = {each.second: each.lead for each in summary.comparisons if each.first == leader.name}
    rivals = [
        other
        for other in others
        if (lead := leads.get(other.name)) is None
        or lead.difference <= 0
        or (leader.is_tied_with(other) and not lead.significant)
    ]
    if rivals:
        return _break_tie(leader, rivals, summary.tasks)
    reasons = (
        f"It {_describe_score(leader)}. "
        f"The next best, {others[0].name}, {_describe_score(others[0])}."
    )
    if any(map(leader.is_tied_with, others)):
        reasons += " Intervals overlap, but task by task, the sharper test, it is ahead."
    return Recommendation(
        f"Use {leader.name}: it passes clearly more than any other candidate.", reasons
    )


def _break_tie(leader: AgentSummary, rivals: list[AgentSummary], tasks: int) -> Recommendation:
    records = "; ".join(f"{each.name} {_describe_score(each)}" for each in (leader, *rivals))
    records += ". They are tied, which does not make them equal: more tasks could part them."
    sample, least = counted(tasks, "task"), round((leader.pass_rate or 0) - _SMALL_GAP, 9)
    close = [each for each in (leader, *rivals) if (each.pass_rate or 0) >= least]
    if len(close) == 1:
        doubt = f"on {sample} its lead could be chance"
        return Recommendation(f"Lean to {leader.name}: it passes the most, but {doubt}.", records)
    tie = f"{join_with_and([each.name for each in close])} cannot be told apart on {sample}"
    passing = [each for each in close if each.resolved]
    if unpriced := [each.name for each in passing if not has_known_cost(each)]:
        unknown = f"Cost cannot decide, as it is not fully known for {join_with_and(unpriced)}."
        return Recommendation(f"No clear winner: {tie}.", f"{records} {unknown}")
    cheapest, *dearer = sorted(passing, key=lambda each: each.cost_per_passed_task.usd or 0)
    if not dearer or money(dearer[0].cost_per_passed_task) == money(cheapest.cost_per_passed_task):
        return Recommendation(f"No clear winner: {tie}.", records)
    return Recommendation(f"Lean to {cheapest.name} for its lower cost per pass: {tie}.", records)


def _describe_score(agent: AgentSummary) -> str:
    if not agent.resolved:
        return "passes nothing"
    cost = agent.cost_per_passed_task
    price = "an unknown cost" if cost.usd is None else f"{money(cost)} a pass"
    return f"passes {percent(agent.pass_rate or 0)} at {price}"
