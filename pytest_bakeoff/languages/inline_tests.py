"""Moves tests between versions of a file, for languages that keep them inside source files."""

from __future__ import annotations

from collections.abc import Iterable

from pytest_bakeoff.languages.language import Languages
from pytest_bakeoff.workspace.objects import Entry, ObjectStore


def with_inline_tests_of(
    languages: Languages, store: ObjectStore, tree: str, tests_tree: str, paths: Iterable[str]
) -> dict[str, Entry | None]:
    """Return edits that give these files of ``tree`` the tests that they have in ``tests_tree``.

    A file that ``tree`` lacks, or whose language has no inline tests, is left out.
    """
    edits: dict[str, Entry | None] = {}
    for path in paths:
        language = languages.of(path)
        replace_tests = language.replace_inline_tests if language else None
        if replace_tests and (source := store.read(tree, path)) is not None:
            content = replace_tests(source, store.read(tests_tree, path) or b"")
            edits[path] = Entry(store.files(tree)[path].mode, store.write_blob(content))
    return edits
