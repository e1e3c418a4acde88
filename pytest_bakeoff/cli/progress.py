"""Progress messages and warnings, on stderr."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pytest_bakeoff.formats.text import printable, without_credentials


def note(text: str) -> None:
    print(printable(without_credentials(text)), file=sys.stderr, flush=True)


def warn(message: str) -> None:
    note(f"bakeoff: {message}")


@contextmanager
def status_line() -> Iterator[Callable[[str], None]]:
    """Yield a function that sets the status line. Only a terminal shows it."""
    if not sys.stderr.isatty():
        yield lambda status: None
        return
    from rich.console import Console  # Slow to import.
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    console = Console(stderr=True, markup=False, emoji=False, highlight=False)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as progress:
        line = progress.add_task("", total=None)
        yield lambda status: progress.update(line, description=status)
