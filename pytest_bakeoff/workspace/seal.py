"""Checks that a repository holds nothing from after its base commit."""

from __future__ import annotations

from pathlib import Path

from pytest_bakeoff.workspace.objects import ObjectStore


def seal_problems(
    git_dir: Path, source: ObjectStore, tree: str, ancestors_of: str | None = None
) -> list[str]:
    """Return what the repository holds beyond one commit of ``tree`` and the permitted history.

    This runs git with the settings in ``git_dir``, so call it before any agent has had access.
    """
    sealed = ObjectStore(git_dir)
    problems = []
    if (git_dir / "objects/info/alternates").exists():
        problems.append("an alternates file")
    if any(path.is_file() for path in (git_dir / "logs").rglob("*")):
        problems.append("a reflog")
    problems += [
        f"the file {name}" for name in ("FETCH_HEAD", "ORIG_HEAD") if (git_dir / name).exists()
    ]
    keys = _output_words(sealed, "config", "--local", "--name-only", "--list")
    problems += [f"the remote setting {key}" for key in keys if key.startswith("remote.")]
    refs = _output_words(sealed, "for-each-ref", "--format=%(refname)")
    branch = _output_words(sealed, "rev-parse", "--symbolic-full-name", "HEAD")
    problems += [f"the ref {ref}" for ref in refs if ref not in branch]

    head, head_tree, *parents = _output_words(sealed, "log", "-1", "--format=%H %T %P")
    roots = [tree, ancestors_of] if ancestors_of else [tree]
    allowed = set(_output_words(source, "rev-list", "--objects", "--no-object-names", *roots))
    if head_tree == tree and set(parents) <= {ancestors_of}:
        allowed.add(head)
    present = _output_words(
        sealed, "cat-file", "--batch-all-objects", "--batch-check=%(objectname)"
    )
    if extra := sorted(set(present) - allowed):
        problems.append(f"{len(extra)} objects that are not the base's, such as {extra[0]}")
    return problems


def _output_words(store: ObjectStore, *command: str) -> list[str]:
    return store.git_text(*command).split()
