"""Fills in what a result says of its task and its patch, beyond the outcome."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pytest_bakeoff.formats.results import FailureKind, Result
from pytest_bakeoff.grading.running import hidden_tests
from pytest_bakeoff.grading.verdict import Verdict
from pytest_bakeoff.languages.test_ids import files_of
from pytest_bakeoff.preparation.prepared_task import PreparedTask
from pytest_bakeoff.sandbox.base import Finished
from pytest_bakeoff.trial.patch_files import sort_files
from pytest_bakeoff.trial.patch_size import core_paths, size_of, size_of_solution
from pytest_bakeoff.workspace.patches import patch_paths
from pytest_bakeoff.workspace.scratch import scratch_folder

_log = logging.getLogger(__name__)

_MOST_STRAY_PATHS = 20


@contextmanager
def keeping_verdict(work: str) -> Iterator[None]:
    """Turn a failure into a warning, for work that must not change a trial's outcome."""
    try:
        yield
    except Exception as error:
        _log.warning("%s failed: %r", work, error)


def measure_task(result: Result, prepared: PreparedTask) -> None:
    """Set the task's language, and the size of its historical fix."""
    result.language = _language_of(prepared)
    if prepared.task.solution_patch:
        with keeping_verdict("measuring the historical fix"), scratch_folder() as folder:
            store = prepared.trees.store.fork(folder / "git")
            result.solution_lines = size_of_solution(prepared, store).lines


def measure_patch(
    result: Result, prepared: PreparedTask, patch: str, shown: Callable[[str], str]
) -> None:
    """Set the patch's size and its stray files. ``shown`` makes a path fit to store."""
    with keeping_verdict("measuring the patch"), scratch_folder() as folder:
        store = prepared.trees.store.fork(folder / "git")
        tree = store.apply(prepared.trees.base, patch)
        files = sort_files(prepared, store, tree)
        size = size_of(prepared, store, tree, files)
        result.patch_lines, result.patch_files = size.lines, size.files
        result.stray_files = len(files.stray)
        result.stray_paths = list(map(shown, sorted(files.stray)[:_MOST_STRAY_PATHS]))


def kind_of_failed_tests(prepared: PreparedTask, patch: str, verdict: Verdict) -> FailureKind:
    """Return how a patch failed that was graded ``unresolved``."""
    if not patch:
        return "changed-nothing"
    if set(verdict.failed_tests).isdisjoint(hidden_tests(prepared.task)):
        return "broke-another-test" if verdict.failed_tests else "other"
    wanted = core_paths(prepared)
    return (
        "wrong-place" if wanted and wanted.isdisjoint(patch_paths(patch)) else "hidden-test-failed"
    )


def kind_without_grading(finished: Finished, patch: str | None) -> FailureKind:
    """Return how an attempt failed that was not graded. ``patch`` is None if it is not known."""
    if finished.timed_out:
        return "timeout"
    return "changed-nothing" if patch == "" and not finished.exceeded else "other"


def _language_of(prepared: PreparedTask) -> str | None:
    """Return the language whose runner grades the task, or else that of most of its fix."""
    of = prepared.layout.languages.of
    listed = [each for each in map(of, files_of(prepared.task.fail_to_pass)) if each]
    for languages in (
        [each for each in listed if each.runners],
        map(of, sorted(core_paths(prepared))),
        [*listed, *map(of, sorted(prepared.trees.test_paths))],
    ):
        if names := Counter(each.name for each in languages if each):
            return names.most_common(1)[0][0]
    return None
