"""Caches whole runs of a suite, since one commit's base is often the next one's fixed tree."""

from __future__ import annotations

import threading

import msgspec

from pytest_bakeoff.formats.records import digest
from pytest_bakeoff.formats.tasks import EnvironmentSpec
from pytest_bakeoff.languages.suite_run import SuiteRun

_KEPT = 64


class RecentRuns:
    def __init__(self) -> None:
        self._runs: dict[str, SuiteRun] = {}
        self._lock = threading.Lock()

    def get(self, tree: str, spec: EnvironmentSpec) -> SuiteRun | None:
        return self._runs.get(_key(tree, spec))

    def add(self, tree: str, spec: EnvironmentSpec, run: SuiteRun) -> None:
        if run.completed:
            with self._lock:
                self._runs[_key(tree, spec)] = msgspec.structs.replace(run, log="")
                if len(self._runs) > _KEPT:
                    del self._runs[next(iter(self._runs))]


def _key(tree: str, spec: EnvironmentSpec) -> str:
    # Once versions are pinned, the date that they were chosen for changes nothing.
    return digest(tree, msgspec.structs.replace(spec, as_of=None) if spec.dependencies else spec)
