"""Read the tasks of a run from its files, and hide their repositories from agents."""

from __future__ import annotations

import copy
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

from pytest_bakeoff.agents.agent import Agent
from pytest_bakeoff.errors import BakeoffError, InputError
from pytest_bakeoff.formats.reading import Place
from pytest_bakeoff.formats.settings import Settings, find_settings
from pytest_bakeoff.formats.tasks import Task, is_url, read_tasks
from pytest_bakeoff.formats.text import counted, listing
from pytest_bakeoff.preparation.harness import Harness
from pytest_bakeoff.registry import look_up
from pytest_bakeoff.services.servers import require_installed
from pytest_bakeoff.session.leak_warnings import LeakWarnings
from pytest_bakeoff.session.repository_names import name_repositories
from pytest_bakeoff.session.task_filter import AuditCounts, TaskFilter
from pytest_bakeoff.session.task_ids import TaskIds, distinct_tasks
from pytest_bakeoff.session.task_store import StoredTask, TaskStore


class TaskLoader:
    """Fills a store with a run's tasks. Settings are first looked for in ``invocation_dir``."""

    def __init__(self, harness: Harness, store: TaskStore, invocation_dir: Path | None) -> None:
        self.warnings: list[str] = []
        self.notes: list[str] = []
        # The hosts that the tasks' tests may reach, and which all trials therefore share.
        self.test_hosts: set[str] = set()
        # The ids that several repositories use, and that are therefore run as REPO/ID.
        self.ambiguous_ids: set[str] = set()
        self._harness = harness
        self._store = store
        self._invocation_dir = invocation_dir
        self._repo_names: dict[str, str] = {}
        self._repo_at: dict[Path, str] = {}
        self._harness_for = cache(self._new_harness)

    def load(self, paths: Sequence[Path], task_filter: TaskFilter) -> None:
        """Read the files. Raise InputError if one is faulty, or if no task is left."""
        self._harness.access_policy.seal(paths, "the tasks file")
        ids, left_out, kept = TaskIds(), Counter[str](), []
        locations: set[str] = set()
        for path in paths:
            for place, task in read_tasks(path, per_repository=True):
                ids.add(task)
                locations.add(task.repo)
                if exclusion_reason := task_filter.exclusion_reason(task):
                    left_out[exclusion_reason] += 1
                    self._protect_if_present(task)
                else:
                    with _blaming(place, task):
                        self._protect(task)
                    kept.append(self._store.add(place, task))
        self._repo_names = names = name_repositories(sorted(locations), self._harness)
        self.ambiguous_ids = ids.ambiguous(names)
        named = (replace(task, repo_name=names[task.location]) for task in kept)
        self._store.tasks = tasks = distinct_tasks(named, self.ambiguous_ids)
        left_out += Counter({"already in the run": len(kept) - len(tasks)})
        omitted = ", ".join(f"{counted(count, 'task')} {why}" for why, count in left_out.items())
        if not tasks:
            files = ", ".join(map(str, paths))
            raise InputError(f"{files}: no task is left to run ({omitted}). Mine or choose others.")
        self.notes = [*self._repository_notes(), *[f"Left out: {omitted}."] * bool(omitted)]

    def check(self, agents: Sequence[Agent]) -> None:
        """Raise InputError for a task that could not run, and collect the warnings."""
        leaks, audits = LeakWarnings(self._harness, agents), AuditCounts()
        misspelt: dict[str, str] = {}
        for stored in self._store.tasks:
            task, settings = self._store.load(stored), self.harness_of(stored).settings
            with _blaming(stored.place, task):
                self._check(task, settings)
                leaks.add(task)
            self.test_hosts.update(_setting(task, settings, "test_network"))
            misspelt |= _misspelt_fields(stored.place, task)
            audits.add(task)
        self.warnings = [*misspelt.values(), *leaks.warnings()]
        self.notes += audits.notes()

    def harness_of(self, task: StoredTask) -> Harness:
        """Return the run's harness, with the settings for the task's repository."""
        return self._harness_for(task.location, task.place.path.parent)

    def _new_harness(self, location: str, tasks_folder: Path) -> Harness:
        name = self._repo_names[location]
        folders = [self._invocation_dir, tasks_folder, self._harness.source(location).work_tree]
        # Settings at the top of one of the repositories are not meant for the others.
        others = {top for top, each in self._repo_at.items() if self._repo_names[each] != name}
        settings, file = find_settings(*(f for f in folders if f and f.resolve() not in others))
        harness = copy.copy(self._harness)
        harness.settings = settings if file else harness.settings
        return harness

    def _protect(self, task: Task) -> None:
        source = self._harness.source(task.repo)
        self._harness.access_policy.protect(task, source, self._harness.registry.languages)
        self._repo_at |= dict.fromkeys(source.work_trees, task.repo)

    def _protect_if_present(self, task: Task) -> None:
        """Hide the repository of a task that is left out: it may be a clone of another."""
        if not is_url(task.repo):
            with suppress(BakeoffError):
                self._protect(task)

    def _check(self, task: Task, settings: Settings) -> None:
        self._harness.source(task.repo).resolve(task.base_commit)
        if not (task.fail_to_pass or task.repro_command):
            raise InputError("its tests are not listed yet. Run `bakeoff validate` with -o on it.")
        registry = self._harness.registry
        if task.environment and task.environment.kind:
            look_up("environment", task.environment.kind, registry.environments)
        if task.environment and task.environment.runner:
            look_up("runner", task.environment.runner, registry.runners)
        require_installed(_setting(task, settings, "services"))

    def _repository_notes(self) -> Iterator[str]:
        sizes = Counter(task.repo_name for task in self._store.tasks)
        places = {task.repo_name: task.location for task in self._store.tasks}
        if len(sizes) > 1:
            each = [
                f"{name} ({counted(size, 'task')}{_whereabouts(name, places[name])})"
                for name, size in sorted(sizes.items())
            ]
            yield f"Repositories: {listing(each, 10)}."
        if renamed := [task.id for task in self._store.tasks if task.id != task.written_id]:
            yield f"An id that several repositories use has their name: {listing(renamed, 4)}."


def _whereabouts(name: str, location: str) -> str:
    """Return the folder of a local repository, if its name does not tell which it is."""
    return "" if is_url(location) or name == Path(location).name else f" in {location}"


@contextmanager
def _blaming(place: Place, task: Task) -> Iterator[None]:
    try:
        yield
    except BakeoffError as error:
        raise place.error(f"task {task.id!r}: {error}") from None


def _setting(task: Task, settings: Settings, name: str) -> Any:
    """Return a task's own value of a setting, or until it is validated, the user's."""
    fallback = Settings() if task.validation else settings
    return getattr(task.environment, name, None) or getattr(fallback, name)


def _misspelt_fields(place: Place, task: Task) -> dict[str, str]:
    """Return a warning for each unknown field whose name is close to a known one."""
    return {
        key: f"{place}: the field {key!r} is ignored. Did you mean {near!r}?"
        for key in task.unknown
        for near in get_close_matches(key.lower(), Task.__struct_fields__, n=1, cutoff=0.85)
    }
