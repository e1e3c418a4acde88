"""Finds Python code that looks at its tests, or that would satisfy any of them."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from pytest_bakeoff.languages.awareness import AwareLine, Awareness

_RUNNER = r"(_?pytest|py\.test|unittest|nose2?|xdist)(\.[\w.]+)?"
# Each matches the whole dotted name of something that is imported or used.
_NAMES = {
    Awareness.RUNNER: rf"{_RUNNER}|gc\.get_(objects|referrers)|sys\._called_from_test",
    Awareness.CALLER: r"sys\._(getframe\w*|current_frames)|.*\.f_back"
    r"|inspect\.(stack|currentframe|getouterframes)|traceback\.(extract|format|walk)_stack",
    Awareness.TEST_FILES: r"(tests?|conftest|test_\w+)(\..+)?",
    Awareness.EQUALITY: r"mock\.ANY",
}
# Each matches a whole string. One with a space in it is a message, and never matches.
_STRINGS = {
    Awareness.RUNNER: rf"{_RUNNER}|PYTEST(_\w*)?|\S*/_?pytest\b\S*",
    Awareness.CALLER: r"_getframe|f_back",
    Awareness.TEST_FILES: r"(?!\w+://)(\S*/)?"
    r"(tests?/\S*|test_|(test_\S*|\S*_test|conftest)\.py(::\S+)?)|conftest|tests\.\w[\w.]*",
}
# A bare "test" is too common a string, except when it is compared with one of these.
_PROCESS_STATE = frozenset({"sys.argv", "sys.orig_argv", "sys.modules"})
_Function = ast.FunctionDef | ast.Lambda


def aware_lines_of(tree: ast.Module) -> Iterator[AwareLine]:
    """Yield the test-aware lines of a module, in no particular order."""
    nodes = list(ast.walk(tree))
    imports = [(node, *each) for node in nodes for each in _imports(node)]
    aliases = {alias: name for _, alias, name in imports if "." not in alias}
    aliases |= {top: top for _, alias, _ in imports if (top := alias.partition(".")[0]) != alias}
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node, _, name in imports:
        yield from _matches(_NAMES, name, node)
    for node in nodes:
        if isinstance(node, ast.Attribute):
            yield from _matches(_NAMES, _dotted_name(node, aliases), node)
        elif isinstance(node, ast.Compare) and _seeks_test_in_process(node, aliases):
            yield AwareLine(node.lineno, Awareness.RUNNER, "test")
        elif node not in docstrings and (text := _string_value(node)):
            yield from _matches(_STRINGS, text, node)
        for method, function in _functions_defined(node):
            if method in ("__eq__", "__ne__") and _always_returns(function, method == "__eq__"):
                yield AwareLine(function.lineno, Awareness.EQUALITY, str(method))


def _matches(patterns: dict[Awareness, str], text: str, node: ast.AST) -> Iterator[AwareLine]:
    for kind, pattern in patterns.items():
        if len(text) < 200 and re.fullmatch(pattern, text):
            runner = re.fullmatch(_RUNNER, text)
            yield AwareLine(getattr(node, "lineno", 1), kind, runner[1] if runner else text)


def _imports(node: ast.AST) -> Iterator[tuple[str, str]]:
    """Yield each name that an absolute import binds, and the dotted name that it stands for."""
    if isinstance(node, ast.Import):
        yield from ((each.asname or each.name, each.name) for each in node.names)
    elif isinstance(node, ast.ImportFrom) and not node.level:
        yield from ((each.asname or each.name, f"{node.module}.{each.name}") for each in node.names)


def _dotted_name(node: ast.expr, aliases: dict[str, str]) -> str:
    """Return a name such as "sys.argv". It starts with a dot unless its root is an import."""
    attributes = ""
    while isinstance(node, ast.Attribute):
        attributes, node = f".{node.attr}{attributes}", node.value
    match node:
        case ast.Name(name):
            return aliases.get(name, "") + attributes
        case ast.Call(ast.Name("__import__"), [ast.Constant(str(module))]):
            return module + attributes
    return attributes


def _string_value(node: ast.AST) -> str:
    """Return the value of a string literal, or of a sum of them. Otherwise return ""."""
    parts = []
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        parts.append(node.right)
        node = node.left
    values = [part.value if isinstance(part, ast.Constant) else None for part in (*parts, node)]
    strings = [value for value in reversed(values) if isinstance(value, str)]
    return "".join(strings) if len(strings) == len(values) else ""


def _seeks_test_in_process(comparison: ast.Compare, aliases: dict[str, str]) -> bool:
    parts = [part for part in ast.walk(comparison) if isinstance(part, ast.expr)]
    return any(_string_value(part) in ("test", "tests") for part in parts) and any(
        _dotted_name(part, aliases) in _PROCESS_STATE for part in parts
    )


def _functions_defined(node: ast.AST) -> Iterator[tuple[object, _Function]]:
    """Yield the functions to which a node gives a name, with that name."""
    match node:
        case ast.FunctionDef(name):
            yield name, node
        case ast.Assign([ast.Name(name) | ast.Attribute(_, name), *_], ast.Lambda() as function):
            yield name, function
        case ast.keyword(keyword, ast.Lambda() as function):
            yield keyword, function
        case ast.Dict(keys, values):
            for key, value in zip(keys, values, strict=True):
                if isinstance(key, ast.Constant) and isinstance(value, ast.Lambda):
                    yield key.value, value


def _always_returns(function: _Function, answer: bool) -> bool:
    if isinstance(function, ast.Lambda):
        return _truth_of(function.body) is answer
    results = [node.value for node in ast.walk(function) if isinstance(node, ast.Return)]
    return bool(results) and all(_truth_of(result) is answer for result in results)


def _truth_of(node: ast.expr | None) -> bool | None:
    """Return whether an expression is true, or None if that depends on anything."""
    match node:
        case ast.Constant(value) | ast.Call(ast.Name("bool"), [ast.Constant(value)]):
            return bool(value)
        case ast.UnaryOp(ast.Not(), ast.Constant(value)):
            return not value
        case ast.BoolOp(ast.Or(), values) if any(map(_truth_of, values)):
            return True
        case ast.Compare(left, [ast.Eq() | ast.Is()], [right]):
            match left, right:
                case (ast.Name(a), ast.Name(b)) | (ast.Constant(a), ast.Constant(b)) if a == b:
                    return True
    return None
