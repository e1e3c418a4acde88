"""Finds the small mistakes that could be made in Python code."""

from __future__ import annotations

import ast
import io
import re
import tokenize
from collections.abc import Iterator
from itertools import accumulate

from pytest_bakeoff.languages.python.parsing import parse
from pytest_bakeoff.languages.syntax import OPERATOR_SWAPS, Mutation, next_integer

_SWAPS = OPERATOR_SWAPS | {
    "and": "or",
    "or": "and",
    "True": "False",
    "False": "True",
    "is not": "is",
    "is": "is not",
    "not in": "in",
    "in": "not in",
    "not ": "",
}
_SEVERAL_TOKENS = re.compile(r"is not\b|not in\b|not ")
# Tests seldom check logging or calls to the base class.
_NOT_WORTH_DROPPING = re.compile(r"(?:_?log|logger|logging|console)\.|super\(")


def mutations_of(code: str) -> Iterator[Mutation]:
    """Yield the mutations of ASCII code whose comments and strings are masked."""
    lines = io.StringIO(code, newline="").readlines()
    starts = [0, *accumulate(map(len, lines))]
    if (tree := parse(code)) is None:
        return
    end = 0
    for token in tokenize.generate_tokens(io.StringIO(code, newline=None).readline):
        if token.type not in (tokenize.OP, tokenize.NAME, tokenize.NUMBER):
            continue
        start = starts[token.start[0] - 1] + token.start[1]
        several = _SEVERAL_TOKENS.match(code, start)
        old = several[0] if several else token.string
        is_sign = old in ("+", "-") and code[start + 1 : start + 2] != " "
        new = _SWAPS.get(old, next_integer(old))
        if start >= end and new is not None and not is_sign:
            end = start + len(old)
            yield Mutation.of_token(start, old, new)
    for node in ast.walk(tree):
        if isinstance(node, ast.stmt) and _is_droppable(node):
            start = starts[node.lineno - 1] + node.col_offset
            end = starts[(node.end_lineno or node.lineno) - 1] + (node.end_col_offset or 0)
            if not _NOT_WORTH_DROPPING.match(code, start):
                yield Mutation.of_statement(start, end, "pass")


def _is_droppable(node: ast.stmt) -> bool:
    match node:
        case ast.Return() | ast.Raise() | ast.Break() | ast.Continue() | ast.Delete():
            return True
        case ast.Expr(ast.Call() | ast.Await()) | ast.AugAssign():
            return True
        case ast.Assign(targets=[target, *_]):
            return not isinstance(target, ast.Tuple)
    return False
