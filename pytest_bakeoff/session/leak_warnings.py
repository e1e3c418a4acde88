"""Warn, before a run starts, of ways in which an agent could read the solution."""

from __future__ import annotations

from collections.abc import Sequence

from pytest_bakeoff.agents.agent import Agent
from pytest_bakeoff.formats.tasks import EnvironmentSpec, Task
from pytest_bakeoff.languages.packaging import Packaging
from pytest_bakeoff.preparation.harness import Harness
from pytest_bakeoff.trial.exposure import refuse_exposure, server_warnings
from pytest_bakeoff.workspace.patches import patch_paths


class _InstalledPackages:
    """One language's package folders, on the host and in each agent's installation."""

    def __init__(self, packaging: Packaging, agents: Sequence[Agent]) -> None:
        self.packaging = packaging
        self.host_folders = packaging.host_folders()
        self.agent_folders = {
            agent.name: packaging.folders_under(agent.wanted_paths) for agent in agents
        }
        self.editable = list(packaging.editable_installs(self.host_folders))


class LeakWarnings:
    """Collects one warning for each possible leak among the tasks added to it."""

    def __init__(self, harness: Harness, agents: Sequence[Agent]) -> None:
        self._harness = harness
        self._agents = agents
        self._installed = [
            _InstalledPackages(language.packaging, agents)
            for language in harness.registry.languages
        ]
        self._warnings: dict[object, str] = {}

    def add(self, task: Task) -> None:
        """Look for installed copies of a task's project, and for links to its real checkout."""
        paths = patch_paths(task.solution_patch)
        for installed in self._installed:
            self._check_copies(task, paths, installed)
        self._check_editable_installs(task)

    def _check_copies(
        self, task: Task, paths: Sequence[str], installed: _InstalledPackages
    ) -> None:
        packaging, spec = installed.packaging, task.environment or EnvironmentSpec()
        on_host = spec.kind is None or packaging.uses_host_folders(spec)
        visibility = (
            "Agents can read it"
            if on_host or not self._harness.sandbox.confines
            else "The sandbox hides it"
        )
        for _, copy in packaging.installed_copies(paths, installed.host_folders):
            self._warn(
                (task.repo, "harness"),
                f"the harness's own environment holds a copy of the project ({copy}), which may "
                f"have the fixes. {visibility}; tests import the checkout.",
            )
        for name, folders in installed.agent_folders.items():
            for _, copy in packaging.installed_copies(paths, folders):
                self._warn(
                    (task.repo, "agent", copy),
                    f"the installation of agent {name!r} holds a copy of the project ({copy}), "
                    "which may have the fixes, and which that agent can read.",
                )

    def _check_editable_installs(self, task: Task) -> None:
        work_trees = self._harness.source(task.repo).work_trees
        for metadata, target in (
            each for installed in self._installed for each in installed.editable
        ):
            if target in work_trees:
                hidden = "hidden by" if self._harness.sandbox.confines else "open without"
                self._warn(
                    metadata,
                    f"an editable install ({metadata.name}) points at the real checkout {target}. "
                    f"Tests do not use it, and it is {hidden} a sandbox.",
                )

    def warnings(self) -> list[str]:
        """Return the warnings. Raise InputError if an agent's ``read`` exposes a hidden path."""
        for agent in self._agents:
            refuse_exposure(agent, self._harness.access_policy)
            for warning in server_warnings(agent):
                self._warn(warning, warning)
            for path in agent.wanted_paths if self._harness.sandbox.confines else ():
                if shown := self._harness.access_policy.reveals(path):
                    if path in agent.read_paths:
                        raise agent.place.error(
                            f"agent {agent.name!r} may not read {path}: it would show {shown}. "
                            "Name a narrower path in 'read'."
                        )
                    self._warn(path, f"agent {agent.name!r} will not see {path}: it is {shown}.")
        return list(self._warnings.values())

    def _warn(self, key: object, text: str) -> None:
        self._warnings.setdefault(key, text)
