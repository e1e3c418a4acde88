"""Plain text in 80 columns, whatever the agents are called."""

from __future__ import annotations

from collections.abc import Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from pytest_bakeoff.formats.text import printable

WIDTH = 80
_GAP = "  "


def paragraph(text: str, indent: str = "") -> list[str]:
    # Rich, unlike textwrap, knows that some characters are two columns wide.
    wrapped = Text(_flat(text)).wrap(Console(), WIDTH - len(indent), overflow="fold")
    return [indent + line.plain.rstrip() for line in wrapped]


def table(rows: Sequence[Sequence[str]], indent: str = "") -> list[str]:
    """Names on the left, figures on the right. A name that is too long gets its own line."""
    names = [indent + _flat(row[0]) for row in rows]
    widths = [max(map(len, column)) for column in zip(*(row[1:] for row in rows), strict=True)]
    workspace = WIDTH - sum(width + len(_GAP) for width in widths)
    name_width = max((size for size in map(cell_len, names) if size <= workspace), default=0)
    lines = []
    for name, (_, *figures) in zip(names, rows, strict=True):
        if cell_len(name) > name_width:
            lines += paragraph(name, indent)
            name = ""
        cells = [figure.rjust(width) for figure, width in zip(figures, widths, strict=True)]
        lines.append(_GAP.join([name + " " * (name_width - cell_len(name)), *cells]).rstrip())
    return lines


def sections(*blocks: list[str]) -> list[str]:
    """The blocks that have lines, with an empty line between them."""
    return [line for block in blocks if block for line in ("", *block)][1:]


def _flat(text: str) -> str:
    return printable(" ".join(text.split()))
