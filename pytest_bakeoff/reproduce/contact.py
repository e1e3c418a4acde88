"""Whether a failed test touched the project's code. Importing it is not enough."""

from __future__ import annotations

import ast
import posixpath
import re

from pytest_bakeoff.grading.generated_tests import GeneratedTests
from pytest_bakeoff.languages.definitions import (
    bare_script,
    definition,
    end_of_expression,
    parse_python,
)
from pytest_bakeoff.languages.javascript.files import SCRIPT_SUFFIXES
from pytest_bakeoff.languages.suite_run import SuiteRun
from pytest_bakeoff.languages.test_ids import file_of

_NAME = r"[A-Za-z_$][\w$]*"
_USE = re.compile(rf"(?:(?<![\w$.])|(?<=\.\.\.)|(?<=this\.)){_NAME}")
_IMPORT = re.compile(r"""\bimport\s+([^;'"()]+?)\s+from\s*["']([^"']+)""")
_LOAD = re.compile(r"""\b(?:require|import)\(\s*["']([^"']+)""")
_BINDING = re.compile(
    rf"(\{{[^{{}}=]*\}}|\[[^][=]*\]|{_NAME})(?:\s*:[^=;\n(){{}}]+)?\s*=(?![=>])\s*"
    rf"|\b(?:function\*?|class)\s+({_NAME})"
)


def raised_in_project(test: str, run: SuiteRun, candidate: GeneratedTests) -> str | None:
    """The file and line, if the innermost of the checkout's frames is the project's."""
    for path, line in run.frames.get(test, [])[-1:]:
        if _is_project(path, candidate):
            return f"{path}:{line}"
    return None


def contact(test: str, run: SuiteRun, candidate: GeneratedTests) -> str | None:
    """How it touched the project, in words; None if it did not."""
    if place := raised_in_project(test, run, candidate):
        return f"it fails at {place}"
    frames = run.frames.get(test, [])
    for path in [*run.called.get(test, []), *(path for path, _ in frames)]:
        if _is_project(path, candidate):
            return f"it calls {path}"
    if file_of(test).endswith(".py"):
        used = {name for path, line in frames for name in _python_uses(path, line, candidate)}
    else:
        used = _script_uses(test, frames, candidate)
    return f"it uses the project through {min(used)}" if used else None


def _is_project(path: str, candidate: GeneratedTests) -> bool:
    """A built copy of the source is in no tree, and counts too."""
    return not (path in candidate.files or candidate.layout.is_test(path))


def _python_uses(path: str, line: int, candidate: GeneratedTests) -> set[str]:
    """The project's names in the failing statement. A constant or compiled code leaves no call."""
    sources = filter(candidate.layout.is_source, candidate.store.files(candidate.tree))
    modules = {part.partition(".")[0] for each in sources for part in each.split("/")[:3]}
    nodes = list(ast.walk(parse_python(candidate.source(path))))
    imported = {
        (alias.asname or alias.name).partition(".")[0]
        for node in nodes
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
        if (getattr(node, "module", None) or alias.name).partition(".")[0] in modules
    }
    return imported & {
        name.id
        for node in nodes
        if isinstance(node, ast.Assert | ast.Expr | ast.Assign)
        and node.lineno <= line <= (node.end_lineno or 0)
        for name in ast.walk(node)
        if isinstance(name, ast.Name)
    }


def _script_uses(test: str, frames: list[tuple[str, int]], candidate: GeneratedTests) -> set[str]:
    """The names in the test that come from the project, directly or through other names."""
    path = file_of(test)
    source = candidate.source(path)
    failing = [line for each, line in frames if each == path]
    lines = source.split("\n")
    body = definition(test, source) or "\n".join(
        text for line in failing for text in lines[line - 1 : line]
    )
    loaded = {name for name in _LOAD.findall(body) if _is_project_module(name, path, candidate)}
    return loaded or _project_names(path, candidate) & set(_USE.findall(bare_script(body)))


def _project_names(path: str, candidate: GeneratedTests) -> set[str]:
    source = candidate.source(path)
    code = bare_script(source)
    names = {
        name
        for bound, module in _IMPORT.findall(source)
        if _is_project_module(module, path, candidate)
        for name in re.findall(_NAME, bound)
    }
    for _ in range(2):  # A function may be written after its use.
        for found in _BINDING.finditer(code):
            start, end = found.end(), end_of_expression(code, found.end(), ";\n")
            loaded = _LOAD.findall(source[start:end])
            if names.intersection(_USE.findall(code[start:end])) or any(
                _is_project_module(module, path, candidate) for module in loaded
            ):
                names.update(re.findall(_NAME, found[1] or found[2]))
    return names


def _is_project_module(module: str, importer: str, candidate: GeneratedTests) -> bool:
    files = candidate.store.files(candidate.tree)
    if module.startswith("."):
        target = posixpath.normpath(posixpath.join(posixpath.dirname(importer), module))
        endings = (
            "",
            *(f"{part}.{suffix}" for part in ("", "/index") for suffix in SCRIPT_SUFFIXES),
        )
        found = next((target + end for end in endings if target + end in files), target)
        return _is_project(found, candidate)
    package = re.escape("/".join(module.split("/")[: 1 + module.startswith("@")]))
    return module.startswith(("@/", "~/", "#", "src/")) or any(
        re.search(rf'"name"\s*:\s*"{package}"', candidate.source(path))
        for path in files
        if posixpath.basename(path) == "package.json" and _is_project(path, candidate)
    )
