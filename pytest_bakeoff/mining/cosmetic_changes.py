"""Recognises changes that touch the tests without changing what they check."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import groupby

from pytest_bakeoff.languages.diff import Diff, hunks
from pytest_bakeoff.languages.line_patterns import LinePatterns
from pytest_bakeoff.workspace.patches import FileChange

# A string keeps its spaces. Brackets, commas and semicolons are what formatters add and remove.
_TOKEN = re.compile(r""""((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'|(\w+|[^\s(),;\\])""")
# So is the backslash before a quote.
_ESCAPE = re.compile(r"""\\(?=["'])""")


def only_reformats(diff: Diff) -> bool:
    """Whether source and tests differ in nothing but layout and punctuation."""
    return any(change.added for change in diff.source) and all(
        _keeps_tokens(hunk, diff.syntax_of(change.path).lines)
        for change in [*diff.source, *diff.tests]
        for hunk in hunks(diff.sections[change.path])
    )


def checks_nothing_new(diff: Diff) -> bool:
    """Whether the tests only lose whole tests, or follow the source to the standard library."""
    if not (diff.tests and all(_only_follows_imports(change, diff) for change in diff.tests)):
        return False
    return all(
        _is_whole_tests([line[1:] for line in run], diff.syntax_of(change.path).lines)
        for change in diff.tests
        for hunk in hunks(diff.sections[change.path])
        for mark, run in groupby(hunk, lambda line: line[0])
        if mark == "-"
    )


def _only_follows_imports(change: FileChange, diff: Diff) -> bool:
    """Whether a test file gains nothing but standard imports that the source gains too.

    An import that the source lacks may be the input of a test, as for a linter.
    """
    syntax = diff.syntax_of(change.path)
    if not all(syntax.lines.imported_module(line) for line in change.added if line.strip()):
        return False
    added, removed = _imported(change.added, syntax.lines), _imported(change.removed, syntax.lines)
    if not (added or removed) or not all(m and syntax.is_standard_module(m) for m in added):
        return False
    if not added <= _imported((line for each in diff.source for line in each.added), syntax.lines):
        return False
    dropped = _imported((line for each in diff.source for line in each.removed), syntax.lines)
    return diff.layout.is_test_module(change.path) or removed <= dropped - {None}


def _is_whole_tests(lines: list[str], patterns: LinePatterns) -> bool:
    """Whether the lines are only whole tests and imports.

    Removing less, such as a mark or a line of what is expected, can make a test fail.
    """

    def is_heading(line: str) -> bool:
        return patterns.starts_test(line) or bool(re.match(patterns.test_group, line))

    code = [line for line in lines if line.strip() and not patterns.imported_module(line)]
    depth = min((len(line) - len(line.lstrip()) for line in code), default=0)
    outermost = [line for line in code if not line[depth].isspace()]
    return not code or (
        any(map(is_heading, outermost))
        and all(is_heading(x) or re.match(patterns.test_boundary, x) for x in [code[0], *outermost])
        and not any(re.search(patterns.skip_marker, line) for line in outermost)
    )


def _keeps_tokens(hunk: list[str], patterns: LinePatterns) -> bool:
    old, new = ("\n".join(line[1:] for line in hunk if line[0] != mark) for mark in "+-")
    return _tokens(old, patterns) == _tokens(new, patterns)


def _tokens(code: str, patterns: LinePatterns) -> list[str]:
    found = _TOKEN.findall(re.sub(patterns.optional_punctuation, " ", code))
    return [_ESCAPE.sub("", "".join(groups)) for groups in found]


def _imported(lines: Iterable[str], patterns: LinePatterns) -> set[str | None]:
    """Return the modules that the lines import. None stands for any other code."""
    return {patterns.imported_module(line) for line in lines if line.strip()}
