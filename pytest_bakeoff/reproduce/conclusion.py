"""The verdict on an attempt to reproduce a report, and its evidence."""

from __future__ import annotations

from typing import Literal

import msgspec

from pytest_bakeoff.languages.failures import FailureKind

Reason = Literal[
    "no-test",
    "missing-runner",
    "missing-import",
    "syntax-error",
    "setup-error",
    "timeout",
    "flaky",
    "project-untouched",
    "does-not-fit",
    "agent-error",
]


class Evidence(msgspec.Struct, kw_only=True):
    """One new test, or one file that could not be loaded. ``statuses`` has one for each run."""

    test: str
    statuses: list[str]
    kind: FailureKind | None = None
    message: str | None = None
    # Why this is no reproduction, although it did not pass.
    reason: Reason | None = None
    explanation: str
    reproduces: bool = False


class Conclusion(msgspec.Struct, kw_only=True):
    verdict: Literal["reproduced", "not-reproduced", "inconclusive"]
    reason: Reason | None = None
    detail: str
    tests: list[Evidence] = []
    # Files that the agent changed, and that are no tests.
    not_kept: list[str] = []
    questions: list[str] = []
    patch: str = ""
    log: str = ""

    @property
    def reproducing(self) -> list[str]:
        return [each.test for each in self.tests if each.reproduces]


def inconclusive(reason: Reason, detail: str) -> Conclusion:
    return Conclusion(verdict="inconclusive", reason=reason, detail=detail)
