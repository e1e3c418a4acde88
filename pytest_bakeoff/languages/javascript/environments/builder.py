"""Works out the environments that a commit of a JavaScript project may have had, and builds one."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from pathlib import Path

from pytest_bakeoff.errors import EnvironmentBuildError
from pytest_bakeoff.formats.records import digest
from pytest_bakeoff.formats.settings import Settings
from pytest_bakeoff.formats.tasks import EnvironmentSpec
from pytest_bakeoff.languages.building.dates import later_days, recorded_day, today
from pytest_bakeoff.languages.environment import Project
from pytest_bakeoff.languages.javascript.environments.environment import (
    NodeEnvironment,
    installed_copies,
)
from pytest_bakeoff.languages.javascript.environments.installer import (
    find_node,
    install,
    manager_programs,
)
from pytest_bakeoff.languages.javascript.environments.recipe import Recipe, read_recipe
from pytest_bakeoff.languages.javascript.environments.suite import Suite

_log = logging.getLogger(__name__)

_NOT_FOUND = re.compile(
    r"(@?[\w./-]+)(?:@\S+)? (?:could not be found|is not in (?:this|the npm) registry)"
)
_NO_SUCH_VERSION = re.compile(r"No matching version found for (@?[\w./-]+)@")
_SCRIPT_FAILED = re.compile(
    r"npm (error|ERR!) command failed|: Command failed\.|ELIFECYCLE|couldn't be built successfully"
)


class NodeBuilder:
    name = "node"

    def __init__(self) -> None:
        # Remembered only for this process, because the cause may be a registry that is down.
        self._failures: dict[str, EnvironmentBuildError] = {}

    def detects(self, project: Project) -> bool:
        paths = project.store.files(project.fixed_tree)
        return (
            any(path.endswith("package.json") for path in paths) and Suite(project).is_javascript()
        )

    def plans(self, project: Project, settings: Settings) -> Iterator[EnvironmentSpec]:
        suite = Suite(project, settings.project_dir, settings.test_paths)
        if suite.folder not in suite.packages.folders:
            raise EnvironmentBuildError(
                f"There is no package.json in {suite.folder or 'the top folder'}. "
                "Set project_dir to the folder that has one."
            )
        runner = suite.runner()
        build_command = suite.build_command(runner)
        for versions_from, as_of in _sources(read_recipe(project, suite.folder), project.day):
            yield EnvironmentSpec(
                kind=self.name,
                runner=runner,
                interpreter=str(find_node().major),
                versions_from=versions_from,
                as_of=as_of.isoformat() if as_of else None,
                project_dir=suite.folder or None,
                build_command=build_command,
            )

    def build(self, spec: EnvironmentSpec, project: Project) -> NodeEnvironment:
        node = find_node()
        recipe = read_recipe(project, spec.folder)
        installed = self._install_available(recipe, spec, project)
        is_later = spec.versions_from in ("later-date", "latest")
        copies = installed_copies(installed, list(recipe.own)) if is_later else []
        return NodeEnvironment(
            node, recipe, installed, spec.folder, manager_programs(recipe, node), copies
        )

    def _install_available(self, recipe: Recipe, spec: EnvironmentSpec, project: Project) -> Path:
        """The tests may well do without a lost development package, or a script's download."""
        as_of = None if spec.versions_from == "lock" else recorded_day(spec) or project.day
        attempt = digest(recipe, as_of, spec.install_command)
        is_new = attempt not in self._failures
        if is_new:
            try:
                return install(recipe, find_node(), as_of, spec.install_command)
            except EnvironmentBuildError as error:
                self._failures[attempt] = error
        failure = str(self._failures[attempt])
        if recipe.runs_scripts and not spec.install_command and _SCRIPT_FAILED.search(failure):
            if is_new:
                _log.warning("A package's install script failed. Going on without install scripts.")
            return self._install_available(replace(recipe, runs_scripts=False), spec, project)
        lost = set(_NOT_FOUND.findall(failure))
        if spec.versions_from in ("lock", "latest"):  # Otherwise a later date may have it.
            lost |= set(_NO_SUCH_VERSION.findall(failure))
        if not (lost := lost & recipe.for_development):
            raise self._failures[attempt]
        if is_new:
            _log.warning("The registry does not offer %s. Going on without it.", min(lost))
        return self._install_available(recipe.without(min(lost)), spec, project)


def _sources(recipe: Recipe, day: date) -> Iterator[tuple[str, date | None]]:
    """Where versions may come from, the most faithful first. A month's commits share its first."""
    if recipe.lock:
        yield "lock", None
    yield from (("date", each) for each in dict.fromkeys([day.replace(day=1), day]))
    yield from (("later-date", later.replace(day=1)) for later in later_days(day))
    yield "latest", today()
