"""A project's own install command: run once on the base, its products given to every run."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from pytest_bakeoff.errors import EnvironmentBuildError, InstallCommandError
from pytest_bakeoff.formats.records import digest
from pytest_bakeoff.formats.tasks import EnvironmentSpec
from pytest_bakeoff.languages.building.generated_files import export_repository, vacant_place
from pytest_bakeoff.languages.building.toolchains import CACHE_VARIABLES, toolchain_variables
from pytest_bakeoff.languages.environment import Activation, Environment, Project
from pytest_bakeoff.languages.python.environments.installer import build_variables, run_build
from pytest_bakeoff.languages.python.environments.pip_stand_in import pip_stand_in, share_installed
from pytest_bakeoff.workspace.cache import cached, remove_tree


@dataclass(frozen=True)
class InstalledEnvironment:
    inner: Environment
    # Holds what the command left in "repo", in "home" and in "env".
    products: Path

    def activate(self, checkout: Path, folder: Path) -> Activation:
        activation = self.inner.activate(checkout, folder)
        share_installed(self.products / "env", folder)
        made, checkout = self.products / "repo", checkout.resolve()
        generated = []
        for path in _files_in(made):
            if target := vacant_place(checkout, path):
                # With its time, so that a build tool sees the checkout's sources as newer.
                shutil.copy2(made / path, target, follow_symlinks=False)
                generated.append(path)
        return replace(
            activation,
            path=[*activation.path, self.products / "env/bin"],
            readable=[*activation.readable, self.products / "env"],
            generated=[*activation.generated, *generated],
            home=self.products / "home",
        )


def with_install_command(
    environment: Environment, spec: EnvironmentSpec, project: Project
) -> Environment:
    """The environment with the products of the spec's ``install_command``, if it has one."""
    command = spec.install_command
    if not command:
        return environment

    def fill(folder: Path) -> None:
        checkout, home = folder / "repo", folder / "home"
        home.mkdir()
        export_repository(project.store, project.base_tree, checkout, project.version_tag)
        activation = environment.activate(checkout, folder / "env")
        with pip_stand_in(folder / "env", spec.as_of):
            try:
                run_build(
                    ["/bin/sh", "-c", command],
                    checkout / spec.folder,
                    _variables(activation, home),
                )
            except EnvironmentBuildError as error:
                raise InstallCommandError(f"install_command failed:\n{error}") from None
        for path in (".git", *project.store.files(project.base_tree), *activation.generated):
            if (checkout / path).parent.resolve() == (checkout / path).parent:
                remove_tree(checkout / path)

    key = digest(
        project.base_tree,
        project.version_tag,
        command,
        [spec.kind, spec.interpreter, spec.dependencies, spec.as_of, spec.project_dir],
    )
    return InstalledEnvironment(environment, cached("installs", key, fill))


def _variables(activation: Activation, home: Path) -> Mapping[str, str]:
    inherited = {
        name: value for name, value in build_variables().items() if name not in CACHE_VARIABLES
    }
    return {
        **inherited,
        **toolchain_variables(home),
        **activation.variables,
        "HOME": str(home),
        "PATH": os.pathsep.join([*map(str, activation.path), *os.get_exec_path()]),
        "PYTHONDONTWRITEBYTECODE": "1",
    }


def _files_in(top: Path) -> Iterator[str]:
    for parent, folders, files in os.walk(top):
        links = [name for name in folders if Path(parent, name).is_symlink()]
        yield from (Path(parent, name).relative_to(top).as_posix() for name in (*files, *links))
