"""Sorts the files that a patch changes into the fix, its tests, and stray files."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import NamedTuple

from pytest_bakeoff.languages.file_usage import FileUsage
from pytest_bakeoff.languages.layout import folders_of
from pytest_bakeoff.languages.references import ChangedText, reached_from
from pytest_bakeoff.languages.resources import is_documentation, is_template_or_sql
from pytest_bakeoff.preparation.prepared_task import PreparedTask
from pytest_bakeoff.workspace.objects import ObjectStore


class PatchFiles(NamedTuple):
    """The paths that a patch changes. Each is in one of the three sets."""

    fix: set[str]
    tests: set[str]
    stray: set[str]


def sort_files(prepared: PreparedTask, store: ObjectStore, tree: str) -> PatchFiles:
    """Sort the paths at which a patched tree differs from the task's base."""
    return _Sorter(prepared, store, tree).sort()


class _Sorter:
    def __init__(self, prepared: PreparedTask, store: ObjectStore, tree: str) -> None:
        self._prepared = prepared
        self._trees = prepared.trees
        self._layout = prepared.layout
        self._store = store
        self._tree = tree
        self._base = store.files(prepared.trees.base)

    def sort(self) -> PatchFiles:
        trees, layout = self._trees, self._layout
        changed = set(self._store.changed_paths(trees.base, self._tree))
        known = changed & (trees.solution_paths | trees.test_paths)
        new = changed - known - self._base.keys()
        work = known | self._related_edits(changed - known - new)
        tests = set(filter(layout.is_test, work))
        if not new:
            return PatchFiles(work - tests, tests, changed - work)

        # The product's files go first: what they use is part of the fix, whatever its name.
        unnamed = {path for path in new if self._needs_no_user(path)}
        fix = {path for path in work | unnamed if not layout.is_test(path)}
        fix |= self._used_by(fix, new - fix)
        tests |= {path for path in new - fix if path in unnamed or self._holds_tests(path)}
        used = self._used_by(tests, new - fix - tests, self._hidden_tests())
        fix |= set(filter(layout.is_product, used))
        tests |= used - fix
        rest = {path for path in new - fix - tests if self._goes_with(path, fix | tests)}
        tests |= set(filter(layout.is_test, rest))
        fix |= rest - tests
        return PatchFiles(fix, tests, changed - fix - tests)

    def _related_edits(self, paths: Collection[str]) -> set[str]:
        """Return those of the base's files that a fix may have reason to change or delete."""
        layout, kept = self._layout, self._store.files(self._tree)
        related = {
            path
            for path in paths
            if layout.languages.of(path)
            or layout.is_product(path)
            or self._prepared.runner.is_config_file(path)
            or (is_documentation(path) and path in kept)
        }
        usage = FileUsage(self._store, self._trees.base, layout)
        return related | usage.owners(set(paths) - related).keys()

    def _used_by(
        self, users: Iterable[str], paths: Collection[str], more: Iterable[ChangedText] = ()
    ) -> set[str]:
        if not paths:
            return set()
        return reached_from(
            [*self._texts(self._tree, users), *more], self._texts(self._tree, paths)
        )

    def _hidden_tests(self) -> Iterable[ChangedText]:
        yield from self._texts(self._trees.with_both, self._trees.test_paths)

    def _texts(self, tree: str, paths: Iterable[str]) -> list[ChangedText]:
        languages, base = self._layout.languages, self._trees.base
        return [ChangedText(path, languages, self._store, base, tree) for path in paths]

    def _holds_tests(self, path: str) -> bool:
        if not self._layout.is_test_module(path):
            return False
        syntax = self._layout.languages.syntax_of(path)
        source = self._store.read_text(self._tree, path)
        return (
            not syntax.has_parser
            or any(map(syntax.lines.starts_test, source.splitlines()))
            or bool(self._layout.is_among_tests(path) and re.search(syntax.lines.assertion, source))
        )

    def _needs_no_user(self, path: str) -> bool:
        """Whether a new file is of a kind that is loaded for where it is, and not by its name."""
        layout, folder = self._layout, posixpath.dirname(path)
        language = layout.languages.of(path)
        if language and layout.is_source(path) and not language.syntax.has_parser:
            return bool(folder) and self._has_like_files(folder, path)  # Its uses cannot be read.
        if language and language.files.is_test_support(path):
            return True
        if layout.is_source(path) and self._texts(self._tree, [path])[0].extends_other_types:
            return True
        home = next((each for each in folders_of(path)[::-1] if each in self._base_folders), None)
        if home is None or layout.is_test_module(path) or not self._has_like_files(home, path):
            return False
        if language and not layout.is_test(path):
            return is_template_or_sql(path)
        return home not in self._code_folders or layout.is_product(path)

    def _goes_with(self, path: str, work: Collection[str]) -> bool:
        """Whether a new file marks the package of another, or is the snapshot of a test."""
        layout, folder = self._layout, posixpath.dirname(path)
        if layout.is_package_marker(path):
            return any(each.startswith(f"{folder}/") for each in (*work, *self._base))
        names = {part.partition(".")[0] for part in path.split("/")}
        return layout.is_test(path) and any(
            posixpath.basename(module).partition(".")[0] in names
            for module in filter(layout.is_test_module, work)
            # Beside the module, it would be a backup.
            if posixpath.dirname(module) != folder
        )

    def _has_like_files(self, folder: str, path: str) -> bool:
        return (folder, posixpath.splitext(path)[1]) in self._suffixes_by_folder

    @cached_property
    def _suffixes_by_folder(self) -> set[tuple[str, str]]:
        return {
            (folder, posixpath.splitext(path)[1])
            for path in self._base
            for folder in folders_of(path)
        }

    @cached_property
    def _base_folders(self) -> set[str]:
        return {folder for folder, _ in self._suffixes_by_folder}

    @cached_property
    def _code_folders(self) -> set[str]:
        layout = self._layout
        code = (
            path for path in self._base if layout.is_source(path) or layout.is_test_module(path)
        )
        return {folder for path in code for folder in folders_of(path)}
