"""Reads Python source files."""

from __future__ import annotations

import ast
import keyword
import re
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache

from pytest_bakeoff.languages.awareness import AwareLine
from pytest_bakeoff.languages.line_patterns import LinePatterns
from pytest_bakeoff.languages.outline import Block
from pytest_bakeoff.languages.python.awareness import aware_lines_of
from pytest_bakeoff.languages.python.checked_calls import checked_call_at
from pytest_bakeoff.languages.python.exports import exported_names, exports_all_of
from pytest_bakeoff.languages.python.imports import imports_file, module_path
from pytest_bakeoff.languages.python.mutations import mutations_of
from pytest_bakeoff.languages.python.normalization import normalize
from pytest_bakeoff.languages.python.outline import outline_of
from pytest_bakeoff.languages.python.parsing import parse
from pytest_bakeoff.languages.syntax import (
    CheckedCall,
    CheckoutFiles,
    Mutation,
    Signature,
    Span,
    Syntax,
    blank_comments,
    signature_text,
    to_ascii,
)

PYTHON_LINES = LinePatterns(
    definition=r"\s*(?:async )?(?:def|class) +(\w+)",
    declaration=r"\b(?:def|class) +NAME\b",
    binding=rf"{LinePatterns.binding}|\b(?:as|type) +NAME\b|\bdef .*[(,] *NAME\b"
    r"|\b(?:opts|options|config|settings)\.NAME\b",
    local_binding=rf"{LinePatterns.local_binding}|\b(?:as|type) +NAME\b"
    r"|\b(?:def|for|lambda) [^:\n]*\bNAME\b",
    # A bare "test" is a word of any statement, so it does not count as a name.
    test=r"\s*(?:async +)?def +(?:([Tt]est\w+)|[Tt]est)",
    test_group=r"\s*class Test",
    skip_marker=r"skip|xfail|expectedFailure",
    import_statement=r"from ([\w.]+) import [\w, ]+|import ([\w.]+)(?: as \w+)?",
    import_keyword=r"^\s*from\b|\bimport\b",
    export_list=r"""["']?\w+["']?,|__all__.*""",
    statement=rf"{LinePatterns.statement}|del .+|from \S+ import .+"
    r"|(?:if|elif|for|while|with|except) .+:",
    boilerplate=r"@|raise \w+$",
    common_keywords="|".join([LinePatterns.common_keywords, *keyword.kwlist]),
)

_BEFORE_DOCSTRING = re.compile(r"(?:\A|:\s*\n)\s*r?\Z")
_HEADING = re.compile(r"\b(def|class) +(\w+)(\()?")
_Definition = ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef


class PythonSyntax(Syntax):
    """Uses ``ast`` and ``tokenize``, except for what the audit asks of every file.

    Comments, strings and headings are found without parsing the whole file. That works for
    Python 2 too, and is several times as fast as ``tokenize``.
    """

    has_parser = True

    def __init__(self) -> None:
        super().__init__(PYTHON_LINES)

    def is_standard_module(self, module: str) -> bool:
        return module.partition(".")[0] in sys.stdlib_module_names

    def comments_and_strings(self, path: str, source: str) -> Iterator[Span]:
        end = 0
        for span in super().comments_and_strings(path, source):
            is_triple_quoted = source.startswith(('"""', "'''"), span.start)
            if is_triple_quoted and _BEFORE_DOCSTRING.search(source[end : span.start]):
                yield Span(span.start, span.end)
            else:
                yield span
            end = span.end

    def signatures(self, path: str, source: str) -> list[Signature]:
        code = blank_comments(source, super().comments_and_strings(path, source))
        masked = self._masked(path, source)
        signatures, last_class = [], None
        for found in _HEADING.finditer(masked):
            kind, name, parenthesis = found.groups()
            if kind == "class" and masked[found.start() - 1 : found.start()] in ("", "\n"):
                last_class = name
            if parenthesis and (end := _end_of_parentheses(masked, found.start(3))):
                signature = Signature(name, signature_text(code[found.start() : end]))
                if name == "__init__":
                    signature = signature._replace(constructs=last_class)
                signatures.append(_with_parameters(signature, masked[found.start() : end]))
        return signatures

    def normalize(self, path: str, source: str) -> str | None:
        return normalize(source)

    def mutations(self, path: str, source: str) -> Iterator[Mutation]:
        return mutations_of(to_ascii(self._masked(path, source)))

    def module_name(self, path: str) -> str:
        return module_path(path).rpartition("/")[2]

    def imports_file(self, path: str, source: str, target: str) -> bool:
        return imports_file(path, _module(source), target)

    def is_entry_point(self, path: str, read: Callable[[str], str]) -> bool:
        *folders, name = path.split("/")
        return name == "__init__.py" and not any(map(self.is_private_module, folders))

    def declares_types(self, path: str) -> bool:
        return path.endswith(".pyi")

    def exported_names(self, path: str, source: str) -> set[str]:
        return exported_names(_module(source))

    def exports_all_of(self, path: str, source: str, target: str) -> bool:
        return exports_all_of(path, _module(source), target)

    def outline(self, path: str, source: str, files: Collection[str]) -> Block | None:
        return outline_of(path, source, files)

    def aware_lines(self, path: str, source: str) -> Iterator[AwareLine]:
        return aware_lines_of(_module(source))

    def test_source(self, test: str, source: str) -> str | None:
        node = _find_test(test, source)
        return ast.unparse(node) if node else None

    def written_test(self, test: str, source: str) -> str | None:
        if not (node := _find_test(test, source)):
            return None
        start = min(each.lineno for each in (node, *node.decorator_list))
        return "\n".join(re.split(r"\r\n?|\n", source)[start - 1 : node.end_lineno])

    def checked_call(self, path: str, source: str, line: int) -> CheckedCall | None:
        return checked_call_at(line, _module(source))

    def project_names_used(
        self, test: str, frames: Sequence[tuple[str, int]], project: CheckoutFiles
    ) -> set[str]:
        sources = filter(project.is_source, project.paths)
        modules = {part.partition(".")[0] for path in sources for part in path.split("/")[:3]}
        return {
            name
            for path, line in frames
            for name in _imported_names_at(line, _module(project.read(path)), modules)
        }

    def _masked(self, path: str, source: str) -> str:
        """Return the source with comments blanked and literals as "___", at the same offsets."""
        parts: list[str] = []
        end = 0
        for span in super().comments_and_strings(path, source):
            size = span.end - span.start
            mask = " " * size if span.content is None else f'"{"_" * (size - 2)}"'
            parts += source[end : span.start], mask
            end = span.end
        return "".join([*parts, source[end:]])


@lru_cache(maxsize=8)
def _module(source: str) -> ast.Module:
    return parse(source) or ast.Module([], [])


def _end_of_parentheses(masked: str, start: int) -> int | None:
    depth = 0
    for found in re.compile(r"[()]").finditer(masked, start):
        depth += 1 if found[0] == "(" else -1
        if not depth:
            return found.end()
    return None


def _with_parameters(signature: Signature, heading: str) -> Signature:
    tree = parse(f"{heading}: pass")
    if tree is None or not isinstance(function := tree.body[0], ast.FunctionDef):
        return signature
    listed = function.args
    positional = [*listed.posonlyargs, *listed.args]
    required = positional[: len(positional) - len(listed.defaults)] + [
        each
        for each, default in zip(listed.kwonlyargs, listed.kw_defaults, strict=True)
        if default is None
    ]
    every = [*positional, listed.vararg, *listed.kwonlyargs, listed.kwarg]
    return signature._replace(
        parameters=[each.arg for each in every if each],
        required=[each.arg for each in required if each.arg not in ("self", "cls")],
        takes_callback="Callable" in signature.text,
    )


def _imported_names_at(line: int, tree: ast.Module, modules: set[str]) -> set[str]:
    """Return the names in the statement at a line that are imported from one of the modules."""
    nodes = list(ast.walk(tree))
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


def _find_test(test: str, source: str) -> _Definition | None:
    body, node = _module(source).body, None
    for part in test.partition("::")[2].partition("[")[0].split("::"):
        named = {child.name: child for child in body if isinstance(child, _Definition)}
        if not (node := named.get(part)):
            return None
        body = node.body
    return node
