"""Finds which of a patch's new files its other files use."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable
from functools import cached_property

from pytest_bakeoff.languages.declarations import Access
from pytest_bakeoff.languages.language import Languages
from pytest_bakeoff.languages.layout import folders_of
from pytest_bakeoff.workspace.objects import ObjectStore


class ChangedText:
    """A file of ``tree`` that differs from ``base``. Only its new lines can use a new file."""

    def __init__(
        self, path: str, languages: Languages, store: ObjectStore, base: str, tree: str
    ) -> None:
        self.path = path
        self._language = languages.of(path)
        self._syntax = languages.syntax_of(path)
        self._store = store
        self._base = base
        self._tree = tree

    def uses(self, other: ChangedText) -> bool:
        """Whether it imports a file, uses what that declares, or has its name."""
        name = posixpath.basename(other.path)
        if name in self._names:
            return True
        if other._language is None:
            # As in load("report") or glob("cases/*"), where the folder is new too.
            return not self._strings.isdisjoint([name.partition(".")[0], *other._new_folders])
        if other._language is not self._language:
            return False
        syntax, paths = self._syntax, (self.path, other.path)
        if self._is_compiled_by_folder:
            # An import there is of a whole package.
            return not self._words.isdisjoint(other._declared) and (
                syntax.shares_scope(*paths) or self._imports(other.path)
            )
        is_named = syntax.module_name(other.path) in self._added
        return is_named and (not syntax.has_parser or self._imports(other.path))

    @property
    def extends_other_types(self) -> bool:
        """Whether it gives methods to a type of another file, which may be called unnamed."""
        if not self._is_compiled_by_folder:
            return False
        declared = self._syntax.declarations(self.path, self._text)
        own = {each.name for each in declared}
        return any(each.owners and each.owners[0] not in own for each in declared)

    @property
    def _is_compiled_by_folder(self) -> bool:
        return self._syntax.is_compiled and not self._syntax.has_declared_files

    def _imports(self, path: str) -> bool:
        return self._syntax.imports_file(self.path, self._text, path)

    @cached_property
    def _text(self) -> str:
        return self._store.read_text(self._tree, self.path)

    @cached_property
    def _added(self) -> str:
        old = set(self._store.read_text(self._base, self.path).splitlines())
        return "\n".join(line for line in self._text.splitlines() if line not in old)

    @cached_property
    def _words(self) -> set[str]:
        return set(re.findall(r"\w+", self._added))

    @cached_property
    def _names(self) -> set[str]:
        return set(re.findall(r"[\w.-]*\w", self._added))

    @cached_property
    def _strings(self) -> set[str]:
        """The strings of one word, and the parts of paths."""
        return set(re.findall(r"""(?<=["'`/])[\w.-]+(?=["'`/])""", self._added))

    @cached_property
    def _new_folders(self) -> list[str]:
        old = self._store.files(self._base)
        return [
            posixpath.basename(folder)
            for folder in folders_of(self.path)
            if not any(path.startswith(f"{folder}/") for path in old)
        ]

    @cached_property
    def _declared(self) -> set[str]:
        declared = self._syntax.declarations(self.path, self._text)
        return {each.name for each in declared if each.access > Access.LOCAL and not each.owners}


def reached_from(users: Iterable[ChangedText], new: Iterable[ChangedText]) -> set[str]:
    """Return the paths of the new files that ``users`` use, directly or through one another."""
    pending, unused = list(users), list(new)
    reached: set[str] = set()
    while pending and unused:
        user = pending.pop()
        used = [each for each in unused if user.uses(each)]
        reached.update(each.path for each in used)
        pending += used
        unused = [each for each in unused if each.path not in reached]
    return reached
