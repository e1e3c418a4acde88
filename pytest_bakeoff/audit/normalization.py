"""Source code, less what cannot change its behaviour: comments, types, imports and layout.

In doubt, more is taken out. That costs a wrong patch that is never tried, and no false report.
"""

from __future__ import annotations

import ast
import re
import threading
import warnings

_QUOTED = r""" "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*' """
_PYTHON_PROSE = re.compile(
    rf"""(?P<comment>\#[^\r\n]*) | (?P<quotes>"{{3}}|'{{3}})(?:\\.|[^\\])*?(?P=quotes)|{_QUOTED}""",
    re.VERBOSE | re.DOTALL,
)
_SCRIPT_PROSE = re.compile(
    rf"""(?P<comment>//[^\r\n]* | /\*.*?\*/) | `(?:\\.|[^`\\])*` | {_QUOTED}
    | (?:(?<=[(\[!]) | (?<=[=,:&|?][ ]) | (?<=return[ ]))
      /(?:\\. | \[(?:\\.|[^\]\\\n])*\] | [^/\\\[\n])+/""",
    re.VERBOSE | re.DOTALL,
)
_DECLARATION = re.compile(
    r"^[ \t]*(?:import\s|(?:export\s+)?(?:type\s+[\w{]|interface\s+\w|declare\s+\w))", re.MULTILINE
)
_ARGUMENTS = r"<(?:[^<>;]|<(?:[^<>;]|<[^<>;]*>)*>)*>"
_TYPE = rf"(?:(?:readonly|keyof|typeof)[ ])?(?:[\w.$]+|\"_*\")(?:{_ARGUMENTS})?(?:\[\w*\])*"
_ANNOTATION = re.compile(
    rf"""(?:(?<=[\w)\]}}])\??: | [ ](?:as|satisfies)[ ]) \s*{_TYPE}(?:\s*[|&]\s*{_TYPE})*
    | (?<=\w){_ARGUMENTS} | (?<=[\w)\]])!(?!=) | \b(?:readonly|private|protected|public)[ ]""",
    re.VERBOSE,
)
_BOOKKEEPING = re.compile(r"__(?:all|version|doc)__|(?:\w+\.)?(?:TYPE_CHECKING|overload)")
# The filters for warnings belong to the whole process.
_PARSING = threading.Lock()


def masked(path: str, text: str) -> str:
    """The text with comments blanked and literals as "___". Every offset stays the same."""

    def mask(found: re.Match[str]) -> str:
        return _blank(found[0]) if found["comment"] else f'"{"_" * (len(found[0]) - 2)}"'

    return (_PYTHON_PROSE if path.endswith(".py") else _SCRIPT_PROSE).sub(mask, text)


def normalize_source(path: str, text: str) -> str | None:
    """Equal for two versions of a file that must behave alike. None if it does not parse."""
    return _python_essence(text) if path.endswith(".py") else _script_essence(path, text)


def statement_end(code: str, start: int) -> int:
    """Where the first line ends that leaves no bracket open, in masked code."""
    depth = 0
    for found in re.compile(r"[][(){}\r\n]").finditer(code, start):
        depth += (found[0] in "([{") - (found[0] in ")]}")
        if depth <= 0 and found[0] in "\r\n":
            return found.start()
    return len(code)


def is_balanced(code: str) -> bool:
    expected = []
    for bracket in re.findall(r"[][(){}]", code):
        if bracket in "([{":
            expected.append(")]}"["([{".index(bracket)])
        elif not expected or expected.pop() != bracket:
            return False
    return not expected


def _blank(text: str) -> str:
    return re.sub(r"[^\r\n]", " ", text)


def _script_essence(path: str, text: str) -> str | None:
    code = masked(path, text)
    if not is_balanced(code):
        return None
    for found in _DECLARATION.finditer(code):
        start, end = found.start(), statement_end(code, found.start())
        while continued := re.compile(r"\s*[|&?:]").match(code, end):
            end = statement_end(code, continued.end())
        code = code[:start] + _blank(code[start:end]) + code[end:]
    if "ts" in path.rpartition(".")[2]:
        code = _ANNOTATION.sub(lambda found: _blank(found[0]), code)
    # Formatters add and remove parentheses, commas and semicolons, and change quotes.
    tokens = re.finditer(r'"_*"|\w+|[^\s(),;]', code)
    return " ".join(text[each.start() : each.end()].strip("'\"") for each in tokens)


def _python_essence(text: str) -> str | None:
    try:
        with _PARSING, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(text.encode(errors="surrogateescape"))
        return ast.dump(_Stripper().generic_visit(tree))
    except (SyntaxError, ValueError, RecursionError):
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
