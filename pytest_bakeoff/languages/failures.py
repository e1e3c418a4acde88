"""What kind of failure a test met, in the same terms for every runner."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

from pytest_bakeoff.languages.suite_run import SuiteRun

Kind = Literal["assertion", "exception", "import", "syntax", "setup", "timeout"]

_TYPE = re.compile(r"(?:[\w<>]+\.)*([A-Z_]\w*)(?: \[\w+\])?(?::|$)")
_ASSERTION = re.compile(
    r"assert\b|(AssertionError|Failed)\b|(Error: )?(expect\(|assert[.(]|Snapshot |expected )"
)
_TIMEOUT = re.compile(
    r"(\w+: )?(Timeout (>|\(>|of \d+ms)|[Tt]est timed out|thrown: \"Exceeded timeout)"
)
_IMPORT = re.compile(
    r"\b(ModuleNotFound|Import)Error\b|Cannot find (module|package)|does not provide an export"
    r"|Failed to (load url|resolve import)|Named export .* not found"
)
_SYNTAX = re.compile(
    r"\b(Syntax|Indentation|Tab|Rollup)Error\b|encountered an unexpected token|Failed to parse"
    r"|Parse failure|Transform failed"
)


class TestFailure(NamedTuple):
    kind: Kind
    message: str
    # The name of the exception's class, where the message tells it.
    exception: str | None = None


def failure_of(test: str, run: SuiteRun) -> TestFailure:
    message = run.messages.get(test, "")
    if run.statuses.get(test) != "failed" or test in run.interrupted:
        return failure_to_run(message or run.explain(test), run)
    if _ASSERTION.match(message) and not _TIMEOUT.match(message):
        return TestFailure("assertion", message)
    named = _TYPE.match(message)
    kind: Kind = "exception"
    if _TIMEOUT.match(message):
        kind = "timeout"
    elif _IMPORT.search(message):
        kind = "import"
    return TestFailure(kind, message, named[1] if named else None)


def failure_to_run(message: str, run: SuiteRun) -> TestFailure:
    """For a file that could not be loaded, or a test that never came to a result of its own."""
    if run.timed_out:
        return TestFailure("timeout", message)
    if _IMPORT.search(message):
        return TestFailure("import", message)
    return TestFailure("syntax" if _SYNTAX.search(message) else "setup", message)
