"""Which files of a project are tests, which are source, and which are neither."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

SCRIPT_SUFFIXES = frozenset({"js", "cjs", "mjs", "jsx", "ts", "cts", "mts", "tsx"})

# By suffix, how a test module is named, wherever it is.
_TEST_NAMES = {
    suffix: re.compile(name)
    for suffixes, name in (
        (["py"], r"test_.*|.*_tests?|tests|unittest_.*"),
        (SCRIPT_SUFFIXES, r".+[._](test|spec)|.+\.(e2e|int)-spec"),
        (["go", "exs", "dart"], r".+_test"),
        (["rs"], r"(.+_)?tests"),
        (["rb", "sh", "bash", "lua"], r"test[_-].+|.+[_-](tests?|spec)"),
        (["c", "cc", "cpp"], r".+_(unit)?test"),
        (["java", "kt", "scala", "groovy", "cs", "fs", "php", "swift"], r".+Tests?"),
        (["bats"], r".+"),
    )
    for suffix in suffixes
}
# Runners of JavaScript and of Rust load every file of a test folder, whatever its name.
_BY_PLACE = re.compile(r"(^|/)(tests?|__tests__)/|^specs?/|^tests?[._-][^/]*$")
_SUPPORT = re.compile(
    r"(^|/)(_*(fixture|support|helper|mock|stub|snapshot|util|common|setup)[^/]*|data|lib)/"
    r"|(helper|setup|util|common|fixture)[^/]*$|(^|/)[._][^/]*$|\.(config|d|test-d|spec-d)\.\w+$",
    re.IGNORECASE,
)
_TYPE_TEST = re.compile(r".*\.(test-d|spec-d)\.[cm]?tsx?")
_TEST_FOLDER = re.compile(
    r"(unit|integration|functional)?[_-]?tests?([_-].+)?|testing|.+[_-]tests|specs?|(.+\.)?\w*Tests"
)
_FIXTURE_FOLDERS = frozenset(
    {"__fixtures__", "__mocks__", "__snapshots__", "__tests__", "test-d", "testdata", "test_data"}
)
_CODE_SUFFIXES = frozenset(
    {*_TEST_NAMES, "pyx", "pxd", "h", "hpp", "vue", "svelte", "ex"} - {"bats"}
)
_NOT_PRODUCT = re.compile(
    r"(docs?|examples?|benchmarks?|\.[^/]+)/.*|(setup|noxfile|conftest|fabfile)\.py"
    r"|(scripts|tools|ci)/.*\.sh|(dist|(.*/)?node_modules)/.*"
    r"|(.*/)?(\.[^/]+|[^/]+\.(config|conf|min|d)|[Gg](runt|ulp)file)\.[cm]?[jt]s"
)


class Layout:
    """Classifies paths, given all the paths of the project.

    A name alone is not enough: ``pkg/test/`` may hold a library's helpers for its users. Below the
    top level, a folder counts as tests only if it holds a test module.
    """

    def __init__(self, paths: Iterable[str], test_paths: Sequence[str] = ()) -> None:
        self._patterns = [pattern.strip("/").removeprefix("./") for pattern in test_paths]
        self._test_folders: set[str] = set()
        self._is_test: dict[str, bool] = {}
        for path in paths:
            if self.is_test_module(path):
                self._test_folders.update(
                    folder for folder in _folders(path) if _TEST_FOLDER.fullmatch(_name(folder))
                )

    def is_test_module(self, path: str) -> bool:
        """A file that is named, or placed, as test runners expect."""
        if "est" not in path and "spec" not in path and not path.endswith(".bats"):
            return False
        stem, _, suffix = _name(path).rpartition(".")
        if suffix not in _TEST_NAMES:
            return False
        if _TEST_NAMES[suffix].fullmatch(stem):
            return suffix == "py" or "src/main/" not in path
        place = (suffix in SCRIPT_SUFFIXES or suffix == "rs") and _BY_PLACE.search(path)
        return not _SUPPORT.search(path[place.start() :]) if place else False

    def is_test(self, path: str) -> bool:
        """A test, or a helper, fixture or snapshot that belongs to the tests."""
        if path not in self._is_test:
            self._is_test[path] = self._belongs_to_tests(path)
        return self._is_test[path]

    def _belongs_to_tests(self, path: str) -> bool:
        return (
            _name(path) == "conftest.py"
            or self.is_among_tests(path)
            or (
                not self._patterns and bool(self.is_test_module(path) or _TYPE_TEST.fullmatch(path))
            )
        )

    def is_among_tests(self, path: str) -> bool:
        """In a place that is kept for tests, whatever its own name."""
        folders = _folders(path)
        if self._patterns:
            return any(
                fnmatchcase(part, rule) for rule in self._patterns for part in (path, *folders)
            )
        return path.startswith(("test/", "tests/")) or any(
            folder in self._test_folders or _name(folder) in _FIXTURE_FOLDERS for folder in folders
        )

    def is_source(self, path: str) -> bool:
        """Code of the product, as against its tests, docs and tooling."""
        _, dot, suffix = path.rpartition(".")
        return bool(dot and suffix in _CODE_SUFFIXES) and not (
            _NOT_PRODUCT.fullmatch(path) or self.is_test(path)
        )


def is_script(path: str) -> bool:
    """JavaScript or TypeScript."""
    return path.rpartition(".")[2] in SCRIPT_SUFFIXES


def _name(path: str) -> str:
    return path.rpartition("/")[2]


def _folders(path: str) -> list[str]:
    return [path[: slash.start()] for slash in re.finditer("/", path)]
