"""Decides whether a failure is the one that a report describes. In doubt, it is not."""

from __future__ import annotations

import re
from typing import NamedTuple

from pytest_bakeoff.formats.text import listing
from pytest_bakeoff.languages.failures import ClassifiedFailure, FailurePatterns

# A shorter message is in any report by chance.
_MIN_QUOTE_LENGTH = 12


class FailureMatch(NamedTuple):
    matches: bool
    why: str


def made_up_name(
    failure: ClassifiedFailure, report: str, code: str, patterns: FailurePatterns
) -> str | None:
    """Return a name that the test uses, and that neither the project nor the report has."""
    name = patterns.name_missing_in(failure.message)
    if not name or failure.kind != "exception":
        return None
    return name if _mentions(code, name) and not _mentions(report, name) else None


def match_failure(
    failure: ClassifiedFailure,
    report: str,
    code: str,
    patterns: FailurePatterns,
    *,
    in_project: bool,
) -> FailureMatch:
    """Return whether the failure is the reported one, and why.

    ``code`` is the test's. ``in_project`` tells whether the project raised the failure.
    """
    named = sorted(set(re.findall(patterns.exception_name, report)) - {"AssertionError"})
    expecting = " ".join(re.findall(patterns.expectation, code))
    expected = [name for name in named if _mentions(expecting, name)]
    if failure.kind == "assertion":
        if shown := [name for name in named if name in expected or name in failure.message]:
            return FailureMatch(True, f"the assertion is about {shown[0]}, which the report names")
        if named:
            return FailureMatch(False, f"the report names {listing(named)}, but an assertion fails")
        return FailureMatch(True, "an assertion fails, and the report names no exception")

    seen = failure.exception or "an exception"
    words = failure.message.partition(": ")[2]
    if len(words) >= _MIN_QUOTE_LENGTH and words in " ".join(report.split()):
        return FailureMatch(True, "the report quotes its message")
    if seen in named:
        return _match_message(seen, words, report)
    if named != expected:
        return FailureMatch(False, f"the report names {listing(named)}, but {seen} is raised")
    if in_project:
        return FailureMatch(
            True, f"the project raises {seen}, and the report names no other failure"
        )
    missing = patterns.name_missing_in(failure.message)
    if missing and failure.exception != patterns.undefined_variable and _mentions(report, missing):
        return FailureMatch(True, f"the project lacks {missing}, which the report names")
    return FailureMatch(False, f"the test itself raises {seen}, which the report does not name")


def _match_message(exception: str, words: str, report: str) -> FailureMatch:
    """Compare the message with the report's, without the values, which vary by example."""
    quoted = re.findall(rf"(?m)^\W*(?:\w+\.)*{exception}: (.+)", report)
    seen = _words_outside_quotes(words)
    if quoted and not any(not said or said & seen for said in map(_words_outside_quotes, quoted)):
        return FailureMatch(
            False, f"the report's {exception} has another message: {quoted[-1].strip()}"
        )
    return FailureMatch(True, f"the report names {exception}")


def _words_outside_quotes(message: str) -> set[str]:
    return set(re.findall(r"[a-z]{4,}", re.sub(r"'[^']*'|\"[^\"]*\"", "", message.lower())))


def _mentions(text: str, name: str) -> bool:
    return bool(re.search(rf"(?<![\w$]){re.escape(name)}(?![\w$])", text))
