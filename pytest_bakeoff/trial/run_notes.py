"""Runs of tests that the workers of one run share, so that each is made once."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import msgspec
from filelock import FileLock

from pytest_bakeoff.runners.base import SuiteRun


def run_once(note: Path, run: Callable[[], SuiteRun]) -> SuiteRun:
    with FileLock(note.with_suffix(".lock")):
        if not note.exists():
            draft = note.with_suffix(".draft")
            draft.write_bytes(msgspec.json.encode(run()))
            draft.replace(note)
        return msgspec.json.decode(note.read_bytes(), type=SuiteRun)
