"""Shares test results between xdist workers, so that the same tree is tested only once."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import msgspec
from filelock import FileLock

from pytest_bakeoff.languages.suite_run import SuiteRun


def run_once(path: Path, run: Callable[[], SuiteRun]) -> SuiteRun:
    """Return the run that is stored at ``path``. The first caller makes it, and others wait."""
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            draft = path.with_suffix(".draft")
            draft.write_bytes(msgspec.json.encode(run()))
            draft.replace(path)
        return msgspec.json.decode(path.read_bytes(), type=SuiteRun)
