"""Finds a checkout's test files: those that node:test would run, and compiled ones."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from pytest_bakeoff.languages.javascript.environments.scripts import OUTPUT_FOLDER
from pytest_bakeoff.languages.javascript.files import JavaScriptFiles, is_script

_BUILT_PATH = re.compile(rf"((?:.*/)??){OUTPUT_FOLDER}/(.*)\.[cm]?js")
_NODE_DEFAULT_PATTERN = re.compile(r"(.*/)?(test/.*|test|test-[^/]*|[^/]*[._-]test)\.[cm]?[jt]s")
_GLOB_PARTS = {"**/": "(.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]", "{": "(", "}": ")", ",": "|"}
_FILES = JavaScriptFiles()


def _is_test_module(path: str) -> bool:
    return is_script(path) and _FILES.is_test_module(path)


def scripts_in(checkout: Path) -> list[str]:
    """List a checkout's script files, except links, which the harness must not write through."""

    def walk(prefix: str) -> Iterator[str]:
        for entry in os.scandir(checkout / prefix):
            if entry.is_dir(follow_symlinks=False) and entry.name not in (".git", "node_modules"):
                yield from walk(f"{prefix}{entry.name}/")
            elif entry.is_file(follow_symlinks=False) and is_script(entry.name):
                yield prefix + entry.name

    return sorted(walk(""))


def may_be_built_test(path: str) -> bool:
    return _is_test_module(path) and bool(_BUILT_PATH.fullmatch(path))


def sources_of_built_tests(scripts: Sequence[str]) -> dict[str, str]:
    """Map each compiled test to its source, such as dist/a.test.js to src/a.test.ts."""
    by_stem = {path.rpartition(".")[0]: path for path in scripts}
    sources = {}
    for path in filter(_is_test_module, scripts):
        if found := _BUILT_PATH.fullmatch(path):
            stems = (f"{found[1]}{top}{found[2]}" for top in ("", "src/", "test/", "tests/"))
            if source := next(filter(None, map(by_stem.get, stems)), None):
                sources[path] = source
    return sources


def found_by_node(scripts: Sequence[str], folder: str, patterns: Sequence[str]) -> list[str]:
    """Return the files that ``node --test PATTERNS`` runs in a folder."""
    start = posixpath.join(folder, "")
    names = [path.removeprefix(start) for path in scripts if path.startswith(start)]
    if not patterns or "." in patterns:
        return [start + name for name in names if _NODE_DEFAULT_PATTERN.fullmatch(name)]
    globs = "|".join(_as_regex(posixpath.normpath(pattern)) for pattern in patterns)
    return [
        start + name
        for name in names
        if re.fullmatch(globs, name)
        or (re.match(f"({globs})/", name) and _NODE_DEFAULT_PATTERN.fullmatch(name))
    ]


def _as_regex(glob: str) -> str:
    braces = glob.count("{") == glob.count("}") > 0 and glob.index("{") < glob.index("}")
    parts = re.findall(r"\*\*/?|.", glob)
    return "".join(
        _GLOB_PARTS[part]
        if part in _GLOB_PARTS and (braces or part not in "{,}")
        else re.escape(part)
        for part in parts
    )
