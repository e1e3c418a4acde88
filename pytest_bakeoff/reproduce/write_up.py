"""An inquiry as JSON, as Markdown and for the terminal."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import Any

import msgspec

from pytest_bakeoff.formats.text import last_lines, one_line, printable
from pytest_bakeoff.languages.test_ids import file_of
from pytest_bakeoff.reports import formatting
from pytest_bakeoff.reports.layout import paragraph, sections
from pytest_bakeoff.reports.markdown import escaped, fenced
from pytest_bakeoff.reports.spending import total_spending
from pytest_bakeoff.reproduce.finding import Evidence
from pytest_bakeoff.reproduce.inquiry import Inquiry
from pytest_bakeoff.workspace.patches import patch_paths

PATCH_FILE = "candidate.patch"
_COMMANDS = {
    "pytest": "python -m pytest",
    "node-test": "node --test",
    "jest": "npx jest",
    "vitest": "npx vitest run",
    "mocha": "npx mocha",
}
_OF_RESULT = (
    "agent",
    "sandbox",
    "flags",
    "input_tokens",
    "output_tokens",
    "cost_usd",
    "agent_seconds",
)


def report_json(inquiry: Inquiry) -> dict[str, Any]:
    finding, task = inquiry.finding, inquiry.task
    return {
        "format": 1,
        **{
            key: value
            for key, value in msgspec.to_builtins(finding).items()
            if key not in ("patch", "log")
        },
        "base_commit": task.base_commit,
        "runner": task.environment and task.environment.runner,
        "repeat": repeat_command(inquiry),
        **{name: getattr(inquiry.result, name) for name in _OF_RESULT},
    }


def repeat_command(inquiry: Inquiry) -> str | None:
    """For the top of a checkout that has its dependencies, with the patch beside it."""
    task, finding = inquiry.task, inquiry.finding
    spec = task.environment
    if not (spec and spec.runner in _COMMANDS and finding.tests):
        return None
    tests = finding.reproducing
    if spec.runner != "pytest" or not tests:
        files = (file_of(each.test) for each in finding.tests if "::" in each.test)
        tests = list(dict.fromkeys(files)) or patch_paths(finding.patch)
    steps = [f"git checkout {task.base_commit}", f"git apply {PATCH_FILE}"]
    if spec.folder:
        steps.append(f"cd {shlex.quote(f'./{spec.folder}')}")
        tests = [test.removeprefix(f"{spec.folder}/") for test in tests]
    steps += filter(None, [spec.build_command])
    return " && ".join([*steps, f"{_COMMANDS[spec.runner]} {shlex.join(tests)}"])


def markdown_lines(inquiry: Inquiry) -> list[str]:
    finding = inquiry.finding
    command = repeat_command(inquiry)
    return sections(
        [f"# {_headline(inquiry).capitalize()}"],
        [escaped(finding.detail)],
        [escaped(_circumstances(inquiry))],
        _section("Evidence", sections(*map(_evidence, finding.tests))),
        _section("To repeat it", fenced(command, "sh") if command else []),
        _section(
            "Questions for the reporter", [f"- {escaped(each)}" for each in finding.questions]
        ),
        _section("Changes that were not kept", [f"- {escaped(each)}" for each in finding.not_kept]),
        _section("The tests", fenced(finding.patch, "diff")),
        _section("The end of the first run", fenced(last_lines(finding.log, 40))),
    )


def terminal_lines(inquiry: Inquiry, folder: Path) -> list[str]:
    finding = inquiry.finding
    shown = next((each.message for each in finding.tests if each.reproduces), None)
    questions = [line for each in finding.questions for line in paragraph(each, "  ")]
    return sections(
        [_headline(inquiry), *paragraph(finding.detail, "  ")],
        paragraph(one_line(shown), "  ") if shown else [],
        ["Questions for the reporter:", *questions] if questions else [],
        [*paragraph(_circumstances(inquiry)), printable(f"The report is in {folder}/report.md.")],
    )


def _headline(inquiry: Inquiry) -> str:
    return ": ".join(filter(None, (inquiry.finding.verdict, inquiry.finding.reason)))


def _circumstances(inquiry: Inquiry) -> str:
    result = inquiry.result
    return (
        f"Agent: {result.agent}. Commit: {inquiry.task.base_commit[:12]}. "
        f"Sandbox: {result.sandbox}. Cost: {formatting.money(total_spending([result]))}."
    )


def _evidence(evidence: Evidence) -> list[str]:
    remark = "" if evidence.explanation == evidence.message else f" {evidence.explanation}."
    opening = (
        f"Runs: {', '.join(evidence.statuses)}. Finding: {evidence.reason or 'sound'}.{remark}"
    )
    return sections(
        [f"### {escaped(evidence.test)}"], [escaped(opening)], fenced(evidence.message or "")
    )


def _section(title: str, lines: list[str]) -> list[str]:
    return [f"## {title}", "", *lines] if lines else []
