"""Why a candidate is not a task."""

from __future__ import annotations

from dataclasses import dataclass

REASONS = {
    "bad-patch": "a patch does not apply",
    "environment": "no environment runs its tests",
    "base-broken": "the base's own tests do not run",
    "no-flip": "its tests pass without the fix",
    "gold-fails": "its tests fail with the fix too",
    "gold-regresses": "the fix breaks another test",
    "flaky": "its failing tests are flaky",
    "noop-resolves": "an empty change resolves it",
}


@dataclass(frozen=True)
class Rejection:
    # A key of REASONS.
    reason: str
    detail: str


class Rejected(Exception):
    """Ends a validation from wherever the fault is found."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(detail)
        self.rejection = Rejection(reason, detail)
