"""A run's summary as lines of text, and the rows and sentences that other formats share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import comb

from pytest_bakeoff.formats.text import counted
from pytest_bakeoff.reports import notes
from pytest_bakeoff.reports.cutoff import CutoffSide
from pytest_bakeoff.reports.details import detail_tables
from pytest_bakeoff.reports.effects_text import EFFECTS_NOTE, effect_rows, effect_sentences
from pytest_bakeoff.reports.formatting import money, p_value, percent, points
from pytest_bakeoff.reports.layout import paragraph, sections, table, wide_table
from pytest_bakeoff.reports.reproduction_funnel import funnel_rows, loss_rows
from pytest_bakeoff.reports.summary import Summary


def summary_lines(summary: Summary) -> list[str]:
    if not summary.agents:
        return ["No trial finished."]
    return sections(
        paragraph(headline(summary)),
        paragraphs([summary.recommendation.sentence, summary.recommendation.reasons]),
        paragraphs([" ".join(effect_sentences(summary))]),
        table(score_rows(summary)),
        *map(table, funnel_tables(summary)),
        paragraphs([mark_note(summary), notes.unequal_tasks_note(summary), *notes.legend(summary)]),
        paragraphs(notes.agent_notes(summary)),
        [*table(effect_rows(summary.effects)), *paragraph(EFFECTS_NOTE)] if summary.effects else [],
        *([*wide_table(each.rows), *paragraphs([each.note])] for each in detail_tables(summary)),
        _comparisons(summary),
        _cutoffs(summary),
        paragraphs(notes.summary_notes(summary)),
    )


def paragraphs(texts: Iterable[str]) -> list[str]:
    return [line for text in texts if text for line in paragraph(text)]


def headline(summary: Summary) -> str:
    repositories = sum(group.name is not None for group in summary.groups["repo"])
    counts = (
        counted(len(summary.agents), "agent"),
        counted(summary.tasks, "task") + f" from {repositories} repositories" * (repositories > 1),
        counted(sum(agent.trials for agent in summary.agents), "scored trial"),
        "cost unknown" if summary.spent.usd is None else f"{money(summary.spent)} spent",
    )
    return (
        (f"{summary.label}: " if summary.label else "")
        + ", ".join(counts)
        + ", in reproduce mode" * (summary.mode == "reproduce")
    )


def funnel_tables(summary: Summary) -> list[Sequence[Sequence[str]]]:
    if not summary.funnels:
        return []
    spent = {agent.name: agent.spent for agent in summary.agents}
    return [funnel_rows(summary.funnels), loss_rows(summary.funnels, spent)]


def score_rows(summary: Summary) -> Sequence[Sequence[str]]:
    k = summary.usual_trials
    rows = [("agent", "passed", "rate", "95% interval", f"pass@{k}", f"pass^{k}", "cost/pass")]
    rows += [
        (
            agent.name + " *" * (agent.name == summary.recommendation.agent),
            f"{agent.resolved}/{agent.trials}",
            "-" if agent.pass_rate is None else percent(agent.pass_rate),
            " to ".join(map(percent, agent.interval)) if agent.interval else "-",
            percent(agent.pass_at_k[k]) if k in agent.pass_at_k else "-",
            percent(agent.pass_hat_k[k]) if k in agent.pass_hat_k else "-",
            money(agent.cost_per_passed_task) if agent.resolved else "-",
        )
        for agent in summary.agents
    ]
    return rows


def mark_note(summary: Summary) -> str:
    return "* marks the recommended agent." if summary.recommendation.agent else ""


def _comparisons(summary: Summary) -> list[str]:
    if not summary.comparisons:
        return []
    return sections(table(comparison_rows(summary)), paragraph(comparison_note(summary)))


def comparison_rows(summary: Summary) -> Sequence[Sequence[str]]:
    rows = [("task by task", "points", "won", "lost", "paired p", "intervals")]
    rows += [
        (
            f"{each.first} vs {each.second}",
            points(each.lead.difference),
            str(each.lead.wins),
            str(each.lead.losses),
            p_value(each.lead.p),
            "tied" if each.tied else "apart",
        )
        for each in summary.comparisons
    ]
    return rows


def _cutoffs(summary: Summary) -> list[str]:
    rows = cutoff_rows(summary)
    return [*table(rows), *paragraphs(notes.memorisation_notes(summary))] if len(rows) > 1 else []


def cutoff_rows(summary: Summary) -> Sequence[Sequence[str]]:
    def side(each: CutoffSide | None) -> str:
        return f"{percent(each.pass_rate)} of {each.tasks:,}" if each else "no task"

    splits = {agent.name: agent.cutoff for agent in summary.agents if agent.cutoff}
    rows = [
        (
            name,
            split.cutoff,
            side(split.before),
            side(split.after),
            "-" if split.gap is None else points(split.gap),
        )
        for name, split in splits.items()
    ]
    return [("agent", "cutoff", "fixed before", "fixed after", "gap"), *rows]


def comparison_note(summary: Summary) -> str:
    note = (
        "Each pair is compared on the tasks that both were scored on. A paired p of 0.05 or less "
        'is unlikely to be chance. "Tied" only says that the two agents\' own intervals overlap.'
    )
    if (pairs := comb(sum(bool(agent.trials) for agent in summary.agents), 2)) > 1:
        note += (
            f" Since the results chose these among {pairs:,} possible pairs, p is multiplied by "
            f"{pairs:,} and capped at 1. So 1.000 means no evidence, not that the two are equal."
        )
    if any(agent.is_control for agent in summary.agents):
        note += " The recommendation does not count controls among the pairs."
    return note
