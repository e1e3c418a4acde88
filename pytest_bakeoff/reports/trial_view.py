"""One trial, as `bakeoff show` prints it and the page opens it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from textwrap import indent
from typing import NamedTuple

from rich.text import Text

from pytest_bakeoff.formats.results import Result
from pytest_bakeoff.formats.text import counted, one_line, printable
from pytest_bakeoff.formats.trajectory import TRAJECTORY_FILE
from pytest_bakeoff.reports.artifacts import TITLES, read_artifact
from pytest_bakeoff.reports.formatting import money, seconds
from pytest_bakeoff.reports.spending import total_spending
from pytest_bakeoff.reports.steps import ShownStep, read_steps
from pytest_bakeoff.session.benchmark import trial_name

FAILURES = {
    "changed-nothing": "changed nothing",
    "wrong-place": "changed the wrong place",
    "hidden-test-failed": "failed a hidden test",
    "broke-another-test": "broke another test",
    "timeout": "ran out of time",
    "other": "failed in another way",
}
_CHECKS = {True: "passes", False: "fails", None: "does not count"}
_LONGEST_TEXT = 4_000_000
_OUTCOME_STYLES = {"resolved": "green", "error": "yellow"}
_PATCH_STYLES = {r"(?m)^\+.*": "green", r"(?m)^-.*": "red", r"(?m)^@@.*": "cyan"}


class Section(NamedTuple):
    title: str
    content: str | list[ShownStep]


def facts(result: Result) -> dict[str, str]:
    """Return what is known of a trial besides its outcome and its texts."""
    tokens = {
        "in": result.input_tokens,
        "out": result.output_tokens,
        "cache read": result.cache_read_tokens,
        "cache write": result.cache_write_tokens,
    }
    checks = result.checks or {}
    known = {
        "fault": result.fault,
        "failure": FAILURES.get(result.failure_kind or ""),
        "patch": _patch_size(result),
        "checks": ", ".join(f"{name} {_CHECKS[passed]}" for name, passed in checks.items()),
        "work": _counts({"step": result.steps, "tool call": result.tool_calls}),
        "MCP": _uses(result.mcp_calls),
        "skills": _uses(result.skill_uses),
        "cost": money(total_spending([result])),
        "time": None if result.agent_seconds is None else seconds(result.agent_seconds),
        "tokens": ", ".join(f"{n:,} {kind}" for kind, n in tokens.items() if n is not None),
        "model": result.model,
        "sandbox": result.sandbox,
        "finished": result.finished_at,
    }
    return {name: one_line(value, 500) for name, value in known.items() if value}


def sections(
    result: Result, folder: Path | None, limits: Mapping[str, int], most_entries: int | None = None
) -> list[Section]:
    """Return a trial's texts, with why it failed first. ``limits`` are by artifact."""
    kept = {
        name: (read_steps if name == TRAJECTORY_FILE else read_artifact)(folder / name, limit)
        for name, limit in limits.items()
        if folder
    }
    failure, *others = (
        [Section(title, content or "(empty)")] if (content := kept.get(name)) is not None else []
        for name, title in TITLES.items()
    )
    lists = {
        "Failed tests": result.failed_tests,
        "Flags": result.flags,
        "Stray files": result.stray_paths,
    }
    return [
        *failure,
        *(Section(title, _entries(each, most_entries)) for title, each in lists.items() if each),
        *(section for found in others for section in found),
    ]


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
    for title, content in sections(result, folder, dict.fromkeys(TITLES, _LONGEST_TEXT)):
        yield Text.assemble("\n", (f"--- {title} ".ljust(80, "-"), "bold"))
        if isinstance(content, list):
            yield Text("\n\n").join(Text("\n").join(_step_lines(step)) for step in content)
            continue
        body = Text(content.removesuffix("\n"))
        if title == TITLES["patch.diff"]:
            for pattern, style in _PATCH_STYLES.items():
                body.highlight_regex(pattern, style)
        yield body


def _step_lines(step: ShownStep) -> Iterator[Text]:
    if step.number is None:
        yield Text(f"[{step.message}]", "dim")
        return
    tokens = f" (tokens: {step.tokens})" * bool(step.tokens)
    yield Text.assemble((f"{step.number}. {step.source}", "bold"), (tokens, "dim"))
    if step.reasoning:
        yield Text(indent(f"Reasoning: {step.reasoning}", "  "), "dim")
    if step.message:
        yield Text(indent(step.message, "  "))
    for call in step.calls:
        yield Text(f"  > {call.tool}{' (failed)' * call.failed}", "red" if call.failed else "cyan")
        if call.arguments:
            yield Text(indent(call.arguments, "    "))
        if call.result:
            yield Text(indent(call.result, "    | ", lambda _: True), "dim")


def _patch_size(result: Result) -> str:
    if result.patch_lines is None:
        return ""
    size = _counts({"line": result.patch_lines, "file": result.patch_files}, " in ")
    if result.stray_files:
        size += f", {counted(result.stray_files, 'stray file')}"
    if result.solution_lines is not None:
        size += f" (the historical fix: {counted(result.solution_lines, 'line')})"
    return size


def _counts(counts: Mapping[str, int | None], separator: str = ", ") -> str:
    return separator.join(counted(n, noun) for noun, n in counts.items() if n is not None)


def _uses(counts: Mapping[str, int] | None) -> str:
    return ", ".join(
        f"{name} used {counted(count, 'time')}" if count else f"{name} not used"
        for name, count in (counts or {}).items()
    )


def _entries(entries: Sequence[str], most: int | None) -> str:
    """Return a line for each entry. With ``most``, only that many are given, each shortened."""
    if most is None:
        return printable("\n".join(entries))
    more = [f"and {len(entries) - most:,} more"] * (len(entries) > most)
    return "\n".join([*map(one_line, entries[:most]), *more])
