"""The drift between two runs, as lines of text."""

from __future__ import annotations

import json
import operator
from collections.abc import Callable, Iterator

from pytest_bakeoff.formats.text import counted, listing, one_line
from pytest_bakeoff.reports import formatting
from pytest_bakeoff.reports.drift import AgentDrift, Drift
from pytest_bakeoff.reports.formatting import join_with_and, p_value, percent, points
from pytest_bakeoff.reports.layout import paragraph, sections, table
from pytest_bakeoff.reports.text import (
    detectable_note,
    few_tasks_note,
    outdated_note,
    paragraphs,
)
from pytest_bakeoff.stats.comparisons import MeanRise


def drift_lines(drift: Drift) -> list[str]:
    baseline, current = drift.baseline or "the baseline", drift.current or "the current run"
    return sections(
        paragraph(f"Drift from {baseline} to {current}"),
        *map(_agent_drift, drift.agents),
        paragraphs(_drift_notes(drift)),
        paragraph(drift.gate_problem or "No regression."),
    )


def _agent_drift(agent: AgentDrift) -> list[str]:
    title = f"{agent.name}, on {counted(agent.tasks, 'task')}"
    if agent.tasks_left_out:
        title += f" ({agent.tasks_left_out:,} left out: changed, or not scored in both runs)"
    before, after = agent.baseline_pass_rate, agent.current_pass_rate
    rows = [
        ("", "baseline", "current", "change", "z", "paired p", ""),
        (
            "pass rate",
            percent(before),
            percent(after),
            f"{points(after - before)} points",
            f"{agent.drop.z:.2f}",
            p_value(agent.drop.paired_p),
            _verdict(agent.drop.regression),
        ),
        ("cost", *_rise(agent.cost, formatting.dollars)),
        ("latency", *_rise(agent.latency, formatting.seconds)),
    ]
    detectable = detectable_note([agent.minimum_detectable_effect])
    if before < agent.minimum_detectable_effect < 1:
        detectable += " That is more than it had to lose."
    notes = [*_explanations(agent), f"{detectable} {_needed(agent)}"]
    indented = (line for note in notes for line in paragraph(note, indent="  "))
    return [*paragraph(title), *table(rows, indent="  "), *indented]


def _explanations(agent: AgentDrift) -> Iterator[str]:
    for word, is_meant in (("Worse", operator.lt), ("Better", operator.gt)):
        if flips := [flip for flip in agent.flips if is_meant(flip.change, 0)]:
            shown = [
                "{} ({}/{} to {}/{})".format(each.task, *each.before, *each.after) for each in flips
            ]
            yield f"{word} on {counted(len(flips), 'task')}: {listing(shown)}."
    changes = [
        f"{what} from {one_line(json.dumps(before), 60)} to {one_line(json.dumps(after), 60)}"
        for what, before, after in agent.changes
    ]
    if changes or agent.reconfigured:
        yield f"It has a changed configuration: {'; '.join(changes) or 'in its files or scripts'}."


def _needed(agent: AgentDrift) -> str:
    effect, tasks, trials = agent.needed
    if agent.minimum_detectable_effect <= effect or tasks is None:
        return ""
    other_way = f", or {trials} trials of each of these" if trials else ""
    return f"To catch {points(effect).lstrip('+')} points would take {tasks:,} tasks{other_way}."


def _rise(
    rise: MeanRise | None, show: Callable[[float], str]
) -> tuple[str, str, str, str, str, str]:
    if rise is None:
        return "-", "-", "unknown", "", "", ""
    return (
        show(rise.baseline),
        show(rise.current),
        f"{points(rise.current / rise.baseline - 1)}%" if rise.baseline else "",
        "",
        "" if rise.paired_p is None else p_value(rise.paired_p),
        _verdict(rise.regression),
    )


def _verdict(regression: bool) -> str:
    return "REGRESSION" if regression else ""


def _drift_notes(drift: Drift) -> Iterator[str]:
    if drift.not_compared:
        names = join_with_and(drift.not_compared)
        yield f"Not compared, as the runs share no scored task: {names}."
    if drift.changed_tasks:
        yield f"Changed between the runs, and left out: {counted(drift.changed_tasks, 'task')}."
    yield from drift.missing
    yield outdated_note(drift.outdated)
    if len(drift.agents) > 1:
        yield f"Each test's level is divided among the {len(drift.agents)} agents."
    if drift.agents:
        yield few_tasks_note(min(agent.tasks for agent in drift.agents))
