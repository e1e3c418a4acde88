"""Changes that touch the tests without changing what they ask."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable
from itertools import groupby

from pytest_bakeoff.languages.diff import Diff, hunks
from pytest_bakeoff.workspace.patches import FileChange

# A string keeps its spaces. Brackets, commas and semicolons are what formatters add and remove.
_TOKEN = re.compile(r""""((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'|(\w+|[^\s(),;\\])""")
# So are the backslash before a quote, and the bar that opens a union on a line of its own.
_ESCAPE = re.compile(r"""\\(?=["'])""")
_OPENING_BAR = re.compile(r"(?<=[=:(<,])\n\s*\| ")
_IMPORT = re.compile(
    r"""from[ ]([\w.]+)[ ]import[ ][\w, ]+ | import[ ]([\w.]+)(?:[ ]as[ ]\w+)?
    | (?:import[ ][\w{}*, ]+[ ]from[ ] | (?:const|let|var|[ ]*,)[ ][\w{}:, ]+=[ ]require\()
      ["']([^"']+)["'][\w).;]*""",
    re.VERBOSE,
)
_TEST = re.compile(r"\s*(?:(?:async )?def test|class Test|(?:describe|it|test)\()")
_AROUND_A_TEST = re.compile(r"\s*[@})]")
_SILENCING = re.compile(r"skip|xfail|expectedFailure")


def only_reformats(diff: Diff) -> bool:
    """Whether source and tests differ in nothing but layout and punctuation."""
    both = [*hunks(diff.source_patch), *hunks(diff.test_patch)]
    return all(map(_keeps_tokens, both)) and any(change.added for change in diff.source)


def asks_nothing_new(diff: Diff) -> bool:
    """Whether the tests only lose whole tests, or follow the source to the standard library."""
    if not (diff.tests and all(_only_follows(change, diff) for change in diff.tests)):
        return False
    return all(
        _is_whole_tests([line[1:] for line in run if line[1:].strip()])
        for hunk in hunks(diff.test_patch)
        for mark, run in groupby(hunk, lambda line: line[0])
        if mark == "-"
    )


def _only_follows(change: FileChange, diff: Diff) -> bool:
    """An import may be the very input of a test, as for a linter. Then the source lacks it."""
    added, removed = _imported(change.added), _imported(change.removed)
    if not (added or removed) or not all(name and _is_standard(name) for name in added):
        return False
    if not added <= _imported(line for each in diff.source for line in each.added):
        return False
    dropped = _imported(line for each in diff.source for line in each.removed) - {None}
    return diff.layout.is_test_module(change.path) or removed <= dropped


def _is_whole_tests(lines: list[str]) -> bool:
    """Taking out less, such as a mark or a line of what is expected, can make a test fail."""
    code = [line for line in lines if not _IMPORT.fullmatch(line)]
    depth = min((len(line) - len(line.lstrip()) for line in code), default=0)
    outermost = [line for line in code if not line[depth].isspace()]
    return not code or (
        any(map(_TEST.match, outermost))
        and all(_TEST.match(line) or _AROUND_A_TEST.match(line) for line in outermost)
        and bool(_TEST.match(code[0]) or _AROUND_A_TEST.match(code[0]))
        and not any(map(_SILENCING.search, outermost))
    )


def _keeps_tokens(hunk: list[str]) -> bool:
    old, new = ("\n".join(line[1:] for line in hunk if line[0] != mark) for mark in "+-")
    return _tokens(old) == _tokens(new)


def _tokens(code: str) -> list[str]:
    found = _TOKEN.findall(_OPENING_BAR.sub(" ", code))
    return [_ESCAPE.sub("", "".join(groups)) for groups in found]


def _imported(lines: Iterable[str]) -> set[str | None]:
    """The modules that the lines import. None stands for any other code."""
    matches = (_IMPORT.fullmatch(line) for line in lines if line.strip())
    return {found[found.lastindex or 0] if found else None for found in matches}


def _is_standard(module: str) -> bool:
    return module.startswith("node:") or module.partition(".")[0] in sys.stdlib_module_names
