"""A task's trees: the base, and the base with the hidden tests and the solution."""

from __future__ import annotations

from functools import cached_property

from pytest_bakeoff.errors import PatchError
from pytest_bakeoff.formats.tasks import Task
from pytest_bakeoff.formats.text import one_line
from pytest_bakeoff.workspace.source import SourceRepository


class TaskTrees:
    """Raises InputError for a missing commit, and PatchError for a patch that does not apply."""

    def __init__(self, task: Task, source: SourceRepository) -> None:
        self.store = source.store
        self.base_commit = source.resolve(task.base_commit)
        self._task = task
        self.base = self._apply(source.full_tree(self.base_commit), "setup_patch")
        self.solved = self._apply(self.base, "solution_patch")
        self.tested = self._apply(self.base, "test_patch")
        self.fixed = self._apply(self.solved, "test_patch")

    @cached_property
    def solution_paths(self) -> frozenset[str]:
        return frozenset(self.store.changed_paths(self.base, self.solved))

    @cached_property
    def test_paths(self) -> frozenset[str]:
        return frozenset(self.store.changed_paths(self.base, self.tested))

    def _apply(self, tree: str, field: str) -> str:
        try:
            return self.store.apply(tree, getattr(self._task, field))
        except PatchError as error:
            raise PatchError(
                f"{field} does not apply to {self.base_commit[:12]} ({one_line(str(error))}). "
                "Make it again with `git diff --binary`."
            ) from None
