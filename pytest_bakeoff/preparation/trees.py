"""A task's trees: the base, and the base with the hidden tests and the solution."""

from __future__ import annotations

from functools import cached_property

from pytest_bakeoff.errors import PatchError
from pytest_bakeoff.formats.tasks import Task
from pytest_bakeoff.formats.text import one_line
from pytest_bakeoff.languages.inline_tests import with_inline_tests_of
from pytest_bakeoff.languages.language import Languages
from pytest_bakeoff.workspace.patches import patch_paths
from pytest_bakeoff.workspace.source import SourceRepository


class TaskTrees:
    """Builds the four trees in ``store``, and holds their ids.

    Raises InputError for a missing commit, and PatchError for a patch that does not apply.
    """

    def __init__(self, task: Task, source: SourceRepository, languages: Languages) -> None:
        self.store = source.store
        self.base_commit = source.resolve(task.base_commit)
        self._task = task
        self.base = self._apply(source.full_tree(self.base_commit), "setup_patch")
        self.with_solution = self._apply(self.base, "solution_patch")
        self.with_tests = self._apply(self.base, "test_patch")
        self.with_both = self._combine(languages)

    @cached_property
    def solution_paths(self) -> frozenset[str]:
        return frozenset(self.store.changed_paths(self.base, self.with_solution))

    @cached_property
    def test_paths(self) -> frozenset[str]:
        return frozenset(self.store.changed_paths(self.base, self.with_tests))

    def _combine(self, languages: Languages) -> str:
        """Return the tree with both patches, whose lines may touch where tests are inline."""
        store, task = self.store, self._task
        shared = set(patch_paths(task.solution_patch)).intersection(patch_paths(task.test_patch))
        inline = with_inline_tests_of(languages, store, self.with_solution, self.with_tests, shared)
        if not inline:
            return self._apply(self.with_solution, "test_patch")
        rest = store.diff(self.base, self.with_tests, self.test_paths - inline.keys())
        return store.edit(store.apply(self.with_solution, rest), inline)

    def _apply(self, tree: str, field: str) -> str:
        try:
            return self.store.apply(tree, getattr(self._task, field))
        except PatchError as error:
            raise PatchError(
                f"{field} does not apply to {self.base_commit[:12]} ({one_line(str(error))}). "
                "Make it again with `git diff --binary`."
            ) from None
