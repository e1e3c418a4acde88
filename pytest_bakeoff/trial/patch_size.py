"""Measures a patch, and the historical fix in the same way."""

from __future__ import annotations

import os

from pytest_bakeoff.formats.tasks import Size
from pytest_bakeoff.languages.inline_tests import with_inline_tests_of
from pytest_bakeoff.preparation.prepared_task import PreparedTask
from pytest_bakeoff.trial.patch_files import PatchFiles, sort_files
from pytest_bakeoff.workspace.objects import ObjectStore


def size_of(prepared: PreparedTask, store: ObjectStore, tree: str, files: PatchFiles) -> Size:
    """Return the lines that a patched tree adds and removes, and in how many files, without tests.

    A task's ``size`` leaves out the historical fix's changelog, docs and lock files. In those, a
    patch is charged only for the lines by which it exceeds the fix.
    """
    trees = prepared.trees
    lines = _changed_lines(prepared, store, tree)
    counted = {path: lines[path] for path in (files.fix | files.stray) & lines.keys()}
    if incidental := (counted.keys() & trees.solution_paths) - core_paths(prepared):
        allowed = _changed_lines(prepared, store, trees.with_solution)
        for path in incidental:
            counted[path] -= allowed.get(path, 0)
            if counted[path] <= 0:
                del counted[path]
    return Size(files=len(counted), lines=sum(counted.values()))


def size_of_solution(prepared: PreparedTask, store: ObjectStore) -> Size:
    """Return the size of the historical fix."""
    tree = prepared.trees.with_solution
    return size_of(prepared, store, tree, sort_files(prepared, store, tree))


def core_paths(prepared: PreparedTask) -> frozenset[str]:
    """Return the product's files that the historical fix changes, or if none, all its files."""
    paths = prepared.trees.solution_paths
    return frozenset(filter(prepared.layout.is_product, paths)) or paths


def _changed_lines(prepared: PreparedTask, store: ObjectStore, tree: str) -> dict[str, int]:
    """Return the lines added plus removed in each changed file. A binary file has none."""
    base, layout = prepared.trees.base, prepared.layout
    edited = filter(layout.has_inline_tests, store.changed_paths(base, tree))
    tree = store.edit(tree, with_inline_tests_of(layout.languages, store, tree, base, edited))
    rows = store.git("diff-tree", "-r", "--numstat", "-z", "--ignore-submodules", base, tree)
    return {
        os.fsdecode(path): 0 if added == b"-" else int(added) + int(removed)
        for added, removed, path in (row.split(b"\t", 2) for row in rows.split(b"\0")[:-1])
    }
