"""The ``files`` of an agent, such as a variant of AGENTS.md, which are laid into its checkout."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping
from pathlib import Path

from pytest_bakeoff.formats.reading import resolve_path
from pytest_bakeoff.workspace.objects import Entry, ObjectStore


def read_files(files: Mapping[str, str], folder: Path) -> dict[str, bytes]:
    """Return the files' contents by path in the checkout. Raises ValueError, with a remedy."""
    contents = {}
    for target, source in files.items():
        path = posixpath.normpath(target)
        if {"", ".", "..", ".git"} & set(path.lower().split("/")) or "\0" in path:
            raise ValueError(f"'files' names {target!r}. Give a path inside the checkout.")
        try:
            contents[path] = resolve_path(source, folder).read_bytes()
        except OSError as error:
            raise ValueError(f"'files' names {source}: {error.strerror}. Correct it.") from None
    return contents


def with_files(store: ObjectStore, tree: str, contents: Mapping[str, bytes]) -> str:
    """Add the files to a git tree, so that the agent's checkout starts clean."""
    blobs = {path: store.write_blob(content) for path, content in contents.items()}
    return store.edit(tree, {path: Entry("100644", blob) for path, blob in blobs.items()})
