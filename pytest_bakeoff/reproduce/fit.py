"""Whether a failure is the one that a report describes. In doubt, it is not."""

from __future__ import annotations

import re
from typing import NamedTuple

from pytest_bakeoff.formats.text import listing
from pytest_bakeoff.languages.failures import TestFailure

_EXCEPTION = re.compile(r"\b(?:[A-Z]\w*(?:Error|Exception)|StopIteration|SystemExit)\b")
_EXPECTING = re.compile(r"(?i)(?:raises|throw|rejects|except|catch|instance)[^\n]*")
_MISSING_NAME = re.compile(
    r"(?:has no attribute|keyword argument|NameError: name) '(\w+)'|AttributeError: (\w+)$"
    r"|([\w$]+)\)? is not (?:a function|a constructor|defined)"
)
# A shorter message is in any report by chance.
_QUOTABLE = 12


class Fit(NamedTuple):
    fits: bool
    why: str


def made_up_name(failure: TestFailure, report: str, code: str) -> str | None:
    """A name that the test's code uses, and that neither the project nor the report knows."""
    found = _MISSING_NAME.search(failure.message)
    if not found or failure.kind != "exception":
        return None
    name = found[found.lastindex or 0]
    return name if _mentions(code, name) and not _mentions(report, name) else None


def fit(failure: TestFailure, report: str, code: str, *, in_project: bool) -> Fit:
    """``code`` is the test's. ``in_project`` tells whether the project raised the failure."""
    named = sorted(set(_EXCEPTION.findall(report)) - {"AssertionError"})
    expecting = " ".join(_EXPECTING.findall(code))
    expected = [name for name in named if _mentions(expecting, name)]
    if failure.kind == "assertion":
        if shown := [name for name in named if name in expected or name in failure.message]:
            return Fit(True, f"the assertion is about {shown[0]}, which the report names")
        if named:
            return Fit(False, f"the report names {listing(named)}, but an assertion fails")
        return Fit(True, "an assertion fails, and the report names no exception")

    seen = failure.exception or "an exception"
    words = failure.message.partition(": ")[2]
    if len(words) >= _QUOTABLE and words in " ".join(report.split()):
        return Fit(True, "the report quotes its message")
    if seen in named:
        return _fit_of_named(seen, words, report)
    if named != expected:
        return Fit(False, f"the report names {listing(named)}, but {seen} is raised")
    if in_project:
        return Fit(True, f"the project raises {seen}, and the report names no other failure")
    missing = _MISSING_NAME.search(failure.message)
    if missing and failure.exception not in ("NameError", "ReferenceError"):
        name = missing[missing.lastindex or 0]
        if _mentions(report, name):
            return Fit(True, f"the project lacks {name}, which the report names")
    return Fit(False, f"the test itself raises {seen}, which the report does not name")


def _fit_of_named(exception: str, words: str, report: str) -> Fit:
    """Values differ from one example to the next, so messages are compared without them."""
    quoted = re.findall(rf"(?m)^\W*(?:\w+\.)*{exception}: (.+)", report)
    seen = _wording(words)
    if quoted and not any(not said or said & seen for said in map(_wording, quoted)):
        return Fit(False, f"the report's {exception} has another message: {quoted[-1].strip()}")
    return Fit(True, f"the report names {exception}")


def _wording(message: str) -> set[str]:
    return set(re.findall(r"[a-z]{4,}", re.sub(r"'[^']*'|\"[^\"]*\"", "", message.lower())))


def _mentions(text: str, name: str) -> bool:
    return bool(re.search(rf"(?<![\w$]){re.escape(name)}(?![\w$])", text))
