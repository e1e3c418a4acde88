"""One trial, as `bakeoff show` prints it and the page opens it."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from rich.text import Text

from pytest_bakeoff.formats.results import Result
from pytest_bakeoff.formats.text import one_line, printable
from pytest_bakeoff.reports.artifacts import TITLES, read_artifact
from pytest_bakeoff.reports.formatting import money, seconds
from pytest_bakeoff.reports.spending import total_spending
from pytest_bakeoff.session.benchmark import trial_name

_LONGEST_TEXT = 4_000_000
_OUTCOME_STYLES = {"resolved": "green", "error": "yellow"}
_PATCH_STYLES = {r"(?m)^\+.*": "green", r"(?m)^-.*": "red", r"(?m)^@@.*": "cyan"}


def facts(result: Result) -> dict[str, str]:
    """Return what is known of a trial besides its outcome and its texts."""
    tokens = {
        "in": result.input_tokens,
        "out": result.output_tokens,
        "cache read": result.cache_read_tokens,
        "cache write": result.cache_write_tokens,
    }
    known = {
        "fault": result.fault,
        "cost": money(total_spending([result])),
        "time": None if result.agent_seconds is None else seconds(result.agent_seconds),
        "tokens": ", ".join(f"{n:,} {kind}" for kind, n in tokens.items() if n is not None),
        "model": result.model,
        "sandbox": result.sandbox,
        "finished": result.finished_at,
    }
    return {name: one_line(value) for name, value in known.items() if value}


def trial_lines(result: Result, folder: Path | None) -> Iterator[Text]:
    yield Text.assemble(
        (one_line(trial_name(result), 500), "bold"),
        ": ",
        (result.outcome, _OUTCOME_STYLES.get(result.outcome, "red")),
    )
    if result.reason:
        yield Text(printable(result.reason))
    yield Text()
    where = str(folder) if folder else f"not found at {result.artifacts}"
    about = {"run": result.label, **facts(result), "files": result.artifacts and where}
    for name, value in about.items():
        if value:
            yield Text(f"{name:<10}{one_line(value, 500)}")
    for title, entries in (("Flags", result.flags), ("Failed tests", result.failed_tests)):
        if entries:
            yield _heading(title)
            yield from (Text(printable(entry)) for entry in entries)
    for name, title in TITLES.items():
        if folder and (content := read_artifact(folder / name, _LONGEST_TEXT)) is not None:
            yield _heading(title)
            body = Text(content.removesuffix("\n") or "(empty)")
            if name == "patch.diff":
                for pattern, style in _PATCH_STYLES.items():
                    body.highlight_regex(pattern, style)
            yield body


def _heading(title: str) -> Text:
    return Text.assemble("\n", (f"--- {title} ".ljust(80, "-"), "bold"))
