"""A task with its environment built, in which agents and tests can be run."""

from __future__ import annotations

import os
import posixpath
import shlex
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import msgspec

from pytest_bakeoff.environments.base import Activation, Environment, EnvironmentBuilder, Project
from pytest_bakeoff.environments.toolchains import toolchain_paths, toolchain_variables
from pytest_bakeoff.errors import EnvironmentBuildError
from pytest_bakeoff.formats.dates import parse_date
from pytest_bakeoff.formats.settings import Settings
from pytest_bakeoff.formats.tasks import EnvironmentSpec, Task
from pytest_bakeoff.registry import look_up
from pytest_bakeoff.runners.base import Runner
from pytest_bakeoff.sandbox.base import Access, Job
from pytest_bakeoff.sandbox.installations import installation_of, programs_named_in
from pytest_bakeoff.trial.allowances import Allowances, allowances_of
from pytest_bakeoff.trial.harness import Harness
from pytest_bakeoff.trial.secrecy import Secrecy
from pytest_bakeoff.trial.trees import TaskTrees
from pytest_bakeoff.workspace.layout import Layout

_INHERITED = ("LD_LIBRARY_PATH", "LOGNAME", "USER")
# Settings that a task records, so that a run needs none.
_RECORDED = (
    "project_dir",
    "install_command",
    "build_command",
    "test_command",
    "test_paths",
    "test_env",
    "test_network",
    "test_read",
)


@dataclass(frozen=True)
class Room:
    """The folders in which one agent, or one run of tests, works."""

    folder: Path
    activation: Activation
    secrecy: Secrecy
    # Installations of the programs that the project's tests use.
    tools: Sequence[Path]

    @property
    def checkout(self) -> Path:
        return self.folder / "repo"

    @property
    def home(self) -> Path:
        return self.folder / "home"

    @property
    def exchange(self) -> Path:
        """For files that pass between the harness and the process."""
        return self.folder / "io"

    def job(
        self,
        argv: Sequence[str],
        variables: Mapping[str, str],
        timeout: float,
        wanted: Sequence[Path] = (),
    ) -> Job:
        """A job with a clean environment, which reaches this room and maybe ``wanted``."""
        search_path = [*map(str, self.activation.path), *os.get_exec_path()]
        temporary = self.folder / "tmp"
        clean = {
            **{name: os.environ[name] for name in _INHERITED if name in os.environ},
            "PATH": os.pathsep.join(filter(os.path.isabs, search_path)),
            "HOME": str(self.home),
            "TMPDIR": str(temporary),
            "LANG": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
            "TZ": "UTC",
        }
        access = Access(
            readable=self.activation.readable,
            hidden=self.activation.hidden,
            writable=[self.checkout, self.home, self.exchange, temporary, self.folder / "env"],
        )
        access = self.secrecy.widen(access, [*self.tools, *wanted])
        variables = {**clean, **self.activation.variables, **variables}
        return Job(argv, self.checkout, variables, timeout, access=access)


@dataclass(frozen=True)
class PreparedTask:
    task: Task
    harness: Harness
    trees: TaskTrees
    spec: EnvironmentSpec
    environment: Environment
    allowances: Allowances

    def in_project_dir(self, command: str) -> str:
        """A shell command for the top of the checkout."""
        folder = shlex.quote(f"./{self.spec.folder}")
        return f"cd {folder} || exit; {command}" if self.spec.folder else command

    @property
    def runner(self) -> Runner:
        return look_up("runner", self.spec.runner or "pytest", self.harness.registry.runners)

    @cached_property
    def layout(self) -> Layout:
        store = self.trees.store
        paths = {*store.files(self.trees.base), *store.files(self.trees.fixed)}
        return Layout(paths, self.spec.test_paths)

    def is_own_test(self, path: str) -> bool:
        """One of the task's test files, which is put back. An agent's new file never is."""
        return self.layout.is_test(path) and path in self.trees.store.files(self.trees.tested)

    @property
    def uses_runner(self) -> bool:
        """Whether grading starts the runner, if only through a command that names it."""
        task = self.task
        commands = f"{task.repro_command} {task.regression_command}"
        return bool(task.fail_to_pass) or not task.repro_command or self.runner.name in commands

    def furnish(self, folder: Path) -> Room:
        """Make a room of a folder that already holds the checkout, as ``repo``."""
        for name in ("home", "io", "tmp"):
            (folder / name).mkdir()
        activation = self.environment.activate(folder / "repo", folder / "env")
        if activation.home:
            shutil.copytree(activation.home, folder / "home", symlinks=True, dirs_exist_ok=True)
        task, variables = self.task, dict(activation.variables)
        commands = [task.repro_command, task.regression_command, self.spec.build_command]
        named = programs_named_in(" ".join(filter(None, ["git", *commands])))
        tools = [path for program in named for path in installation_of(program)]
        if any(commands) or activation.rebuild:
            tools += toolchain_paths()
            variables = toolchain_variables(folder / "home") | variables
        activation = replace(activation, variables=variables | self.allowances.variables)
        return Room(folder, activation, self.harness.secrecy, [*tools, *self.allowances.paths])

    def with_task(self, task: Task) -> PreparedTask:
        return replace(self, task=task)


def prepare(task: Task, harness: Harness) -> PreparedTask:
    return next(preparations(task, harness))


def preparations(task: Task, harness: Harness) -> Iterator[PreparedTask]:
    """The task in each environment that can be built for it, the most faithful first.

    Raises EnvironmentBuildError if there is none.
    """
    source = harness.source(task.repo)
    harness.secrecy.protect(task, source)
    trees = TaskTrees(task, source)
    written = task.environment or EnvironmentSpec()
    pinned = bool(written.kind and (written.versions_from or written.dependencies))
    project = Project(
        store=trees.store,
        base_tree=trees.base,
        fixed_tree=trees.fixed,
        date=max(
            [source.commit_date(trees.base_commit)]
            + ([parse_date(task.fixed_date)] if task.fixed_date else [])
        ),
        version_tag=written.version_tag
        or (None if pinned else source.nearest_tag(trees.base_commit)),
    )
    # Settings fill the gaps in a task until it has been validated, and never afterwards.
    settled = pinned or bool(written.kind and task.validation)
    settings = _overridden(Settings() if settled else harness.settings, written)
    settings.project_dir = _checked_folder(settings.project_dir, trees)
    recorded = {name: value for name in _RECORDED if (value := getattr(settings, name))}
    allowances = allowances_of(EnvironmentSpec(**recorded), harness.secrecy)
    builder = _choose_builder(project, settings, harness)
    first_error, built = None, False
    for plan in [written] if pinned else builder.plans(project, settings):
        spec = msgspec.structs.replace(
            plan, runner=written.runner or plan.runner, unknown=written.unknown, **recorded
        )
        try:
            environment = builder.build(spec, project)
        except EnvironmentBuildError as error:
            first_error = first_error or error
        else:
            built = True
            yield PreparedTask(task, harness, trees, spec, environment, allowances)
    if not built:
        raise first_error or EnvironmentBuildError(f"{builder.name} has no plan for this project.")


def _overridden(settings: Settings, written: EnvironmentSpec) -> Settings:
    """What a task says about its environment goes before the settings."""
    return msgspec.structs.replace(
        settings,
        environment=written.kind or settings.environment,
        interpreter=written.interpreter or settings.interpreter,
        **{name: getattr(written, name) or getattr(settings, name) for name in _RECORDED},
    )


def _checked_folder(written: str | None, trees: TaskTrees) -> str | None:
    folder = posixpath.normpath(written) if written else None
    paths = trees.store.files(trees.base)
    if folder in (None, ".") or any(path.startswith(f"{folder}/") for path in paths):
        return folder
    raise EnvironmentBuildError(
        f"project_dir: {written!r} is no folder of {trees.base_commit[:12]}. "
        "Write it from the top of the repository."
    )


def _choose_builder(project: Project, settings: Settings, harness: Harness) -> EnvironmentBuilder:
    builders = harness.registry.environments
    if settings.environment:
        return look_up("environment", settings.environment, builders)
    # The latest to register goes first, so plugins come before us, and "host" last.
    return next(builder for builder in reversed(builders.values()) if builder.detects(project))
