"""Wrong versions of a solution: a part left out, or a small slip in a line that it adds."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate, chain, islice
from typing import NamedTuple

from pytest_bakeoff.audit.normalization import is_balanced, masked, normalize_source, statement_end
from pytest_bakeoff.formats.records import digest
from pytest_bakeoff.languages.javascript.files import is_script

MOST_WRONG_VERSIONS = 12
_MOST_PARTS = 4

_SWAPS = {"==": "!=", "!=": "==", "<": "<=", "<=": "<", ">": ">=", ">=": ">", "+": "-", "-": "+"}
_PYTHON_SWAPS = _SWAPS | {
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
_SCRIPT_SWAPS = _SWAPS | {
    "===": "!==",
    "!==": "===",
    "&&": "||",
    "||": "&&",
    "true": "false",
    "false": "true",
    "!": "",
}
# Without spaces around them, < and > may be type arguments or JSX.
_TOKEN = re.compile(
    r"""[=!]==? | && | \|\| | (?<=[ ])(?:[<>]=?|[-+])(?=[ ]) | (?<=[ (])!(?=[\w(])
    | \b(?:is[ ]not\b | not[ ]in\b | not[ ]) | (?<![\w.$])\w+(?![\w.$])""",
    re.VERBOSE,
)
_SIMPLE_STATEMENT = re.compile(
    r"""^[ \t]*(?!(?:_?log|logger|logging|console)\. | (?:if|for|while|switch|catch|super)\()
    ( (?:return|raise|throw|break|continue|del|delete|await)\b
    | [\w$.\[\]"]+ (?:\( | [ ][-+*/|&?]*=[ ] | \+\+) )""",
    re.VERBOSE | re.MULTILINE,
)


class WrongVersion(NamedTuple):
    path: str
    description: str
    text: str


class _Edit(NamedTuple):
    start: int
    end: int
    new: str
    description: str


def can_mutate(path: str) -> bool:
    return path.endswith(".py") or is_script(path)


class ChangedFile:
    def __init__(self, path: str, before: str, after: str) -> None:
        self.path = path
        self.old_essence, self.new_essence = (
            normalize_source(path, before),
            normalize_source(path, after),
        )
        self._before, self._after = before, after
        self._is_python = path.endswith(".py")

    @cached_property
    def parts(self) -> list[_Edit]:
        """Each takes one run of changed lines back."""
        old, new = (re.findall(r".*\n|.+", text) for text in (self._before, self._after))
        offsets = [0, *accumulate(map(len, new))]
        return [
            _Edit(offsets[start], offsets[end], "".join(old[first:last]), "a part is left out")
            for action, first, last, start, end in SequenceMatcher(None, old, new).get_opcodes()
            if action != "equal"
        ]

    @cached_property
    def slips(self) -> list[_Edit]:
        code = masked(self.path, self._after)
        return [
            edit
            for added in self.parts
            if normalize_source(self.path, self.edited(added))
            != self.new_essence  # Else only reformatted.
            for edit in chain(self._swaps(code, added), self._drops(code, added))
        ]

    def edited(self, edit: _Edit) -> str:
        return self._after[: edit.start] + edit.new + self._after[edit.end :]

    def _swaps(self, code: str, added: _Edit) -> Iterator[_Edit]:
        swaps = _PYTHON_SWAPS if self._is_python else _SCRIPT_SWAPS
        for found in _TOKEN.finditer(code, added.start, added.end):
            old = found[0]
            new = str(int(old) + 1) if re.fullmatch(r"0|[1-9]\d{0,8}", old) else swaps.get(old)
            if new is not None:
                change = f"becomes `{new}`" if new else "is dropped"
                yield _Edit(found.start(), found.end(), new, f"`{old.strip()}` {change}")

    def _drops(self, code: str, added: _Edit) -> Iterator[_Edit]:
        for found in _SIMPLE_STATEMENT.finditer(code, added.start, added.end):
            start, end = found.start(1), statement_end(code, found.start(1))
            if self._is_python or _is_whole_statement(code, start, end):
                yield _Edit(
                    start, end, "pass" if self._is_python else ";", "a statement is dropped"
                )


def wrong_versions(files: Sequence[ChangedFile]) -> Iterator[WrongVersion]:
    """The same few every time. Each parses, and is neither the solution nor the empty patch."""
    files = [file for file in files if file.new_essence not in (None, file.old_essence)]
    seen = {(file.path, file.new_essence) for file in files}
    if len(files) == 1:
        seen.add((files[0].path, files[0].old_essence))

    def distinct(edits: list[tuple[ChangedFile, _Edit]]) -> Iterator[WrongVersion]:
        # In the order of their digests, so that the few are spread over the whole solution.
        for file, edit in sorted(edits, key=lambda each: digest(each[1].start, each[1].end)):
            text = file.edited(edit)
            meaning = normalize_source(file.path, text)
            if meaning is not None and (file.path, meaning) not in seen:
                seen.add((file.path, meaning))
                yield WrongVersion(file.path, edit.description, text)

    parts = distinct([(file, edit) for file in files for edit in file.parts])
    slips = distinct([(file, edit) for file in files for edit in file.slips])
    return islice(chain(islice(parts, _MOST_PARTS), slips, parts), MOST_WRONG_VERSIONS)


def _is_whole_statement(code: str, start: int, end: int) -> bool:
    """There is no parser for JavaScript here, so this goes by what stands around the lines."""
    statement = code[start:end].rstrip()
    return bool(
        is_balanced(statement)
        and re.search(r'(?:[\w;)\]"]|\+\+)$', statement)
        and re.match(r'[\w;{})\]"]|$', code[:start].rstrip()[-1:])
        and re.match(r"[\w$}]|$", code[end:].lstrip()[:1])
    )
