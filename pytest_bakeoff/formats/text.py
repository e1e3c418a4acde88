"""Formatting text for display, including untrusted text."""

from __future__ import annotations

import re
from collections.abc import Sequence

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def without_colours(text: str) -> str:
    return _COLOUR.sub("", text)


def printable(text: str) -> str:
    """Return the text without colours, and with other control characters escaped."""
    plain = without_colours(text).replace("\r\n", "\n")
    return _UNPRINTABLE.sub(lambda found: ascii(found.group())[1:-1], plain)


def without_credentials(text: str) -> str:
    """Return the text with the user and password taken out of every HTTP URL in it."""
    return re.sub(r"(https?://)[^/\s]*@", r"\1", text) if "@" in text else text


def problem_with_name(name: str) -> str | None:
    """Return why a task or agent cannot have this name, with the remedy, or None."""
    if name != name.strip():
        return "starts or ends with a space. Remove it."
    if _UNPRINTABLE.search(name) or re.search("[\t\n\u2028\u2029]", name):
        return "holds a control character. Remove it."
    return None


def one_line(text: str, limit: int = 200) -> str:
    """Return the text as one printable line of at most ``limit`` characters."""
    line = printable(" ".join(text.split()))
    return line if len(line) <= limit else line[: limit - 3] + "..."


def last_lines(text: str, count: int = 15) -> str:
    """Return the end of a log, where the error usually is."""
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
    """Join names with commas, and give only a count for those after the first ``most``."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def without_middle(text: str, limit: int) -> str:
    """Return the text, or if it is over ``limit`` characters, its start and its end."""
    if len(text) <= limit:
        return text
    half = limit // 2
    gap = f"[... {counted(len(text) - 2 * half, 'character')} left out ...]"
    return f"{text[:half]}\n{gap}\n{text[-half:]}"
