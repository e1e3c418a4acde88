"""The task-by-agent grid. Each row carries its trials as data, which is read when it is needed."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from pytest_bakeoff.formats.flags import code_of
from pytest_bakeoff.formats.results import Result
from pytest_bakeoff.formats.text import one_line, printable
from pytest_bakeoff.reports.artifacts import find_artifacts
from pytest_bakeoff.reports.drift import Drift
from pytest_bakeoff.reports.html.budget import artifact_limits
from pytest_bakeoff.reports.runs import Run
from pytest_bakeoff.reports.trial_view import FAILURES, facts, sections
from pytest_bakeoff.session.benchmark import trial_name
from pytest_bakeoff.store.attempts import final_attempts

MARKS = {"resolved": "✓", "unresolved": "✗", "disqualified": "⊘", "error": "!"}
_MAX_MARKS, _MAX_ENTRIES, _LONGEST_REASON = 5, 20, 2000


class GridCell(NamedTuple):
    marks: str
    shade: str
    description: str


class GridRow(NamedTuple):
    task: str
    cells: list[GridCell | None]
    data: dict[str, Any]


class Grid(NamedTuple):
    """The rows, and the outcomes, kinds of failure and flags to filter by, with their counts."""

    rows: list[GridRow]
    outcomes: dict[str, int]
    failures: dict[str, int]
    flags: dict[str, int]


class _Trial(NamedTuple):
    result: Result
    column: int
    is_baseline: bool
    folder: Path | None


def build_grid(
    run: Run, agents: Sequence[str], drift: Drift | None, sources: Sequence[Path]
) -> Grid:
    """Return the grid of a run. It also holds the baseline's trials of the tasks that changed."""
    baselines = {agent.name: agent.baseline_trials for agent in drift.agents} if drift else {}
    tasks: defaultdict[str, list[_Trial]] = defaultdict(list)
    for column, name in enumerate(agents):
        before = [each for trials in baselines.get(name, {}).values() for each in trials]
        after = final_attempts(run.agents[name].attempts)
        for results, is_baseline in ((before, True), (after, False)):
            for result in sorted(results, key=lambda each: each.trial):
                folder = find_artifacts(result, sources)
                tasks[result.task].append(_Trial(result, column, is_baseline, folder))
    trials = [trial for each in tasks.values() for trial in each]
    limits = artifact_limits((each.result.task, each.folder) for each in trials if each.folder)
    current = [each.result for each in trials if not each.is_baseline]
    outcomes = Counter[str](each.outcome for each in current)
    failures = Counter[str | None](each.failure_kind for each in current)
    flags = Counter(code for each in current for code in _flag_codes(each))
    return Grid(
        [
            _row(task, tasks[task], len(agents), run.task_digests.get(task), limits)
            for task in sorted(tasks)
        ],
        {outcome: outcomes[outcome] for outcome in MARKS if outcomes[outcome]},
        {kind: failures[kind] for kind in FAILURES if failures[kind]},
        dict(sorted(flags.items())),
    )


def address(trials: Sequence[Result], *, passed: bool, baseline: bool = False) -> str:
    """Return the address in the page of the first of these trials that passed, or that failed."""
    wanted = min(trials, key=lambda each: ((each.outcome == "resolved") != passed, each.trial))
    name = quote(printable(trial_name(wanted)), safe="/[]")
    return f"#{'baseline' if baseline else 'trial'}={name}"


def _row(
    task: str, trials: Sequence[_Trial], columns: int, digest: str | None, limits: Mapping[str, int]
) -> GridRow:
    cells: list[list[Result]] = [[] for _ in range(columns)]
    for trial in trials:
        if not trial.is_baseline:
            cells[trial.column].append(trial.result)
    texts: dict[str, int] = {}
    data = [_trial_data(trial, limits, texts) for trial in trials]
    return GridRow(
        task,
        [_cell(cell) if cell else None for cell in cells],
        {"digest": digest and one_line(digest), "trials": data, "texts": list(texts)},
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


def _trial_data(trial: _Trial, limits: Mapping[str, int], texts: dict[str, int]) -> dict[str, Any]:
    """Return what the page's script knows of a trial. A section is steps, or an index in texts."""
    result, folder = trial.result, trial.folder
    lost = {"files": "not found"} if result.artifacts and not folder else {}
    data = {
        "name": printable(trial_name(result)),
        "number": result.trial,
        "column": trial.column,
        "outcome": result.outcome,
        "facts": list((facts(result) | lost).items()),
        "sections": [
            (title, texts.setdefault(content, len(texts)) if isinstance(content, str) else content)
            for title, content in sections(result, folder, limits, _MAX_ENTRIES)
        ],
    }
    optional = {
        "baseline": trial.is_baseline,
        "reason": one_line(result.reason or "", _LONGEST_REASON),
        "failure": result.failure_kind,
        "flags": _flag_codes(result),
        "flagged": result.is_flagged,
    }
    return data | {name: value for name, value in optional.items() if value}


def _flag_codes(result: Result) -> list[str]:
    return sorted({one_line(code_of(flag)) for flag in result.flags})
