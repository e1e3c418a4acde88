"""The task-by-agent grid. Each row carries its trials as data, which is read when a cell opens."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pytest_bakeoff.formats.results import Result
from pytest_bakeoff.formats.text import one_line, printable
from pytest_bakeoff.reports.artifacts import TITLES, find_artifacts, read_artifact
from pytest_bakeoff.reports.runs import Run
from pytest_bakeoff.reports.trial_view import facts
from pytest_bakeoff.session.benchmark import trial_name
from pytest_bakeoff.store.attempts import final_attempts

MARKS = {"resolved": "✓", "unresolved": "✗", "disqualified": "⊘", "error": "!"}
# Bytes of artifacts in a whole page, and in one text. Browsers slow down past the first.
_PAGE_BYTES, _TEXT_BYTES = 12_000_000, 100_000
_MAX_MARKS, _MAX_ENTRIES = 5, 20


class GridCell(NamedTuple):
    marks: str
    shade: str
    description: str


class GridRow(NamedTuple):
    task: str
    digest: str | None
    cells: list[GridCell | None]
    details: dict[str, Any]


def grid_rows(run: Run, agents: Sequence[str], sources: Sequence[Path]) -> Iterator[GridRow]:
    tasks: defaultdict[str, list[list[Result]]] = defaultdict(lambda: [[] for _ in agents])
    for column, name in enumerate(agents):
        for verdict in sorted(
            final_attempts(run.agents[name].attempts), key=lambda each: each.trial
        ):
            tasks[verdict.task][column].append(verdict)
    trials = sum(len(cell) for cells in tasks.values() for cell in cells)
    shares = {
        "prompt.md": 0.15 / max(len(tasks), 1),  # The trials of a task mostly have the same one.
        "patch.diff": 0.45 / max(trials, 1),
        "output.txt": 0.2 / max(trials, 1),
        "tests.log": 0.2 / max(trials, 1),
    }
    limits = {name: min(int(_PAGE_BYTES * share), _TEXT_BYTES) for name, share in shares.items()}
    for task, cells in sorted(tasks.items()):
        texts: dict[str, int] = {}
        opened = [[_details(each, sources, limits, texts) for each in cell] for cell in cells]
        yield GridRow(
            task,
            run.task_digests.get(task),
            [_cell(cell) if cell else None for cell in cells],
            {"cells": opened, "texts": list(texts)},
        )


def _cell(trials: Sequence[Result]) -> GridCell:
    outcomes = [trial.outcome for trial in trials]
    passed, scored = outcomes.count("resolved"), len(trials) - outcomes.count("error")
    flagged = any(trial.is_flagged for trial in trials)
    marks = "".join(MARKS[outcome] for outcome in outcomes)
    if len(trials) > _MAX_MARKS:
        rare = (MARKS[outcome] for outcome in ("disqualified", "error") if outcome in outcomes)
        marks = f"{passed}/{scored}{''.join(rare)}"
    return GridCell(
        marks + "⚑" * flagged,
        "unscored" if not scored else "all" if passed == scored else "some" if passed else "none",
        (f"{passed} of {scored} passed" if scored else "errors only") + ", flagged" * flagged,
    )


def _details(
    trial: Result, sources: Sequence[Path], limits: dict[str, int], texts: dict[str, int]
) -> dict[str, Any]:
    """Return the data shown when a trial is opened. Its sections are indexes into ``texts``."""
    sections = {"Flags": _entries(trial.flags), "Failed tests": _entries(trial.failed_tests)}
    if folder := find_artifacts(trial, sources):
        for name, title in TITLES.items():
            if (content := read_artifact(folder / name, limits[name])) is not None:
                sections[title] = content or "(empty)"
    return {
        "name": printable(trial_name(trial)),
        "number": trial.trial,
        "outcome": trial.outcome,
        "reason": one_line(trial.reason or "", 600),
        "facts": facts(trial) | ({"files": "not found"} if trial.artifacts and not folder else {}),
        "sections": {
            title: texts.setdefault(text, len(texts)) for title, text in sections.items() if text
        },
    }


def _entries(entries: Sequence[str]) -> str:
    more = [f"and {len(entries) - _MAX_ENTRIES:,} more"] * (len(entries) > _MAX_ENTRIES)
    return "\n".join([*map(one_line, entries[:_MAX_ENTRIES]), *more])
