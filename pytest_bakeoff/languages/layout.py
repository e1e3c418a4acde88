"""Which files of a project are tests, which are source, and which are neither."""

from __future__ import annotations

import copy
import re
from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase

from pytest_bakeoff.languages.language import Languages

_TEST_FOLDER = re.compile(
    r"(unit|integration|functional)?[_-]?tests?([_-].+)?|testing|.+[_-]tests|specs?|(.+\.)?\w*Tests"
)
_TOP_TEST_FOLDERS = ("test/", "tests/")
_DATA_FOLDERS = frozenset({"testdata", "test_data"})
_NOT_PRODUCT = re.compile(r"(docs?|examples?|benchmarks?|dist|\.[^/]+)/.*")


class Layout:
    """Classifies a project's files, given all of its paths and its ``test_paths`` setting.

    A name alone is not enough: ``pkg/test/`` may hold a library's helpers for its users. Below the
    top level, a folder counts as tests only if it holds a test module.
    """

    def __init__(
        self, languages: Languages, paths: Iterable[str], test_paths: Sequence[str] = ()
    ) -> None:
        self.languages = languages
        self._patterns = [pattern.strip("/").removeprefix("./") for pattern in test_paths]
        self._fixture_folders = languages.fixture_folders | _DATA_FOLDERS
        self._is_test: dict[str, bool] = {}
        self._is_source: dict[str, bool] = {}
        self._test_folders = {
            folder for path in filter(self.is_test_module, paths) for folder in _test_folders(path)
        }

    def corrected(self, *, source: Collection[str] = (), tests: Collection[str] = ()) -> Layout:
        """Return a layout in which these files are source or tests, whatever their names."""
        layout = copy.copy(self)
        is_test = dict.fromkeys(source, False) | dict.fromkeys(tests, True)
        layout._is_test = self._is_test | is_test
        layout._is_source = self._is_source | {path: not test for path, test in is_test.items()}
        return layout

    def may_be_source(self, path: str) -> bool:
        """Whether the file is code that counts as a test only by a name that source can have."""
        language = self.languages.of(path)
        return (
            language is not None
            and not (self._patterns or path.startswith(_TOP_TEST_FOLDERS))
            and self.is_test(path)
            and not language.files.is_test_support(path)
        )

    def is_test_module(self, path: str) -> bool:
        """Whether the file is named, or placed, as its language's test runners expect."""
        language = self.languages.of(path)
        return language is not None and language.files.is_test_module(path)

    def is_test(self, path: str) -> bool:
        """Whether the file is a test module, or a helper, fixture or snapshot of the tests."""
        if path not in self._is_test:
            language = self.languages.of(path)
            self._is_test[path] = (
                (language is not None and language.files.is_test_support(path))
                or self.is_among_tests(path)
                or (not self._patterns and self.is_test_module(path))
            )
        return self._is_test[path]

    def is_among_tests(self, path: str) -> bool:
        """Whether the file is in a folder that is kept for tests, whatever its own name."""
        folders = folders_of(path)
        if self._patterns:
            return any(
                fnmatchcase(part, rule) for rule in self._patterns for part in (path, *folders)
            )
        return path.startswith(_TOP_TEST_FOLDERS) or any(
            folder in self._test_folders or _name(folder) in self._fixture_folders
            for folder in folders
        )

    def is_source(self, path: str) -> bool:
        """Whether the file is the product's code, as against its tests, docs and tooling."""
        if path not in self._is_source:
            self._is_source[path] = self.languages.of(path) is not None and not (
                _NOT_PRODUCT.fullmatch(path) or self.is_test(path) or self.is_tooling(path)
            )
        return self._is_source[path]

    def is_tooling(self, path: str) -> bool:
        """Whether the file is a build script, build output or a dependency."""
        return any(language.files.is_tooling(path) for language in self.languages)

    def is_manifest(self, path: str) -> bool:
        """Whether the file lists or locks dependencies."""
        return any(language.files.is_manifest(path) for language in self.languages)

    def is_package_marker(self, path: str) -> bool:
        """Whether the file is there only to make its folder importable."""
        language = self.languages.of(path)
        return language is not None and language.files.is_package_marker(path)

    def has_inline_tests(self, path: str) -> bool:
        """Whether the file is source in a language that keeps tests inside source files."""
        language = self.languages.of(path)
        return bool(language and language.replace_inline_tests) and self.is_source(path)

    def can_hold_tests(self, path: str) -> bool:
        """Whether grading can restore the tests in this file. It cannot restore a doctest."""
        return self.is_test(path) or self.has_inline_tests(path)


def _name(path: str) -> str:
    return path.rpartition("/")[2]


def _test_folders(module: str) -> list[str]:
    """Return the folders that a test module shows to be kept for tests."""
    named = [folder for folder in folders_of(module) if _TEST_FOLDER.fullmatch(_name(folder))]
    # In shop/testing/tests/, the inner folder tests the outer one, which the package ships.
    return [
        folder
        for folder in named
        if folder == named[-1] or "/" not in folder or _name(folder).lower().endswith("tests")
    ]


def folders_of(path: str) -> list[str]:
    """Return the folders that hold a path, outermost first, without the top."""
    return [path[: slash.start()] for slash in re.finditer("/", path)]
