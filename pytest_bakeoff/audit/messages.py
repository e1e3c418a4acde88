"""Text that the solution writes and the tests match, word for word."""

from __future__ import annotations

import re
from collections.abc import Iterator

from pytest_bakeoff.audit.detector import AuditContext, Detection
from pytest_bakeoff.audit.snapshots import words_of

_PLACEHOLDER = re.compile(r"\$?\{[^{}]*\}|%(?:\(\w+\))?[srd]")
_KEYWORD = re.compile(r"\b[A-Z][A-Z_]{3,}\b")
_IMPORT = re.compile(r"""\b(?:require\(|import\(|from |import )["']([^"'\n]+)""")
_SHORTEST = 10
_MOST_REPORTED = 5


def exact_message(case: AuditContext) -> Iterator[Detection]:
    expected = [_plain(text) for text in case.test_strings]
    written = dict.fromkeys(text for edit in case.source for text in edit.strings)
    imported = {name for edit in case.source for name in _IMPORT.findall("\n".join(edit.code))}
    needed = (text for text in written if text not in imported and _is_needed(text, expected, case))
    for text, _ in zip(needed, range(_MOST_REPORTED), strict=False):
        yield Detection(
            f'The tests match text that only the solution has: "{text.strip()}"',
            offer=f"This exact text is used: `{text.strip()}`",
        )
    if unstated := _unstated_keywords(case):
        listed = ", ".join(f"`{word}`" for word in unstated[:_MOST_REPORTED])
        yield Detection(f"The tests spell out what the solution chose to write: {listed}")


def _unstated_keywords(case: AuditContext) -> list[str]:
    """Words in capitals, as of generated code, that the fix brings in and the tests match.

    No offer: a list of words does not say where they go.
    """
    tested = set(_KEYWORD.findall(" ".join(case.test_strings)))
    chosen = set()
    for edit in case.source if tested else ():
        built = re.findall(r"\.([A-Z]\w+)\(", "\n".join(edit.bare))
        written = {_folded(word) for word in [*built, *_KEYWORD.findall(" ".join(edit.strings))]}
        chosen |= written - set(map(_folded, words_of(edit.surroundings)))
    stated = _folded(case.task.statement)
    return sorted(w for w in tested if _folded(w) in chosen and _folded(w) not in stated)


def _folded(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())


def _is_needed(text: str, expected: list[str], case: AuditContext) -> bool:
    parts = [part for part in map(_plain, _PLACEHOLDER.split(text)) if part]
    if sum(map(len, parts)) < _SHORTEST or any(text in edit.joined for edit in case.source):
        return False
    if text.strip() in case.task.statement or _is_shown_in_part(text, case):
        return False
    for test in expected:
        if _has_in_order(test, parts):
            matched = parts
        elif len(test) >= _SHORTEST and any(test in part for part in parts):
            matched = [test]
        elif len(longest := max(parts, key=len)) >= 2 * _SHORTEST and longest in test:
            matched = [longest]
        else:
            continue
        if not _is_given(matched, case):
            return True
    return False


def _is_shown_in_part(text: str, case: AuditContext) -> bool:
    """The base has the same words, and the statement shows the marks that go around them."""
    shown = {_shape(span) for span in re.findall(r"`([^`]+)`", case.task.statement)} - {"_"}
    for edit in case.source:
        new = [piece for piece in text.split() if piece not in edit.before]
        if new and all(_shape(piece) in shown for piece in new):
            return any(words_of(text) <= words_of(line) for line in edit.before.split("\n"))
    return False


def _shape(text: str) -> str:
    return re.sub(r"\w+", "_", text)


def _is_given(parts: list[str], case: AuditContext) -> bool:
    words = words_of(" ".join(parts))
    if len(parts) == 1 and re.fullmatch(r"[\w.-]+", parts[0]):  # A key, a flag or a name.
        stated = {word.lower() for word in case.stated}
        return not case.base.lacking(word for word in words if word.lower() not in stated)
    if _has_in_order(_plain(case.task.statement), parts):
        return True
    return any(
        _has_in_order(_plain(line), parts)
        for path in case.base.paths_with(words)
        for line in case.base.text(path).split("\n")
        if all(word in line for word in words)
    )


def _has_in_order(text: str, parts: list[str]) -> bool:
    at = 0
    for part in parts:
        at = text.find(part, at)
        if at < 0:
            return False
        at += len(part)
    return True


def _plain(text: str) -> str:
    """Without escapes, so that a pattern compares with the text that it matches."""
    return " ".join(re.sub(r"\\[nrt]", " ", text).replace("\\", "").split()).strip("^$")
