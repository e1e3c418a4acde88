"""Finds the line of each key in a JSON text, which the parsers do not give."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

STRING = r'"(?:[^"\\]|\\.)*"'
_TOKEN = re.compile(rf"({STRING})(\s*:)?|[{{}}]")


class Key(NamedTuple):
    # The keys of the objects around it, and then its own.
    path: tuple[str, ...]
    line: int
    # Whether its object has it twice. A parser silently keeps only the last.
    is_repeated: bool


def keys_in(text: str) -> Iterator[Key]:
    """Yield the keys of a valid JSON text, in order."""
    open_objects: list[dict[str, None]] = []
    line, counted = 1, 0
    for token in _TOKEN.finditer(text):
        if token[0] == "{":
            open_objects.append({})
        elif token[0] == "}":
            open_objects.pop()
        elif token[2]:
            line += text.count("\n", counted, token.start())
            counted = token.start()
            name, seen = json.loads(token[1]), open_objects[-1]
            is_repeated = name in seen
            seen.pop(name, None)
            seen[name] = None
            yield Key(tuple(next(reversed(keys)) for keys in open_objects), line, is_repeated)
