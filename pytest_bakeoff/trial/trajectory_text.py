"""Writes a trajectory as JSON of a bounded size, without secrets."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import msgspec

from pytest_bakeoff.formats.trajectory import Trajectory
from pytest_bakeoff.trial.redaction import Redactor

LARGEST_TRAJECTORY = 2**20
# Each is tried in turn, until the whole is small enough.
_TEXT_LIMITS = (20_000, 4_000, 1_000, 250)
_DEEPEST = 20


def stored_text(trajectory: Trajectory, redactor: Redactor) -> str:
    """Return a trajectory as JSON. Long texts lose their middle, and then the steps do."""

    def redacted(text: str) -> str:
        # JSON can spell half a character, which UTF-8 cannot.
        return redactor.text(text).encode(errors="replace").decode()

    # Before anything is shortened, which could cut a secret in two.
    document = _with_texts(msgspec.to_builtins(trajectory), redacted)
    steps = document["steps"]
    for limit in _TEXT_LIMITS:
        kept = _with_texts(steps, partial(_shortened, limit=limit))
        if len(encoded := _encoded(document, kept)) <= LARGEST_TRAJECTORY:
            return encoded.decode()
    notes = document.get("notes", "")
    while len(encoded) > LARGEST_TRAJECTORY and kept:
        end = len(kept) // 3
        kept = kept[: end or len(kept) - 1] + kept[len(kept) - end :]
        left_out = f"{len(steps) - len(kept):,} steps after step {end or len(kept):,} are left out."
        encoded = _encoded({**document, "notes": f"{notes} {left_out}".strip()}, kept)
    return encoded.decode()


def _encoded(document: dict[str, Any], steps: list[dict[str, Any]]) -> bytes:
    numbered = [{**step, "step_id": number} for number, step in enumerate(steps, 1)]
    return msgspec.json.encode({**document, "steps": numbered})


def _shortened(text: str, limit: int) -> str:
    if len(text) <= limit + 40:
        return text
    half = limit // 2
    return f"{text[:half]}\n[{len(text) - 2 * half:,} characters left out]\n{text[-half:]}"


def _with_texts(value: Any, change: Callable[[str], str], depth: int = 0) -> Any:
    """Return a JSON value with every text in it changed, including the keys."""
    if isinstance(value, str):
        return change(value)
    if not isinstance(value, dict | list):
        return value
    if depth == _DEEPEST:
        return "[nested too deeply]"
    if isinstance(value, list):
        return [_with_texts(each, change, depth + 1) for each in value]
    return {change(key): _with_texts(each, change, depth + 1) for key, each in value.items()}
