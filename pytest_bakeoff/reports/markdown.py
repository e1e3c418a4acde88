"""The report for a pull request or a job summary, in GitHub's and GitLab's Markdown."""

from __future__ import annotations

import re
from collections.abc import Sequence

from pytest_bakeoff.formats.text import printable
from pytest_bakeoff.reports import drift_text, notes, text
from pytest_bakeoff.reports.details import detail_tables
from pytest_bakeoff.reports.drift import AgentDrift, Drift
from pytest_bakeoff.reports.effects_text import EFFECTS_NOTE, effect_rows, effect_sentences
from pytest_bakeoff.reports.layout import sections
from pytest_bakeoff.reports.summary import Summary

_MARKUP = re.compile(r"[\\`*_\[\]<>&|~$!#]|^[-+=]|(?<=\d)[.)](?= )")
# Forges find mentions, references and addresses after they have undone the escapes.
_LINKING = re.compile(r"[@#!](?=\w)|:(?=//)|www(?=\.)|GH(?=-\d)", re.IGNORECASE)
_WORD_JOINER = "\u2060"


def markdown_lines(summary: Summary, drift: Drift | None) -> list[str]:
    answer = summary.recommendation
    return sections(
        [f"### {escaped(text.headline(summary))}"],
        [f"**{escaped(drift.gate_problem)}**"] if drift and drift.gate_problem else [],
        [f"**{escaped(answer.sentence)}** {escaped(answer.reasons)}".rstrip()],
        _list(effect_sentences(summary)),
        _table(text.score_rows(summary), text.mark_note(summary)),
        *map(_table, text.funnel_tables(summary)),
        _table(effect_rows(summary.effects), EFFECTS_NOTE),
        *(_table(each.rows, each.note) for each in detail_tables(summary)),
        _table(text.comparison_rows(summary), text.comparison_note(summary)),
        _table(text.cutoff_rows(summary)),
        _list(notes.caveats(summary)),
        _drift(drift) if drift else [],
    )


def _drift(drift: Drift) -> list[str]:
    return sections(
        [f"### Drift from {escaped(drift.baseline or 'the baseline')}"],
        [f"**{escaped(drift.gate_problem or 'No regression.')}**"],
        _table(drift_text.drift_rows(drift)),
        *map(_agent_drift, drift.worst_first),
        _list(drift_text.drift_notes(drift)),
    )


def _agent_drift(agent: AgentDrift) -> list[str]:
    """List the changed tasks only if they caused a regression: a comment's size is limited."""
    title = f"{agent.name}: {drift_text.changed_tasks_title(agent)}"
    return sections(
        [f"#### {escaped(title)}"],
        [escaped(drift_text.regression_sentence(agent))] if agent.regressions else [],
        _table(drift_text.changed_task_rows(agent)) if agent.drop.regression else [],
        [escaped(" ".join(drift_text.agent_notes(agent)))],
    )


def _list(items: Sequence[str]) -> list[str]:
    return [f"- {escaped(item)}" for item in items]


def _table(rows: Sequence[Sequence[str]], note: str = "") -> list[str]:
    if len(rows) < 2:
        return []
    header, *body = (f"| {' | '.join(map(escaped, row))} |" for row in rows)
    lines = [header, "|:--|" + "--:|" * (len(rows[0]) - 1), *body]
    return sections(lines, [escaped(note)] if note else [])


def fenced(code: str, language: str = "text") -> list[str]:
    fence = "`" * max([2, *map(len, re.findall("`+", code))]) + "`"
    return [fence + language, *printable(code).splitlines(), fence] if code else []


def escaped(words: str) -> str:
    unlinked = _LINKING.sub(rf"\g<0>{_WORD_JOINER}", printable(" ".join(words.split())))
    return _MARKUP.sub(r"\\\g<0>", unlinked)
