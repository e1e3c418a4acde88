"""Checks that a solution's source is enough, without its changes to docs and other files."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from pytest_bakeoff.grading.restoring import restore
from pytest_bakeoff.grading.running import run_tests
from pytest_bakeoff.languages.runner import Selection
from pytest_bakeoff.languages.suite_run import SuiteRun
from pytest_bakeoff.languages.test_ids import file_of
from pytest_bakeoff.preparation.prepared_task import PreparedTask

# With more files than this, all of them count as needed, rather than each being tried.
_MOST_TRIED = 12


class SourceAlone:
    """The part of a solution that an agent can be asked for. ``tree`` has it, ready to test."""

    def __init__(self, prepared: PreparedTask) -> None:
        self._prepared = prepared
        paths = prepared.trees.solution_paths - prepared.trees.test_paths
        has_source = any(map(prepared.layout.is_source, paths))
        self._extras = paths - prepared.file_usage.owners(paths).keys() if has_source else set()
        self.tree = self._tree_without(self._extras)

    def missed_files(self, run: SuiteRun) -> set[str]:
        """Return the solution's other files for want of which tests failed in a run of ``tree``."""
        failed = [test for test, status in run.statuses.items() if status in ("failed", "error")]
        if not self._extras or (run.completed and not failed and not run.unloadable):
            return set()
        if run.completed and not run.unloadable:
            selection = Selection(sorted(set(map(file_of, failed))), tests=failed)
        else:
            selection = Selection(sorted(self._files_to_retry(failed, run)) or None)
        mended = sorted(self._run(selection, without=()).passed() - run.passed())
        if not mended:
            return set()
        if len(self._extras) > _MOST_TRIED:
            return set(self._extras)
        selection = Selection(sorted(set(map(file_of, mended))), tests=mended)
        return {path for path in self._extras if self._run(selection, [path]).not_passed(mended)}

    def _files_to_retry(self, failed: Sequence[str], run: SuiteRun) -> set[str]:
        """Return no file, which stands for the whole suite, if more than files failed to load."""
        files = {*map(file_of, failed), *run.unloadable}
        return (
            files
            if run.completed and all(map(self._prepared.layout.is_test_module, files))
            else set()
        )

    def _run(self, selection: Selection, without: Collection[str]) -> SuiteRun:
        return run_tests(self._prepared, self._tree_without(without), selection)

    def _tree_without(self, paths: Collection[str]) -> str:
        trees = self._prepared.trees
        base = trees.store.files(trees.base)
        partial = trees.store.edit(trees.with_solution, {path: base.get(path) for path in paths})
        return restore(self._prepared, trees.store, partial).id
