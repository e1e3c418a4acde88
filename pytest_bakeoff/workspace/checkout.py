"""Makes a sealed checkout: one tree, in a repository that holds no later history."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from pytest_bakeoff.errors import GitError, InputError
from pytest_bakeoff.formats.records import digest
from pytest_bakeoff.formats.text import counted
from pytest_bakeoff.workspace.cache import cached
from pytest_bakeoff.workspace.objects import ObjectStore
from pytest_bakeoff.workspace.seal import seal_problems
from pytest_bakeoff.workspace.source import PARTIAL_CLONE_HINT

_CONFIG = """\
[core]
\tlogAllRefUpdates = false
[user]
\tname = agent
\temail = agent@localhost
"""


def make_checkout(
    store: ObjectStore, tree: str, folder: Path, *, ancestors_of: str | None = None
) -> None:
    """Write ``tree`` into the new ``folder``, as a repository of one commit.

    With ``ancestors_of``, the repository also has that commit and its history.
    """
    template = cached(
        "templates",
        digest(tree, ancestors_of),
        lambda to: _create_sealed_git_dir(store, tree, ancestors_of, to),
    )
    shutil.copytree(template, folder / ".git")
    store.export(tree, folder, index=folder / ".git/index")


def ignore_in_checkout(folder: Path, paths: Iterable[str]) -> None:
    """Keep files that we added to a checkout out of the agent's ``git status``."""
    patterns = ["/" + re.sub(r"([\\*?\[ ])", r"\\\1", path) + "\n" for path in paths]
    (folder / ".git/info/exclude").write_text("".join(patterns), errors="surrogateescape")


def _create_sealed_git_dir(
    store: ObjectStore, tree: str, ancestors_of: str | None, git_dir: Path
) -> None:
    """Create a git directory that holds only ``tree``, and the history of ``ancestors_of``."""
    if ancestors_of and store.tree_of(ancestors_of) == tree:
        head = ancestors_of
    else:
        parent = ["-p", ancestors_of] if ancestors_of else []
        head = store.git_text("commit-tree", *parent, "-m", "Start", tree)
    sealed = ObjectStore.create(git_dir, object_format=store.object_format)
    # A pack holds just what is reachable from the commit, and is a copy rather than a link.
    pack = str(git_dir / "objects/pack/pack")
    options = [] if ancestors_of else ["--window=0", "--compression=1"]
    if ancestors_of and (missing := store.missing_objects(head)):
        raise InputError(
            f"--bakeoff-history needs all of the history, and the clone lacks "
            f"{counted(len(missing), 'object')} of it. {PARTIAL_CLONE_HINT} Or drop the option."
        )
    store.git("pack-objects", "--quiet", "--revs", *options, pack, stdin=f"{head}\n".encode())
    (git_dir / "refs/heads/main").write_text(head + "\n")
    with (git_dir / "config").open("a") as config:
        config.write(_CONFIG)
    if ancestors_of and (shallow := store.git_dir / "shallow").exists():
        packed = sealed.git_text("cat-file", "--batch-all-objects", "--batch-check")
        kept = [commit for commit in shallow.read_text().split() if commit in packed]
        (git_dir / "shallow").write_text("".join(f"{commit}\n" for commit in kept))
    if problems := seal_problems(git_dir, store, tree, ancestors_of):
        raise GitError(f"the checkout is not sealed. It holds {', '.join(problems)}.")
