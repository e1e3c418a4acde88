"""Reads a project's configuration, where any value may be missing or of the wrong type."""

from __future__ import annotations

import configparser
import re
from contextlib import suppress
from typing import Any, TypeVar

Value = TypeVar("Value")


def parse_ini(text: str) -> dict[str, dict[str, str]]:
    """Return the sections of an INI file, or none if it is malformed."""
    parser = configparser.RawConfigParser(strict=False)
    with suppress(configparser.Error):
        parser.read_string(text)
        return {section: dict(parser.items(section)) for section in parser.sections()}
    return {}


def value_at(document: Any, keys: str, kind: type[Value]) -> Value:
    """Return the value at dotted ``keys``, or an empty one if it is missing or of another type."""
    for key in keys.split("."):
        document = document.get(key) if isinstance(document, dict) else None
    return document if isinstance(document, kind) else kind()


def lines_of(value: object) -> list[str]:
    """Return the entries of a list or of a multi-line string, without comments and blanks."""
    items = value if isinstance(value, list | tuple) else [value]
    lines = (line for item in items if isinstance(item, str) for line in item.splitlines())
    return [entry for line in lines if (entry := re.sub(r"(^|\s)#.*", "", line).strip())]
