"""Where in its file a test is written."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import lru_cache

_COMMENT_OR_STRING = re.compile(
    r"""//[^\n]*|/\*.*?\*/|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\.)*`""", re.DOTALL
)
_OPENING, _CLOSING = "([{", ")]}"


def definition(test: str, source: str) -> str | None:
    """The code of a test. None if it is inherited or generated, and cannot be found by its id."""
    path, _, name = test.partition("::")
    if path.endswith(".py"):
        return _python_definition(name, source)
    code, start = bare_script(source), 0
    *suites, title = name.split(" > ")
    for suite in suites:
        start = next((at for at in _titled(suite, source) if at >= start), start)
    found = next((at for at in _titled(title, source) if at >= start), None)
    return None if found is None else source[found : end_of_expression(code, found)]


@lru_cache(maxsize=8)
def parse_python(source: str) -> ast.Module:
    """Empty if this interpreter cannot read it."""
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return ast.Module([], [])


@lru_cache(maxsize=8)
def bare_script(source: str) -> str:
    """JavaScript with spaces in place of its comments and strings."""
    return _COMMENT_OR_STRING.sub(lambda found: " " * len(found[0]), source)


def end_of_expression(code: str, start: int, stops: str = "") -> int:
    """Where the brackets around ``start`` close, or one of ``stops`` comes outside inner ones."""
    depth = 0
    for index in range(start, len(code)):
        depth += (code[index] in _OPENING) - (code[index] in _CLOSING)
        if depth < 0 or (depth == 0 and code[index] in stops):
            return index
    return len(code)


def _titled(title: str, source: str) -> Iterator[int]:
    pattern = rf"""\(\s*(["'`]){re.escape(title)}\1\s*,"""
    return (found.start(1) for found in re.finditer(pattern, source))


def _python_definition(name: str, source: str) -> str | None:
    node: ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef = parse_python(source)
    for part in name.partition("[")[0].split("::"):
        named = {
            child.name: child
            for child in node.body
            if isinstance(child, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef)
        }
        if part not in named:
            return None
        node = named[part]
    return ast.unparse(node)
