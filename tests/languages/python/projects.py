"""Projects for the builders, and a way to run commands in what they build."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from pytest_bakeoff.formats.settings import Settings
from pytest_bakeoff.languages.environment import Activation, Project
from pytest_bakeoff.registry import Registry
from pytest_bakeoff.workspace.source import SourceRepository

THIS_PYTHON = Settings(interpreter=f"3.{sys.version_info.minor}")


def commit_project(repo, base, fix=None, tag=None):
    first = repo.commit("Start", base)
    second = repo.commit("Fix", fix)
    source = SourceRepository(str(repo.path))
    trees = source.full_tree(first), source.full_tree(second)
    return Project(source.store, *trees, source.commit_date(second), tag, Registry().languages)


def pyproject(*dependencies, more=""):
    """Its build back end does not exist, so nothing is fetched to build it."""
    return (
        '[build-system]\nrequires = []\nbuild-backend = "missing"\n'
        f'[project]\nname = "calc"\nversion = "1.0"\ndependencies = {list(dependencies)}\n{more}'
    )


@dataclass
class ActiveCheckout:
    checkout: Path
    folder: Path
    activation: Activation

    @classmethod
    def start(cls, environment, project, parent, prepare=lambda checkout: None):
        checkout, folder = parent / "check out", parent / "it's private"
        project.store.export(project.base_tree, checkout)
        prepare(checkout)
        return cls(checkout, folder, environment.activate(checkout, folder))

    def run(self, *command, cwd=None):
        path = os.pathsep.join([*map(str, self.activation.path), os.defpath])
        finished = subprocess.run(
            command,
            cwd=cwd or self.folder,
            env={"PATH": path, **self.activation.variables},
            capture_output=True,
            text=True,
        )
        assert finished.returncode == 0, finished.stdout + finished.stderr
        return finished.stdout.strip()

    def python(self, code):
        return self.run("python", "-c", code)
