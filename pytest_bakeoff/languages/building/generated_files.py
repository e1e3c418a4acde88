"""Sets up a repository to build in, and places the generated files in a checkout."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from pytest_bakeoff.errors import GitError
from pytest_bakeoff.workspace.objects import ObjectStore


def export_repository(source: ObjectStore, tree: str, folder: Path, tag: str | None) -> None:
    """Create a repository with one tagged commit, for builds that ask git for the version."""
    store = source.fork(folder / ".git")
    store.export(tree, folder, index=store.git_dir / "index")
    commit = store.git("commit-tree", "-m", "Base", store.tree_of(tree)).decode().strip()
    store.git("update-ref", "HEAD", commit)
    if tag:
        with suppress(GitError):  # A hand-written tag may be no valid name.
            store.git("tag", "--annotate", "--message=Release", "--", tag)


def prepare_new_file(checkout: Path, path: str) -> Path | None:
    """Create the folders for a new file in a checkout, and return its path.

    Returns None if the file exists, or if a patch has put a file or a link on the way to it.
    """
    target = checkout / path
    with suppress(OSError, RuntimeError):
        if target.resolve() == target and target.is_relative_to(checkout):
            target.parent.mkdir(parents=True, exist_ok=True)
            return None if os.path.lexists(target) else target
    return None
