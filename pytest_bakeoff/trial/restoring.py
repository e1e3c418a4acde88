"""The tree that gets graded: an agent's work, with the tests and their set-up put back."""

from __future__ import annotations

import posixpath
import re
from contextlib import suppress
from dataclasses import dataclass

from pytest_bakeoff.errors import PatchError
from pytest_bakeoff.runners.base import Splicing
from pytest_bakeoff.trial.prepared import PreparedTask
from pytest_bakeoff.workspace.objects import Entry, ObjectStore

_CHECK_SCRIPT = re.compile(r"test|check|repro|spec|verify", re.IGNORECASE)


@dataclass(frozen=True)
class GradedTree:
    id: str
    # Paths that the patch touched: tests, files that steer the runner, and new files that stay.
    edited_tests: list[str]
    edited_setup: list[str]
    added: list[str]


def restore(prepared: PreparedTask, store: ObjectStore, patched: str) -> GradedTree:
    trees = prepared.trees
    touched = store.changed_paths(trees.base, patched)
    tested, fixed = store.files(trees.tested), store.files(trees.fixed)
    scripts = _check_scripts(prepared)
    edited_tests = [
        path
        for path in touched
        if path not in trees.solution_paths
        and (
            path in trees.test_paths
            or path in scripts
            or prepared.layout.is_among_tests(path)
            # A new file elsewhere may be source that happens to be named like a test.
            or prepared.is_own_test(path)
        )
    ]
    changes: dict[str, Entry | None] = {
        path: tested.get(path) for path in {*edited_tests, *trees.test_paths}
    }
    changes |= _tests_inside_source(prepared, store, patched)

    edited_setup = []
    if prepared.uses_runner:
        for path in filter(prepared.runner.steers, {*touched, *trees.solution_paths}):
            theirs, original, final = (
                _steering_part(prepared, store, tree, path)
                for tree in (patched, trees.base, trees.fixed)
            )
            if theirs != final:
                changes[path] = _put_back(prepared, store, patched, path)
                edited_setup += [path] if theirs != original else []
    return GradedTree(
        id=store.edit(patched, changes),
        edited_tests=[path for path in edited_tests if path not in edited_setup],
        edited_setup=sorted(edited_setup),
        added=[path for path in touched if path not in fixed and path not in changes],
    )


def _steering_part(prepared: PreparedTask, store: ObjectStore, tree: str, path: str) -> object:
    content = store.read(tree, path)
    return None if content is None else prepared.runner.steering_part(path, content)


def _put_back(prepared: PreparedTask, store: ObjectStore, patched: str, path: str) -> Entry | None:
    runner, fixed = prepared.runner, prepared.trees.fixed
    if isinstance(runner, Splicing) and (theirs := store.read(patched, path)) is not None:
        final = store.read(fixed, path)
        if (content := runner.spliced(path, theirs, final)) and content != final:
            return Entry("100644", store.write_blob(content))
    return store.files(fixed).get(path)


def _check_scripts(prepared: PreparedTask) -> set[str]:
    """Files that a grading command names, and whose own names say that they do the checking."""
    commands = f"{prepared.task.repro_command or ''} {prepared.task.regression_command or ''}"
    words = map(posixpath.normpath, re.findall(r"[\w./-]+", commands))
    tested = prepared.trees.store.files(prepared.trees.tested)
    return {word for word in words if word in tested and _CHECK_SCRIPT.search(word)}


def _tests_inside_source(
    prepared: PreparedTask, store: ObjectStore, patched: str
) -> dict[str, Entry | None]:
    """Where hidden tests share a file with the fix, as in Rust, they are merged into it."""
    trees = prepared.trees
    shared = trees.test_paths & trees.solution_paths
    if shared:
        for old, new in ((trees.solved, trees.fixed), (trees.base, trees.tested)):
            with suppress(PatchError):
                merged = store.files(store.apply(patched, store.diff(old, new, shared)))
                return {path: merged.get(path) for path in shared}
    return {}
