"""Decides which paths an agent or a test may read, so that none can read the answers."""

from __future__ import annotations

import posixpath
import threading
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from pytest_bakeoff.formats.tasks import Task
from pytest_bakeoff.languages.language import Languages
from pytest_bakeoff.languages.layout import Layout
from pytest_bakeoff.sandbox.base import Access
from pytest_bakeoff.workspace.cache import cache_root
from pytest_bakeoff.workspace.patches import patch_paths
from pytest_bakeoff.workspace.scratch import scratch_root
from pytest_bakeoff.workspace.source import SourceRepository


class AccessPolicy:
    """Knows the places that hold the answers. Safe to share between threads."""

    def __init__(self) -> None:
        # Nothing inside these is ever opened on request.
        self._sealed: dict[Path, str] = dict.fromkeys(
            [cache_root(), scratch_root()], "the harness's cache"
        )
        # These are hidden, but a path inside one can be opened.
        self._work_trees: set[Path] = set()
        # Files that a fix or its tests touch, and the folders that hold such code.
        self._answers: set[Path] = set()
        self._lock = threading.Lock()

    def seal(self, paths: Iterable[Path], what: str) -> None:
        """Hide these paths from every job. ``what`` names them in messages."""
        with self._lock:
            self._sealed |= {path.resolve(): what for path in paths}

    def protect(self, task: Task, source: SourceRepository, languages: Languages) -> None:
        """Hide a task's repository, and never grant the files of its fix or its tests."""
        self.seal(source.history_locations, "the repository's history")
        paths = [*patch_paths(task.solution_patch), *patch_paths(task.test_patch)]
        layout = Layout(languages, paths)
        code = [path for path in paths if layout.is_source(path) or layout.is_test(path)]
        answers = {*paths, *map(posixpath.dirname, code)} - {""}
        with self._lock:
            self._work_trees.update(source.work_trees)
            self._answers.update(top / path for top in source.work_trees for path in answers)

    def reveals(self, wanted: Path) -> str | None:
        """Say what reading this path would reveal, or return None if it may be read."""
        path = wanted.resolve()
        with self._lock:
            for place in (path, *path.parents):
                if place in self._sealed:
                    return self._sealed[place]
            if any(path.is_relative_to(top) for top in self._work_trees) and (
                path in self._work_trees
                or not self._answers.isdisjoint((path, *path.parents))
                or (path.is_dir() and any(answer.is_relative_to(path) for answer in self._answers))
            ):
                return "the project's source or tests"
        return None

    def grant(self, access: Access, wanted: Sequence[Path]) -> Access:
        """Add those of the paths that may be read to ``access``, and hide the answers."""
        granted = [path for path in dict.fromkeys(wanted) if self.reveals(path) is None]
        home = Path.home().resolve()
        with self._lock:
            hidden = [*self._sealed, *self._work_trees]
        hidden += [home] if home != home.parent and home not in granted else []
        # An environment hides its interpreter's own packages, but an agent may be one of them.
        hidden += [path for path in access.hidden if not any(map(path.is_relative_to, granted))]
        return replace(access, readable=[*access.readable, *granted], hidden=hidden)
