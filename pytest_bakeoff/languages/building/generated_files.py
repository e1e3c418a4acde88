"""Files that a build makes: the repository that it makes them in, and their way to a checkout."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from pytest_bakeoff.errors import GitError
from pytest_bakeoff.workspace.objects import ObjectStore


def export_repository(source: ObjectStore, tree: str, folder: Path, tag: str | None) -> None:
    """A repository of one tagged commit, for builds that ask git for the version."""
    store = source.fork(folder / ".git")
    store.export(tree, folder, index=store.git_dir / "index")
    commit = store.git("commit-tree", "-m", "Base", store.tree_of(tree)).decode().strip()
    store.git("update-ref", "HEAD", commit)
    if tag:
        with suppress(GitError):  # A hand-written tag may be no valid name.
            store.git("tag", "--annotate", "--message=Release", "--", tag)


def vacant_place(checkout: Path, path: str) -> Path | None:
    """Where to write a file. None if a patch has put a file or a link anywhere on the way."""
    target = checkout / path
    with suppress(OSError, RuntimeError):
        if target.resolve() == target and target.is_relative_to(checkout):
            target.parent.mkdir(parents=True, exist_ok=True)
            return None if os.path.lexists(target) else target
    return None
