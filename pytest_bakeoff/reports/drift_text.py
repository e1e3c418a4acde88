"""The drift between two runs as lines of text, and the rows and sentences that formats share."""

from __future__ import annotations

import json
import operator
from collections.abc import Callable, Iterator, Sequence

from pytest_bakeoff.formats.text import counted, listing, one_line
from pytest_bakeoff.reports import formatting
from pytest_bakeoff.reports.drift import AgentDrift, Drift
from pytest_bakeoff.reports.formatting import join_with_and, p_value, percent, points
from pytest_bakeoff.reports.layout import paragraph, sections, table
from pytest_bakeoff.reports.notes import detectable_note, few_tasks_note, outdated_note
from pytest_bakeoff.reports.text import paragraphs
from pytest_bakeoff.stats.comparisons import MeanRise


def drift_lines(drift: Drift) -> list[str]:
    baseline, current = drift.baseline or "the baseline", drift.current or "the current run"
    return sections(
        paragraph(f"Drift from {baseline} to {current}"),
        *map(_agent_lines, drift.worst_first),
        paragraphs(drift_notes(drift)),
        paragraph(drift.gate_problem or "No regression."),
    )


def drift_rows(drift: Drift) -> Sequence[Sequence[str]]:
    """Return a header, and a row for each agent, the worst first."""
    header = ("agent", "tasks", "before", "after", "points", "paired p", "cost", "latency")
    return [(*header, "regression")] + [
        (
            agent.name,
            f"{agent.tasks:,}",
            percent(agent.baseline_pass_rate),
            percent(agent.current_pass_rate),
            points(agent.change),
            p_value(agent.drop.paired_p),
            relative_change(agent.cost),
            relative_change(agent.latency),
            ", ".join(agent.regressions) or "no",
        )
        for agent in drift.worst_first
    ]


def changed_task_rows(agent: AgentDrift) -> Sequence[Sequence[str]]:
    """Return a header, and a row for each task whose pass rate changed, the worst first."""
    return [("task", "before", "after", "change")] + [
        (
            flip.task,
            "{}/{}".format(*flip.before),
            "{}/{}".format(*flip.after),
            "worse" if flip.change < 0 else "better",
        )
        for flip in agent.flips
    ]


def changed_tasks_title(agent: AgentDrift) -> str:
    """Return how many tasks changed, as in "worse on 3 tasks, better on 1"."""
    worse = sum(flip.change < 0 for flip in agent.flips)
    if not agent.flips:
        return "no task changed"
    return f"worse on {counted(worse, 'task')}, better on {len(agent.flips) - worse:,}"


def regression_sentence(agent: AgentDrift) -> str:
    """Return what got worse for an agent that regressed, with the figures."""
    before, after = percent(agent.baseline_pass_rate), percent(agent.current_pass_rate)
    changes = [f"pass rate fell from {before} to {after}"] * agent.drop.regression
    for name, rise, show in (
        ("cost per trial", agent.cost, formatting.dollars),
        ("time per trial", agent.latency, formatting.seconds),
    ):
        if rise and rise.regression:
            changes.append(f"{name} rose from {show(rise.baseline)} to {show(rise.current)}")
    return f"{agent.name}: {join_with_and(changes)}."


def agent_notes(agent: AgentDrift) -> Iterator[str]:
    """Yield what changed in an agent's configuration, and what its comparison could detect."""
    if agent.tasks_left_out:
        yield f"Changed, or not scored in both runs: {agent.tasks_left_out:,} left out."
    changes = [
        f"{what} from {one_line(json.dumps(before), 60)} to {one_line(json.dumps(after), 60)}"
        for what, before, after in agent.changes
    ]
    if changes or agent.reconfigured:
        yield f"It has a changed configuration: {'; '.join(changes) or 'in its files or scripts'}."
    detectable = detectable_note([agent.minimum_detectable_effect])
    if agent.baseline_pass_rate < agent.minimum_detectable_effect < 1:
        detectable += " That is more than it had to lose."
    yield f"{detectable} {_needed(agent)}".rstrip()


def drift_notes(drift: Drift) -> list[str]:
    """Return the notes on the comparison as a whole."""
    return list(filter(None, _drift_notes(drift)))


def relative_change(rise: MeanRise | None) -> str:
    if rise is None:
        return "unknown"
    return f"{points(rise.current / rise.baseline - 1)}%" if rise.baseline else "-"


def _agent_lines(agent: AgentDrift) -> list[str]:
    rows = [
        ("", "baseline", "current", "change", "z", "paired p", ""),
        (
            "pass rate",
            percent(agent.baseline_pass_rate),
            percent(agent.current_pass_rate),
            f"{points(agent.change)} points",
            f"{agent.drop.z:.2f}",
            p_value(agent.drop.paired_p),
            _verdict(agent.drop.regression),
        ),
        ("cost", *_rise(agent.cost, formatting.dollars)),
        ("latency", *_rise(agent.latency, formatting.seconds)),
    ]
    notes = [*_changed_tasks(agent), *agent_notes(agent)]
    return [
        *paragraph(f"{agent.name}, on {counted(agent.tasks, 'task')}"),
        *table(rows, indent="  "),
        *(line for note in notes for line in paragraph(note, indent="  ")),
    ]


def _changed_tasks(agent: AgentDrift) -> Iterator[str]:
    for word, is_meant in (("Worse", operator.lt), ("Better", operator.gt)):
        if flips := [flip for flip in agent.flips if is_meant(flip.change, 0)]:
            shown = [
                "{} ({}/{} to {}/{})".format(each.task, *each.before, *each.after) for each in flips
            ]
            # The tasks behind a regression are what its reader came for.
            is_cause = agent.drop.regression and word == "Worse"
            names = ", ".join(shown) if is_cause else listing(shown)
            yield f"{word} on {counted(len(flips), 'task')}: {names}."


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
        return "-", "-", relative_change(rise), "", "", ""
    return (
        show(rise.baseline),
        show(rise.current),
        relative_change(rise),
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
