"""Other people's text, made fit to show."""

from __future__ import annotations

import re
from collections.abc import Sequence

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def without_colours(text: str) -> str:
    return _COLOUR.sub("", text)


def printable(text: str) -> str:
    """The text without colours, and with whatever else would steer a terminal spelled out."""
    plain = without_colours(text).replace("\r\n", "\n")
    return _UNPRINTABLE.sub(lambda found: ascii(found.group())[1:-1], plain)


def without_credentials(text: str) -> str:
    """The text with the user and password taken out of every HTTP URL in it."""
    return re.sub(r"(https?://)[^/\s]*@", r"\1", text)


def problem_with_name(name: str) -> str | None:
    """Why a task or an agent cannot be shown and selected by this name, with the remedy."""
    if name != name.strip():
        return "starts or ends with a space. Remove it."
    if _UNPRINTABLE.search(name) or re.search("[\t\n\u2028\u2029]", name):
        return "holds a control character. Remove it."
    return None


def one_line(text: str, limit: int = 200) -> str:
    line = printable(" ".join(text.split()))
    return line if len(line) <= limit else line[: limit - 3] + "..."


def last_lines(text: str, count: int = 15) -> str:
    """The end of a log, where the error usually is."""
    lines = [line[:300] for line in text.splitlines() if line.strip()]
    return printable("\n".join(lines[-count:]))


def pluralize(noun: str, number: int) -> str:
    return noun if number == 1 else f"{noun}s"


def counted(number: int, noun: str) -> str:
    """Return a number with its noun, such as "1 task" or "1,200 tasks"."""
    return f"{number:,} {pluralize(noun, number)}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def listing(names: Sequence[str], most: int = 5) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
