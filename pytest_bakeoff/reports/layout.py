"""Laying out paragraphs and tables as plain text in 80 columns."""

from __future__ import annotations

from collections.abc import Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from pytest_bakeoff.formats.text import printable

WIDTH = 80
_GAP = 2


def paragraph(text: str, indent: str = "") -> list[str]:
    """Wrap text into printable lines."""
    # Rich, unlike textwrap, knows that some characters are two columns wide.
    wrapped = Text(_single_line(text)).wrap(Console(), WIDTH - len(indent), overflow="fold")
    return [indent + line.plain.rstrip() for line in wrapped]


def table(rows: Sequence[Sequence[str]], indent: str = "") -> list[str]:
    """Return a table with names on the left and right-aligned figures."""
    names = [indent + _single_line(row[0]) for row in rows]
    _, *widths = (max(map(cell_len, column)) for column in zip(*rows, strict=True))
    # Rich would break or cut a long name. On a line of its own it can still be copied.
    figures_width = sum(width + _GAP for width in widths)
    fits = [cell_len(name) + figures_width <= WIDTH for name in names]
    columns = (Column(justify="right", width=width + _GAP) for width in widths)
    grid = Table.grid(Column(no_wrap=True), *columns)
    for name, fit, (_, *figures) in zip(names, fits, rows, strict=True):
        grid.add_row(Text(name if fit else ""), *map(Text, figures))
    # Wide enough that Rich shrinks no column, so each row is one line.
    rendered = Console(width=WIDTH + figures_width, height=1).render_lines(grid, pad=False)
    lines = []
    for name, fit, segments in zip(names, fits, rendered, strict=True):
        lines += [] if fit else paragraph(name, indent)
        lines.append("".join(segment.text for segment in segments).rstrip())
    return lines


def wide_table(rows: Sequence[Sequence[str]]) -> list[str]:
    """Return a table whose header may hold any text, in as many parts as its columns need."""
    names, *columns = zip(*rows, strict=True)
    room = WIDTH - min(max(map(cell_len, names)), WIDTH // 2)
    parts: list[list[Sequence[str]]] = []
    used = room
    for title, *figures in columns:
        heading = Text(_single_line(title))
        heading.truncate(room - _GAP, overflow="ellipsis")
        column = [heading.plain, *figures]
        width = max(map(cell_len, column)) + _GAP
        if used + width > room:
            parts.append([])
            used = 0
        parts[-1].append(column)
        used += width
    return sections(*(table(list(zip(names, *part, strict=True))) for part in parts))


def sections(*blocks: list[str]) -> list[str]:
    """Join the non-empty blocks, with a blank line between them."""
    return [line for block in blocks if block for line in ("", *block)][1:]


def _single_line(text: str) -> str:
    return printable(" ".join(text.split()))
