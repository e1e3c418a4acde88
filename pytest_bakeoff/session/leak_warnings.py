"""Routes to the answer that a run leaves open, found before any money is spent."""

from __future__ import annotations

import site
from collections.abc import Sequence
from pathlib import Path

from pytest_bakeoff.agents.agent import Agent
from pytest_bakeoff.formats.tasks import Task
from pytest_bakeoff.languages.python.installed_copies import (
    editable_installs,
    installed_copies,
    package_folders,
)
from pytest_bakeoff.preparation.harness import Harness


class LeakWarnings:
    """Shown each task in turn, it gathers one warning for each route."""

    def __init__(self, harness: Harness, agents: Sequence[Agent]) -> None:
        self._harness = harness
        self._agents = agents
        self._ours = package_folders(map(Path, site.getsitepackages()))
        self._theirs = {agent.name: package_folders(agent.wanted_paths) for agent in agents}
        self._editable = list(editable_installs(self._ours))
        self._warnings: dict[object, str] = {}

    def consider(self, task: Task) -> None:
        on_host = task.environment is None or task.environment.kind in (None, "host")
        reach = (
            "Agents can read it"
            if on_host or not self._harness.sandbox.confines
            else "The sandbox hides it"
        )
        for _, copy in installed_copies(task, self._ours):
            self._warn(
                (task.repo, "harness"),
                f"the harness's own environment holds a copy of the project ({copy}), which may "
                f"have the fixes. {reach}; tests import the checkout.",
            )
        for name, packages in self._theirs.items():
            for _, copy in installed_copies(task, packages):
                self._warn(
                    (task.repo, "agent", name),
                    f"the installation of agent {name!r} holds a copy of the project ({copy}), "
                    "which may have the fixes, and which that agent can read.",
                )
        tops = self._harness.source(task.repo).work_trees
        for metadata, target in self._editable:
            if target in tops:
                hidden = "hidden by" if self._harness.sandbox.confines else "open without"
                self._warn(
                    metadata,
                    f"an editable install ({metadata.name}) points at the real checkout {target}. "
                    f"Tests do not use it, and it is {hidden} a sandbox.",
                )

    def warnings(self) -> list[str]:
        """Raises InputError if an agent's ``read`` asks for what must stay hidden."""
        for agent in self._agents:
            for path in agent.wanted_paths if self._harness.sandbox.confines else ():
                if shown := self._harness.access_policy.reveals(path):
                    if path in agent.read_paths:
                        raise agent.place.error(
                            f"agent {agent.name!r} may not read {path}: it would show {shown}. "
                            "Name a narrower path in 'read'."
                        )
                    self._warn(path, f"agent {agent.name!r} will not see {path}: it is {shown}.")
        return list(self._warnings.values())

    def _warn(self, route: object, text: str) -> None:
        self._warnings.setdefault(route, text)
