"""Other copies of a project's code. A later release of it, installed nearby, holds the fix."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pytest_bakeoff.formats.tasks import Task
from pytest_bakeoff.languages.python.files import python_layout
from pytest_bakeoff.workspace.patches import patch_paths

_PACKAGE_FOLDERS = ("lib/python*/site-packages", "python*/site-packages")


def package_folders(folders: Iterable[Path]) -> list[Path]:
    """Where packages are installed, in or among these folders."""
    found = []
    for folder in folders:
        if folder.name.endswith("-packages"):
            found.append(folder)
        found += [each for pattern in _PACKAGE_FOLDERS for each in folder.glob(pattern)]
    return list(dict.fromkeys(found))


def installed_copies(task: Task, packages: Iterable[Path]) -> Iterator[tuple[str, Path]]:
    """Each source file that the solution touches, with an installed file of the same module."""
    paths = patch_paths(task.solution_patch)
    sources = list(filter(python_layout(paths).is_source, paths))
    for folder in packages:
        for path in sources:
            parts = path.split("/")
            # Leading folders such as src/ are not installed. A bare file name proves too little.
            starts = {0, *range(len(parts) - 1), *([1] if parts[0] == "src" else [])}
            copies = (folder.joinpath(*parts[start:]) for start in sorted(starts))
            if copy := next(filter(Path.is_file, copies), None):
                yield path, copy


def editable_installs(packages: Iterable[Path]) -> Iterator[tuple[Path, Path]]:
    """The metadata of each editable install, and the folder that it points at."""
    for folder in packages:
        for origin in folder.glob("*.dist-info/direct_url.json"):
            with suppress(OSError, ValueError, KeyError):
                details = json.loads(origin.read_bytes())
                if details["dir_info"]["editable"]:
                    yield origin.parent, Path(unquote(urlsplit(details["url"]).path)).resolve()
