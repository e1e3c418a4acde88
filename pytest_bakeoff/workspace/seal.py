"""The one check that a repository holds nothing from after its base."""

from __future__ import annotations

from pathlib import Path

from pytest_bakeoff.workspace.objects import ObjectStore


def seal_problems(
    git_dir: Path, source: ObjectStore, tree: str, ancestors_of: str | None = None
) -> list[str]:
    """What the repository holds beyond one commit of ``tree``, and the permitted history.

    It runs git with ``git_dir``, so it is for a repository that no agent has had yet.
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
    keys = _words(sealed, "config", "--local", "--name-only", "--list")
    problems += [f"the remote setting {key}" for key in keys if key.startswith("remote.")]
    refs = _words(sealed, "for-each-ref", "--format=%(refname)")
    branch = _words(sealed, "rev-parse", "--symbolic-full-name", "HEAD")
    problems += [f"the ref {ref}" for ref in refs if ref not in branch]

    head, head_tree, *parents = _words(sealed, "log", "-1", "--format=%H %T %P")
    roots = [tree, ancestors_of] if ancestors_of else [tree]
    allowed = set(_words(source, "rev-list", "--objects", "--no-object-names", *roots))
    if head_tree == tree and set(parents) <= {ancestors_of}:
        allowed.add(head)
    held = _words(sealed, "cat-file", "--batch-all-objects", "--batch-check=%(objectname)")
    if later := sorted(set(held) - allowed):
        problems.append(f"{len(later)} objects that are not the base's, such as {later[0]}")
    return problems


def _words(store: ObjectStore, *command: str) -> list[str]:
    return store.git_text(*command).split()
