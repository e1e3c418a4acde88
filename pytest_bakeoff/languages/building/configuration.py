"""Reading a project's configuration, where any value may be missing or of the wrong kind."""

from __future__ import annotations

import configparser
import re
from contextlib import suppress
from typing import Any, TypeVar

Value = TypeVar("Value")


def parse_ini(text: str) -> dict[str, dict[str, str]]:
    parser = configparser.RawConfigParser(strict=False)
    with suppress(configparser.Error):
        parser.read_string(text)
        return {section: dict(parser.items(section)) for section in parser.sections()}
    return {}


def dig(document: Any, keys: str, kind: type[Value]) -> Value:
    """The value at dotted ``keys``, or an empty one if it is missing or of another kind."""
    for key in keys.split("."):
        document = document.get(key) if isinstance(document, dict) else None
    return document if isinstance(document, kind) else kind()


def lines_of(value: object) -> list[str]:
    """The entries of a setting that is either a list or a text with one on each line."""
    items = value if isinstance(value, list | tuple) else [value]
    lines = (line for item in items if isinstance(item, str) for line in item.splitlines())
    return [entry for line in lines if (entry := re.sub(r"(^|\s)#.*", "", line).strip())]
