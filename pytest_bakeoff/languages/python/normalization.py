"""Reduces Python code to what can bear on its behaviour."""

from __future__ import annotations

import ast
import re

from pytest_bakeoff.languages.python.parsing import parse

_BOOKKEEPING = re.compile(r"__(?:all|version|doc)__|(?:\w+\.)?(?:TYPE_CHECKING|overload)")


def normalize(source: str) -> str | None:
    """Return the syntax tree without docstrings, types and imports. None if it does not parse."""
    tree = parse(source.encode(errors="surrogateescape"))
    try:
        return None if tree is None else ast.dump(_Stripper().generic_visit(tree))
    except RecursionError:
        return None


class _Stripper(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> ast.AST | None:
        if _is_inert(node):
            return None
        match node:
            case ast.AnnAssign(target=target, value=ast.expr() as value):
                node = ast.Assign([target], value)
            case ast.Call(func=ast.Name("cast") | ast.Attribute(attr="cast"), args=[_, value]):
                return self.visit(value)
            case ast.arg():
                node.annotation = None
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                node.returns = None
                match node.body[-1]:
                    case ast.Return(None | ast.Constant(None)):
                        node.body.pop()
        return self.generic_visit(node)


def _is_inert(node: ast.AST) -> bool:
    match node:
        case ast.Import() | ast.ImportFrom() | ast.Pass() | ast.Expr(ast.Constant()):
            return True
        case ast.AnnAssign(value=None):
            return True
        case ast.Assign(value=ast.Call(ast.Name("TypeVar") | ast.Attribute(attr="TypeVar"))):
            return True
        case (
            ast.Assign(targets=[mark])
            | ast.If(test=mark, orelse=[])
            | ast.FunctionDef(decorator_list=[mark, *_])
        ):
            return bool(_BOOKKEEPING.fullmatch(ast.unparse(mark)))
    return False
