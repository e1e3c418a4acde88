"""Builds the trees on which a check runs, so that a patch cannot pass by reconfiguring it."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from pytest_bakeoff.formats.text import listing
from pytest_bakeoff.languages.file_usage import FileUsage
from pytest_bakeoff.languages.resources import is_configuration
from pytest_bakeoff.preparation.prepared_task import PreparedTask
from pytest_bakeoff.trial.patch_files import sort_files
from pytest_bakeoff.workspace.objects import ObjectStore

_CHECK_SCRIPT = re.compile(r"lint|check|format|fmt|style|verify", re.IGNORECASE)


def trees_to_check(
    prepared: PreparedTask, store: ObjectStore, patched: str, command: str
) -> Iterator[tuple[str, str]]:
    """Yield each tree that must pass, with a remark on how it differs from the patched one.

    The first has the historical fix's changes to configuration, without which the fix itself might
    not pass. If the patch has others, the second has those undone.
    """
    trees = prepared.trees
    fixed = store.files(trees.with_solution)
    settings = _configuration(prepared, store, patched, command)
    tree = store.edit(patched, {path: fixed.get(path) for path in settings & trees.solution_paths})
    yield tree, ""
    if edited := sorted(settings - trees.solution_paths):
        restored = store.edit(tree, {path: fixed.get(path) for path in edited})
        yield restored, f" without the patch's changes to {listing(edited)}"


def _configuration(
    prepared: PreparedTask, store: ObjectStore, patched: str, command: str
) -> set[str]:
    """Return the files that may steer a check, of those that the patch or the fix changes."""
    layout, files = prepared.layout, sort_files(prepared, store, patched)
    changed = files.fix | files.tests | files.stray | prepared.trees.solution_paths
    named = {
        posixpath.normpath(posixpath.join(prepared.spec.folder, word))
        for word in re.findall(r"[\w./-]+", command)
    }
    scripts = {
        path
        for path in (changed & named) - prepared.trees.solution_paths
        if _CHECK_SCRIPT.search(posixpath.basename(path))
    }
    tooling = {
        path
        for path in changed
        if (layout.is_tooling(path) or layout.is_manifest(path))
        and not layout.languages.syntax_of(path).declares_types(path)
    }
    others = {path for path in changed if is_configuration(path) and not layout.is_product(path)}
    # Code may not compile without the data that it imports or embeds.
    data = FileUsage(store, patched, layout).resources(others) | files.tests
    return scripts | tooling | (others - (data - files.stray))
