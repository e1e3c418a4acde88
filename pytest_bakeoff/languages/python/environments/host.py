"""Runs a project on the harness's own interpreter, with the packages that it already has."""

from __future__ import annotations

import json
import posixpath
import site
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import PathDistribution
from pathlib import Path

from pytest_bakeoff.formats.records import digest
from pytest_bakeoff.formats.settings import Settings
from pytest_bakeoff.formats.tasks import EnvironmentSpec
from pytest_bakeoff.languages.environment import (
    Activation,
    Environment,
    Project,
)
from pytest_bakeoff.languages.python.environments.install_command import with_install_command
from pytest_bakeoff.languages.python.environments.overlay import (
    conventional_roots,
    entry_point_script,
    write_overlay,
)
from pytest_bakeoff.workspace.cache import cached


@dataclass(frozen=True)
class HostEnvironment:
    """The harness's packages, with the checkout ahead of them on the import path."""

    packages: Path
    import_roots: Sequence[str]

    def activate(self, checkout: Path, folder: Path) -> Activation:
        executable = Path(getattr(sys, "_base_executable", sys.executable)).resolve()
        programs = write_overlay(
            folder,
            executable=executable,
            version=f"{sys.version_info.major}.{sys.version_info.minor}",
            roots=[checkout / root for root in self.import_roots],
            layers=[self.packages],
            scripts={"pytest": entry_point_script("pytest:main")},
        )
        prefix = Path(sys.base_prefix)
        needed = [self.packages, *_site_folders(), prefix, prefix.resolve(), executable]
        base_site_folders = (
            Path(path).resolve() for path in site.getsitepackages([sys.base_prefix])
        )
        return Activation(
            path=[programs],
            readable=list(dict.fromkeys(needed)),
            variables={"VIRTUAL_ENV": str(folder)},
            import_roots=self.import_roots,
            hidden=[path for path in base_site_folders if path.is_dir() and path not in needed],
        )


class HostBuilder:
    """Installs nothing, so it accepts every project and serves as the last resort."""

    name = "host"

    def detects(self, project: Project) -> bool:
        return True

    def plans(self, project: Project, settings: Settings) -> Iterator[EnvironmentSpec]:
        yield EnvironmentSpec(kind=self.name, runner="pytest")

    def build(self, spec: EnvironmentSpec, project: Project) -> Environment:
        installed = _installed_entries()

        def link(view: Path) -> None:
            for path in installed:
                (view / path.name).symlink_to(path)

        folder = posixpath.join(spec.folder, "")
        paths = project.store.files(project.base_tree)
        names = [path.removeprefix(folder) for path in paths if path.startswith(folder)]
        roots = [(folder + root).rstrip("/") for root in conventional_roots(names)]
        environment = HostEnvironment(
            packages=cached("host", digest([str(path) for path in installed]), link),
            import_roots=list(dict.fromkeys([*roots, ""])),
        )
        return with_install_command(environment, spec, project)


def _site_folders() -> list[Path]:
    known = {*site.getsitepackages(), site.getusersitepackages()}
    return [
        Path(entry).resolve()
        for entry in sys.path
        if (entry in known or Path(entry).name == "site-packages") and Path(entry).is_dir()
    ]


@cache
def _installed_entries() -> list[Path]:
    """Return the entries of the site folders, except editable installs, which link to source."""
    by_name: dict[str, Path] = {}
    for folder in _site_folders():
        hidden = {"easy-install.pth", "__pycache__"}
        for metadata in folder.glob("*.dist-info"):
            hidden |= _editable_entries(metadata)
        for path in sorted(folder.iterdir()):
            if path.name not in hidden:
                by_name.setdefault(path.name, path)
    return list(by_name.values())


def _editable_entries(metadata: Path) -> set[str]:
    """Return the names that a package has put into its site folder, if it is editable."""
    distribution = PathDistribution(metadata)
    origin = json.loads(distribution.read_text("direct_url.json") or "{}")
    if not origin.get("dir_info", {}).get("editable"):
        return set()
    parts = {file.parts[0] for file in distribution.files or ()}
    # Its version stays known, unless pytest would then try to load a plugin that is gone.
    return parts if distribution.entry_points.select(group="pytest11") else parts - {metadata.name}
