"""Placeholders in a shell command.

A value is never pasted into the command. It goes into a shell variable, and the placeholder
becomes a reference to that variable, quoted to suit the place where it stands.
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping

NAMES = ("prompt", "prompt_file", "repo", "model", "agents_dir", "mcp_config", "trajectory_file")

_PLACEHOLDER = re.compile(r"\{(" + "|".join(NAMES) + r")\}")
_HERE_DOCUMENT = re.compile(r"""<<-?[ \t]*(?:'([^'\n]*)'|"([^"\n]*)"|\\(\w+)|(\w+))""")
_INNER_SHELL = re.compile(
    r"((?:ba|z|da)?sh +(?:-\w+ +)*-\w*c\w* +)"
    r"""((?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.)+)(?![^\s;&|<>)])""",
    re.DOTALL,
)
_REFERENCE = {"'": "'\"{}\"'", '"': "{}", "<<": "{}"}


def placeholders(command: str) -> set[str]:
    """Return the names that a command uses.

    Raises ValueError, with a remedy, if it cannot be filled.
    """
    scanner = _Scanner(command)
    scanner.rewrite()
    return scanner.used


def fill(command: str, values: Mapping[str, str]) -> str:
    """Return a script for /bin/sh in which every placeholder yields its value as literal text."""
    scanner = _Scanner(command)
    body = scanner.rewrite()
    settings = [f"bakeoff_{name}={shlex.quote(values[name])}\n" for name in sorted(scanner.used)]
    settings += [f"export bakeoff_{name}\n" for name in sorted(scanner.exported)]
    return "".join(settings) + body + "\n"


class _Scanner:
    """Follows just enough of the shell's syntax to know how each place is quoted."""

    def __init__(self, command: str) -> None:
        self.used: set[str] = set()
        # Those that a shell started by the command must find in its environment.
        self.exported: set[str] = set()
        self._command = command
        self._position = 0
        self._written: list[str] = []

    def rewrite(self) -> str:
        try:
            self._scan("")
        except RecursionError:
            raise ValueError("the command is nested too deeply. Move it into a script.") from None
        return "".join(self._written)

    def _scan(self, opener: str) -> None:
        closer = {"(": ")", "<<": "", "": ""}.get(opener, opener)
        unquoted = opener not in _REFERENCE
        documents: list[re.Match[str]] = []
        while self._position < len(self._command):
            rest = self._command[self._position : self._position + 3]
            if found := _PLACEHOLDER.match(self._command, self._position):
                self.used.add(found[1])
                self._written.append(
                    _REFERENCE.get(opener, '"{}"').format(f"${{bakeoff_{found[1]}}}")
                )
                self._position = found.end()
            elif rest[0] == closer:
                self._copy(1)
                return
            elif opener == "'":
                self._copy(1)
            elif rest[0] == "\\" or rest.startswith("${"):
                self._copy(2)
            elif rest.startswith("$("):
                self._copy(2)
                self._scan("(")
            elif rest[0] == "`" or (unquoted and rest[0] in "'\"("):
                self._copy(1)
                self._scan(rest[0])
            elif unquoted and (found := self._inner_shell()):
                self._inner_script(found)
            elif unquoted and rest[0] == "#" and self._at_start_of_word():
                self._copy(len(self._command[self._position :].partition("\n")[0]))
            elif unquoted and (found := _HERE_DOCUMENT.match(self._command, self._position)):
                documents.append(found)
                self._copy(len(found[0]))
            else:
                self._copy(1)
                while rest[0] == "\n" and documents:
                    self._here_document(documents.pop(0))
        if closer:
            raise ValueError(f"the command has an unclosed {opener}. Close it.")

    def _inner_shell(self) -> re.Match[str] | None:
        starts_name = self._at_start_of_word() or self._command[self._position - 1] == "/"
        found = _INNER_SHELL.match(self._command, self._position) if starts_name else None
        return found if found and "{prompt}" in found[2] else None

    def _inner_script(self, found: re.Match[str]) -> None:
        """Rewrite the script given to ``sh -c``, so that no value is pasted into it either."""
        pieces = re.findall(r"""'[^']*'|\\.|("(?:[^"\\]|\\.)*")""", found[2], re.DOTALL)
        if re.search("[$`]", "".join(pieces)):
            raise ValueError(
                "{prompt} stands in a script for another shell that also holds $ or `. "
                "Put that script in single quotes."
            )
        inner = _Scanner(shlex.split(found[2])[0])
        self._written.append(found[1] + shlex.quote(inner.rewrite()))
        self.used |= inner.used
        self.exported |= inner.used
        self._position = found.end()

    def _here_document(self, opening: re.Match[str]) -> None:
        word = next(group for group in opening.groups() if group is not None)
        end = re.compile(rf"^\t*{re.escape(word)}$|\Z", re.MULTILINE)
        ending = end.search(self._command, self._position)
        assert ending is not None
        body = self._command[self._position : ending.start()]
        if opening[4]:
            inner = _Scanner(body)
            inner._scan("<<")
            self.used |= inner.used
            body = "".join(inner._written)
        elif found := _PLACEHOLDER.search(body):
            raise ValueError(
                f"{found[0]} stands in a quoted here-document, where the shell expands nothing. "
                f"Write <<{word} without quotes."
            )
        self._written.append(body + ending[0])
        self._position = ending.end()

    def _at_start_of_word(self) -> bool:
        return self._position == 0 or self._command[self._position - 1] in " \t\n;&|("

    def _copy(self, length: int) -> None:
        self._written.append(self._command[self._position : self._position + length])
        self._position += length
