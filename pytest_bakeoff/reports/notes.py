"""The sentences that explain a run's tables and state their limits."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from pytest_bakeoff.formats.text import counted, listing, one_line
from pytest_bakeoff.reports.formatting import money, percent, points
from pytest_bakeoff.reports.reproduction_funnel import unsupported_notes
from pytest_bakeoff.reports.summary import AgentSummary, Summary
from pytest_bakeoff.reports.task_quality import task_notes
from pytest_bakeoff.stats.power import ENOUGH_TASKS, POWER

_MOST_REASONS = 3


def caveats(summary: Summary) -> list[str]:
    """Return the notes on the tables, for the formats that list them in one place."""
    notes = (
        unequal_tasks_note(summary),
        *agent_notes(summary),
        *memorisation_notes(summary),
        *summary_notes(summary),
        *legend(summary),
    )
    return list(filter(None, notes))


def agent_notes(summary: Summary) -> Iterator[str]:
    """Yield one note for each kind of remark, with the agents that it concerns."""
    agents, k = summary.agents, summary.usual_trials
    if counts := {each.name: each.disqualified for each in agents if each.disqualified}:
        yield f"{sum(counts.values()):,} disqualified, counted as failed ({_by_agent(counts)})."
    if counts := {each.name: each.flagged for each in agents if each.flagged}:
        yield f"{sum(counts.values()):,} flagged ({_by_agent(counts)})."
    if counts := {a.name: a.activity.mcp_failures for a in agents if a.activity.mcp_failures}:
        trials = counted(sum(counts.values()), "trial")
        yield f"Warning: an MCP server did not start in {trials} ({_by_agent(counts)})."
    if wasted := [f"{a.name} {money(a.spent)}" for a in agents if a.spent.usd and not a.resolved]:
        yield f"Spent without a pass: {', '.join(wasted)}."
    if counts := {each.name: each.tasks for each in agents if 0 < each.tasks < summary.tasks}:
        yield f"Some were scored on fewer than the {summary.tasks:,} tasks ({_by_agent(counts)})."
    if any(each.fewest_trials < k and k in each.pass_at_k for each in agents):
        yield f"pass@{k} and pass^{k} skip an agent's tasks with under {k} trials."
    if counts := {each.name: each.errors for each in agents if each.errors}:
        errors = counted(sum(counts.values()), "error")
        yield f"{errors} left out of the score ({_by_agent(counts)}).{_commonest_errors(agents)}"


def _by_agent(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name}: {count:,}" for name, count in counts.items())


def _commonest_errors(agents: Sequence[AgentSummary]) -> str:
    names: dict[str, list[str]] = {}
    for agent in sorted(agents, key=lambda each: -each.errors):
        if agent.commonest_error:
            names.setdefault(one_line(agent.commonest_error, 120), []).append(agent.name)
    return "".join(
        f" Most often{f' for {listing(each, 3)}' * (len(names) > 1)}: {reason.rstrip('.')}."
        for reason, each in list(names.items())[:_MOST_REASONS]
    )


def rate_note(summary: Summary) -> str:
    """Explain why a rate is not the fraction beside it, where that is so."""
    if all(
        agent.pass_rate is None
        or percent(agent.pass_rate) == percent(agent.resolved / agent.trials)
        for agent in summary.agents
    ):
        return ""
    return (
        "A rate gives every task the same weight, so it differs from the fraction of trials "
        "where some tasks have fewer scored trials."
    )


def unequal_tasks_note(summary: Summary) -> str:
    if all(agent.tasks in (0, summary.tasks) for agent in summary.agents):
        return ""
    return (
        "The agents were scored on different tasks, so their overall rates and intervals "
        "do not rank them. Compare them task by task."
    )


def legend(summary: Summary) -> Iterator[str]:
    yield rate_note(summary)
    if (k := summary.usual_trials) > 1:
        yield f"pass@{k}: at least one of {k} trials passes. pass^{k}: all {k} pass."
    bases = {summary.spent.basis, *(agent.spent.basis for agent in summary.agents)}
    if "estimate" in bases:
        yield "~ marks an estimate from tokens and prices."
    if "lower-bound" in bases:
        yield ">= marks a lower bound: some costs are unknown or incomplete."


def memorisation_notes(summary: Summary) -> Iterator[str]:
    return (
        f"{agent.name} does clearly better on fixes from before its cutoff: it may remember them."
        for agent in summary.agents
        if agent.cutoff and agent.cutoff.suggests_memorising
    )


def _wording_note(agents: Sequence[AgentSummary]) -> str:
    counts = {agent.name: agent.errors_by_wording for agent in agents if agent.errors_by_wording}
    if not counts:
        return ""
    return (
        f"Errors that rest on wording alone: {sum(counts.values()):,} of "
        f"{sum(agent.errors for agent in agents):,} ({_by_agent(counts)}). "
        "If they were really failures, leaving them out flatters the agent."
    )


def _checks_note(agents: Sequence[AgentSummary]) -> str:
    checks = [item for a in agents if a.patches for item in a.patches.failures_by_check.items()]
    idle = {name for name, _ in checks} - {name for name, failed in checks if failed is not None}
    if not idle:
        return ""
    return (
        f"{counted(len(idle), 'check')} counted for no patch ({listing(sorted(idle))}): a check "
        "must pass on the historical fix. See a resolved trial's checks.log."
    )


def summary_notes(summary: Summary) -> Iterator[str]:
    yield from task_notes(summary.too_easy_for, summary.own_statements)
    yield _wording_note(summary.agents)
    yield _checks_note(summary.agents)
    if scored := [agent for agent in summary.agents if agent.trials]:
        with_something_to_lose = [agent for agent in scored if agent.resolved] or scored
        yield detectable_note(
            [each.minimum_detectable_effect or 1 for each in with_something_to_lose]
        )
        yield few_tasks_note(min(agent.tasks for agent in scored))
    yield from summary.missing
    yield from unsupported_notes(summary.funnels)
    for who, tasks in (("no", summary.solved_by_none), ("every", summary.solved_by_all)):
        if tasks:
            yield f"Solved by {who} agent: {counted(len(tasks), 'task')} ({listing(tasks, 3)})."
    yield outdated_note(summary.outdated)
    if summary.excused_tests:
        yield (
            f"Excused: {counted(summary.excused_tests, 'failing test')} in "
            f"{counted(summary.excused_trials, 'trial')}, for failing with the solution or before "
            "it too. If that is unexpected, check what the tests share, or run `bakeoff validate`."
        )
    if summary.exit_code_tasks:
        yield (
            f"Graded by exit code only: {counted(summary.exit_code_tasks, 'task')}. "
            "Test files are put back, with no other guard against tampering."
        )
    sandboxes = [name + f" ({gaps})" * bool(gaps) for name, gaps in summary.sandboxes.items()]
    if scored:
        yield f"Sandbox: {', '.join(sandboxes) or 'not recorded'}."


def detectable_note(effects: list[float]) -> str:
    if min(effects) >= 1:
        return "Minimum detectable effect: not even 100 points, with so few trials."
    low, high = (points(effect).lstrip("+") for effect in (min(effects), max(effects)))
    size = low if low == high else f"{low} to {high}"
    return f"Minimum detectable effect: a drop of {size} points is caught {POWER:.0%} of the time."


def few_tasks_note(tasks: int) -> str:
    if tasks >= ENOUGH_TASKS:
        return ""
    return (
        f"Warning: only {counted(tasks, 'task')}. "
        f"With fewer than {ENOUGH_TASKS}, only large differences show."
    )


def outdated_note(attempts: int) -> str:
    if not attempts:
        return ""
    return (
        "Warning: a task or an agent's configuration changed within a run. "
        f"Only its latest version is scored, which leaves out {counted(attempts, 'attempt')}."
    )
