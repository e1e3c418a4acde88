"""The numbers of one run: how each agent did, and which differences are real."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_high

from pytest_bakeoff.formats.results import Mode, Result
from pytest_bakeoff.reports.activity import Activity, activity_of
from pytest_bakeoff.reports.cutoff import CutoffSplit, split_at_cutoff
from pytest_bakeoff.reports.effects import Effect, find_effects, left_out_of_effects
from pytest_bakeoff.reports.groups import Group, group_tasks
from pytest_bakeoff.reports.missing import find_missing
from pytest_bakeoff.reports.patch_quality import PatchQuality, patch_quality, quality_warning
from pytest_bakeoff.reports.recommendation import MARGIN, Recommendation, recommend
from pytest_bakeoff.reports.reproduction_funnel import ReproductionFunnel, funnel_of
from pytest_bakeoff.reports.runs import AgentRun, Run, group_results
from pytest_bakeoff.reports.spending import Spending, total_spending
from pytest_bakeoff.reports.task_quality import (
    OwnStatements,
    agents_finding_it_easy,
    own_statements,
)
from pytest_bakeoff.stats import rates
from pytest_bakeoff.stats.comparisons import PairedLead, paired_lead
from pytest_bakeoff.stats.power import minimum_detectable_effect


@dataclass(frozen=True)
class AgentSummary:
    """One agent's statistics. Errors are left out, so an agent with only errors has no rate."""

    name: str
    is_control: bool
    tasks: int
    trials: int
    resolved: int
    disqualified: int
    flagged: int
    errors: int
    errors_by_wording: int
    commonest_error: str | None
    fewest_trials: int
    pass_rate: float | None
    interval: rates.Interval | None
    pass_at_k: dict[int, float]
    pass_hat_k: dict[int, float]
    minimum_detectable_effect: float | None
    spent: Spending
    cutoff: CutoffSplit | None
    patches: PatchQuality | None
    activity: Activity

    @property
    def cost_per_trial(self) -> Spending:
        """All spending, that on errors included, for each scored trial."""
        return self.spent.per(self.trials)

    @property
    def cost_per_passed_task(self) -> Spending:
        return self.spent.per(self.resolved)

    def is_tied_with(self, other: AgentSummary) -> bool:
        return bool(self.interval and other.interval and self.interval.overlaps(other.interval))


@dataclass(frozen=True)
class Comparison:
    """Two agents on the tasks that both were scored on. The first ranks higher."""

    first: str
    second: str
    tasks: int
    tied: bool
    lead: PairedLead


@dataclass(frozen=True)
class Summary:
    """One run's statistics, highest pass rate first. ``usual_trials`` is a task's median."""

    label: str | None
    recommendation: Recommendation
    agents: list[AgentSummary]
    comparisons: list[Comparison]
    effects: list[Effect]
    left_out_of_effects: list[str]
    # By "repo", "kind", "size" and "language".
    groups: dict[str, list[Group]]
    tasks: int
    usual_trials: int
    spent: Spending
    # What each sandbox that was in force does not stop, by its name.
    sandboxes: dict[str, str | None]
    exit_code_tasks: int
    # Failures that did not count, and the trials that had any.
    excused_tests: int
    excused_trials: int
    outdated: int
    missing: list[str]
    is_pilot: bool
    # Tasks that tell no agent from another, when there are several.
    solved_by_none: list[str]
    solved_by_all: list[str]
    # The agents for which the tasks are too easy.
    too_easy_for: list[str]
    own_statements: list[OwnStatements]
    mode: Mode
    # By agent. Empty in fix mode.
    funnels: dict[str, ReproductionFunnel]


def summarize(results: Iterable[Result], *, margin: float = MARGIN) -> Summary:
    """Summarise the attempts of one run, given oldest first. ``margin`` is in points."""
    run = group_results(results)
    agents = [_summarize_agent(name, agent, len(run.agents)) for name, agent in run.agents.items()]
    agents.sort(key=lambda agent: (not agent.trials, -(agent.pass_rate or 0), agent.name))
    groups = [group for agent in run.agents.values() for group in agent.scored.values()]
    scored = [verdict for group in groups for verdict in group]
    missing = find_missing(run)
    recommendation = recommend(
        run, margin, incomplete=missing.is_incomplete, pilot=missing.is_pilot
    )
    return Summary(
        label=run.label,
        recommendation=_with_warning(recommendation, agents),
        agents=agents,
        comparisons=list(_compare([agent for agent in agents if agent.trials], run)),
        effects=find_effects(run),
        left_out_of_effects=left_out_of_effects(run),
        groups=group_tasks(run),
        tasks=len({verdict.task for verdict in scored}),
        usual_trials=median_high(map(len, groups)) if groups else 1,
        spent=total_spending(run.attempts),
        sandboxes={each.sandbox: each.sandbox_gaps for each in scored if each.sandbox},
        exit_code_tasks=len({each.task for each in scored if each.graded_by == "exit-code"}),
        excused_tests=sum(each.excused_tests for each in scored),
        excused_trials=sum(each.excused_tests > 0 for each in scored),
        outdated=len(run.outdated),
        missing=missing.sentences(),
        is_pilot=missing.is_pilot,
        solved_by_none=_tasks_where_all(run, lambda tally: tally.passed == 0),
        solved_by_all=_tasks_where_all(run, lambda tally: tally.passed == tally.trials),
        too_easy_for=agents_finding_it_easy(run),
        own_statements=own_statements(run),
        mode=run.mode,
        funnels={
            each.name: funnel_of(run.agents[each.name])
            for each in agents
            if run.mode == "reproduce"
        },
    )


def _with_warning(answer: Recommendation, agents: list[AgentSummary]) -> Recommendation:
    """Add what is wrong with the recommended agent's patches. That never changes the choice."""
    warnings = (quality_warning(a.name, a.patches) for a in agents if a.name == answer.agent)
    return answer._replace(reasons=" ".join([answer.reasons, *warnings]).strip())


def _tasks_where_all(run: Run, holds: Callable[[rates.Tally], bool]) -> list[str]:
    """Return the tasks where ``holds`` is true of every agent other than the controls."""
    candidates = [
        agent.tallies for agent in run.agents.values() if agent.tallies and not agent.is_control
    ]
    if len(candidates) < 2:
        return []
    return sorted(
        task
        for task in candidates[0]
        if all(task in tallies and holds(tallies[task]) for tallies in candidates)
    )


def _summarize_agent(name: str, agent: AgentRun, agents: int) -> AgentSummary:
    tallies = list(agent.tallies.values())
    scored = [verdict for group in agent.scored.values() for verdict in group]
    outcomes = Counter(verdict.outcome for verdict in scored)
    reasons = Counter(error.reason for error in agent.errors if error.reason)
    return AgentSummary(
        name=name,
        is_control=agent.is_control,
        tasks=len(tallies),
        trials=len(scored),
        resolved=outcomes["resolved"],
        disqualified=outcomes["disqualified"],
        flagged=sum(verdict.is_flagged for verdict in scored),
        errors=len(agent.errors),
        errors_by_wording=sum(error.error_evidence == "wording" for error in agent.errors),
        commonest_error=reasons.most_common(1)[0][0] if reasons else None,
        fewest_trials=min((tally.trials for tally in tallies), default=0),
        pass_rate=rates.pass_rate(tallies) if tallies else None,
        interval=rates.pass_rate_interval(tallies) if tallies else None,
        pass_at_k=rates.pass_at_k(tallies),
        pass_hat_k=rates.pass_hat_k(tallies),
        minimum_detectable_effect=(
            minimum_detectable_effect(tallies, tallies, agents=agents) if tallies else None
        ),
        spent=total_spending(agent.attempts),
        cutoff=split_at_cutoff(agent),
        patches=patch_quality(scored),
        activity=activity_of(scored),
    )


def _compare(ranked: list[AgentSummary], run: Run) -> Iterator[Comparison]:
    """Compare the leader with every agent, then each with the next. All pairs would be too many."""
    with_leader = [(ranked[0], other) for other in ranked[1:]]
    for first, second in (*with_leader, *pairwise(ranked[1:])):
        one, other = run.agents[first.name].tallies, run.agents[second.name].tallies
        if shared := [task for task in one if task in other]:
            lead = paired_lead(
                [one[task] for task in shared], [other[task] for task in shared], agents=len(ranked)
            )
            yield Comparison(first.name, second.name, len(shared), first.is_tied_with(second), lead)
