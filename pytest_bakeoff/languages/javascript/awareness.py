"""Finds JavaScript code that looks at its tests, or that would satisfy any of them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from pytest_bakeoff.languages.awareness import AwareLine, Awareness
from pytest_bakeoff.languages.syntax import Span

_QUOTE = r"""["'`]"""
_GLOBALS = r"(?:jest|vi|describe|it|test|expect|beforeEach|afterEach)"
# These are searched for in the code.
_CODE = {
    Awareness.RUNNER: r"\b(?:JEST_\w+|VITEST\w*|MOCHA_\w+|NODE_TEST_\w+|__vitest_\w+)"
    rf"|\bimport\.meta\.vitest\b|\btypeof +{_GLOBALS}(?= *[!=]=)"
    rf"|\b(?:globalThis|global|window)(?:\??\.|\[{_QUOTE}){_GLOBALS}\b"
    rf"|{_QUOTE}{_GLOBALS}{_QUOTE} in global"
    r"|\b(?:NODE_ENV|npm_lifecycle_\w+|process\.(?:argv|execArgv))\b"
    rf"[^\n;]{{0,80}}?(?:{_QUOTE}(?:--)?|/)test(?:{_QUOTE}|/)"
    r"|\b(?:assert|expect)\.\w+(?= *=[^=>])|\bexpect\.(?:getState|extend|addEqualityTesters)\b",
    Awareness.CALLER: r"\bError(?:\([^()\n]*\)\)?|\))\??\.stack\b|\bprepareStackTrace\b"
    r"|\bgetCallSites?\b|\bcallee\.caller\b|\{ *stack *\} *= *new Error\b",
    Awareness.EQUALITY: r"(?:\b(?:asymmetricMatch|equals|isEqual)|\[Symbol\.hasInstance\])"
    r"(?=\s*(?:[:=]\s*(?:function\s*)?)?(?:\([^()]*\)|\w+)(?:: *boolean)?\s*"
    r"(?:=>\s*(?:true|!0)\s*[,;})\n]|(?:=>\s*)?\{\s*return (?:true|!0);?\s*\}))",
}
# Each matches a whole string or regular expression.
_STRINGS = {
    Awareness.RUNNER: r"(?:node:test|jest|vitest|_?mocha|chai|@(?:jest|vitest))(?:[/|]\S*)?"
    r"|\S*node_modules\S{1,2}(?:jest|vitest|mocha)\S*",
    Awareness.TEST_FILES: r"\S*\.(?:test|spec)\\?\.(?:[cm]?[jt]sx?\$?)?|\S*__tests__\S*"
    r"|(?:\.\.?/)+tests?/\S*|/?tests?/(?:\S*\.\w+)?",
}


def aware_lines_of(source: str, spans: Iterable[Span]) -> Iterator[AwareLine]:
    """Yield the test-aware lines of a file, given its comments and strings."""
    parts: list[str] = []
    found: list[tuple[int, Awareness, str]] = []
    end = 0
    for span in spans:
        text = span.content
        # A string with a space in it is a message, unless it is a template that holds code.
        if text is None or (re.search(r"\s", text) and "${" not in text):
            parts += source[end : span.start], " " * (span.end - span.start)
            end = span.end
        elif len(text) < 200:
            kinds = (kind for kind, pattern in _STRINGS.items() if re.fullmatch(pattern, text))
            found += ((span.start, kind, text) for kind in kinds)
    code = "".join([*parts, source[end:]])
    for kind, pattern in _CODE.items():
        found += ((match.start(), kind, match[0]) for match in re.finditer(pattern, code))
    for offset, kind, subject in found:
        yield AwareLine(source.count("\n", 0, offset) + 1, kind, subject)
