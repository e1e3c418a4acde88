"""What a patch adds to a Python or JavaScript file, with code, strings and prose told apart."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from pytest_bakeoff.languages.javascript.files import is_script

_QUOTED = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""
_PYTHON = re.compile(rf"""\#[^\n]*|\"\"\".*?\"\"\"|'''.*?'''|{_QUOTED}""", re.DOTALL)
_PATTERN = r"/(?:(?<=[(,=]/)|(?<=[,=] /))(?:[^/\\\n]|\\.)+/"
_SCRIPT = re.compile(rf"//[^\n]*|/\*.*?\*/|`(?:[^`\\]|\\.)*`|{_QUOTED}|{_PATTERN}", re.DOTALL)
_HUNK = re.compile(r"^@@ -(\d+)(,0)?.*\n", re.MULTILINE)
_JOINT = re.compile(r"\s*(?:\+\s*)?[rf]{0,2}")
_NEARBY, _DEEPEST = 5, 100


@dataclass(frozen=True)
class Edit:
    """``before`` is the file at the base, and ``patch`` its part of the patch."""

    path: str
    before: str
    patch: str

    @cached_property
    def code(self) -> list[str]:
        """The added lines, without comments and docstrings."""
        return self._added_among(self._parts[0])

    @cached_property
    def bare(self) -> list[str]:
        """The same lines, with their strings emptied too."""
        return self._added_among(self._parts[1])

    @property
    def strings(self) -> list[str]:
        """The added lines of string literals, as written. Adjacent literals count as one."""
        return self._parts[2]

    @cached_property
    def joined(self) -> str:
        """The old file, with adjacent literals as one."""
        return re.sub(rf"[\"'`](?=[\s+]){_JOINT.pattern}[\"'`]", "", self.before)

    @cached_property
    def removed(self) -> list[str]:
        lines = self.patch.partition("\n@@")[2].split("\n")
        return [line[1:].strip() for line in lines if line.startswith("-")]

    @property
    def code_after(self) -> str:
        """The new file, as far as the patch reaches, without comments and docstrings."""
        return self._parts[0]

    @cached_property
    def surroundings(self) -> str:
        """The old lines around each change, and the headings of the blocks that it is in."""
        old = self.before.split("\n")
        lines = []
        for start, body in self._hunks():
            first = next(at for at, line in enumerate(body) if line[0] != " ")
            lines += old[max(0, start - _NEARBY) : start + len(body) + _NEARBY]
            depth = _indent(body[first][1:]) if body[first][1:].strip() else _DEEPEST
            for line in reversed(old[: start + first]):
                if not depth:
                    break
                if re.match(r"\s*\w", line) and _indent(line) < depth:
                    depth = _indent(line)
                    lines.append(line)
        return "\n".join(lines)

    def _added_among(self, text: str) -> list[str]:
        lines = text.split("\n")
        return [lines[number].strip() for number in self._after[1]]

    @cached_property
    def _after(self) -> tuple[str, list[int]]:
        """The new text, and the numbers of its added lines."""
        old, taken = self.before.split("\n"), 0
        new: list[str] = []
        added = []
        for start, body in self._hunks():
            new += old[taken:start]
            taken = start
            for line in body:
                if line[0] == "+":
                    added.append(len(new))
                else:
                    taken += 1
                if line[0] != "-":
                    new.append(line[1:])
        # Enough to close a docstring that the last hunk ends in.
        return "\n".join(new + old[taken : taken + 100]), added

    def _hunks(self) -> Iterator[tuple[int, list[str]]]:
        parts = _HUNK.split(self.patch)
        for start, only_adds, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
            lines = [line for line in body.split("\n") if line.startswith((" ", "+", "-"))]
            yield int(start) - (0 if only_adds else 1), lines

    @cached_property
    def _parts(self) -> tuple[str, str, list[str]]:
        text, added = self._after[0], set(self._after[1])
        code: list[str] = []
        bare: list[str] = []
        strings: list[str] = []
        end = line = 0
        can_go_on = False
        for found in (_SCRIPT if is_script(self.path) else _PYTHON).finditer(text):
            gap, token, end = text[end : found.start()], found[0], found.end()
            line += gap.count("\n")
            breaks = "\n" * token.count("\n")
            marks = 3 if token.startswith(('"""', "'''")) else 1
            is_docstring = marks == 3 and re.search(r"(?:\A|:\s*\n)\s*r?\Z", gap)
            if is_docstring or token.startswith(("#", "//", "/*")):
                code += gap, breaks
                bare += gap, breaks
            else:
                code += gap, token
                bare += gap, '""' + breaks
                rows = enumerate(token[marks:-marks].split("\n"), line)
                new = [row for number, row in rows if number in added and row.strip()]
                if new and can_go_on and _JOINT.fullmatch(gap):
                    strings[-1] += new.pop(0)
                else:
                    can_go_on = bool(new)
                strings += new
            line += len(breaks)
        return "".join([*code, text[end:]]), "".join([*bare, text[end:]]), strings


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def squeezed(code: str) -> str:
    """Without what formatters and bundlers change."""
    return re.sub(r"[\s;]+", "", code).replace("'", '"')
