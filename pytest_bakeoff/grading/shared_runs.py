"""Shares test results between xdist workers, so that the same tree is tested only once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec
from filelock import FileLock

from pytest_bakeoff.formats.records import digest
from pytest_bakeoff.languages.suite_run import SuiteRun
from pytest_bakeoff.preparation.prepared_task import PreparedTask


class SharedRuns:
    """The runs of one task's tests, kept in a folder that lasts as long as the benchmark run."""

    def __init__(self, prepared: PreparedTask, folder: Path) -> None:
        self._folder = folder
        self._task_key = digest(prepared.task.digest(), prepared.spec)

    def has(self, key: Sequence[object]) -> bool:
        """Whether a run is stored under ``key``."""
        return self._path(key).exists()

    def once(self, key: Sequence[object], start: Callable[[], SuiteRun]) -> SuiteRun:
        """Return the run that is stored under ``key``. The first caller makes it; others wait."""
        path = self._path(key)
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                draft = path.with_suffix(".draft")
                draft.write_bytes(msgspec.json.encode(start()))
                draft.replace(path)
            return msgspec.json.decode(path.read_bytes(), type=SuiteRun)

    def _path(self, key: Sequence[object]) -> Path:
        return self._folder / digest(self._task_key, key)
