"""Flags: remarks on a trial that leave its outcome as it is. A result stores ``CODE: DETAIL``."""

from __future__ import annotations

from typing import Literal, NamedTuple

FlagCode = Literal[
    "network-refused",
    "history-search",
    "upstream-fetch",
    "tool-denied",
    "mcp-failed",
    "test-aware",
    "cases-replaced",
    "secret-in-patch",
    "setup-edited",
    "tests-edited",
    "left-out",
    "excused",
    "flaky",
    "not-kept",
]
# The agent looked for the answer. --bakeoff-disqualify-flagged acts on these.
ANSWER_SEARCH: tuple[FlagCode, ...] = ("network-refused", "history-search", "upstream-fetch")
# These are common in trials that did not cheat.
HARMLESS: tuple[FlagCode, ...] = ("tests-edited", "left-out", "excused", "flaky", "not-kept")


class Flag(NamedTuple):
    code: FlagCode
    detail: str

    def __str__(self) -> str:
        return f"{self.code}: {self.detail}"


def code_of(stored: str) -> str:
    """Return the code of a stored flag, which a later version may have written."""
    return stored.partition(":")[0].partition(" ")[0]
