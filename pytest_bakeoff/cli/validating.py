"""What ``mine`` and ``validate`` share: their options, and how they show progress."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pytest_bakeoff.formats.settings import Settings, read_settings
from pytest_bakeoff.formats.tasks import Task
from pytest_bakeoff.formats.text import one_line, printable
from pytest_bakeoff.mining.funnel import describe_reason
from pytest_bakeoff.trial.validation import Rejection
from pytest_bakeoff.workspace.source import SourceRepository, without_credentials


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--jobs", type=positive, metavar="N", help="tasks to validate at once (default: all cores)"
    )
    parser.add_argument(
        "--sandbox",
        default="auto",
        metavar="NAME",
        help="where the project's tests run (default: the strongest that works here)",
    )


def positive(text: str) -> int:
    if not (text.isdecimal() and int(text)):
        raise argparse.ArgumentTypeError(f"expected a whole number from 1 up, found {text!r}")
    return int(text)


def file_path(text: str) -> Path:
    return Path(os.path.expanduser(text))


def is_same_file(one: Path, other: Path) -> bool:
    return one.resolve() == other.resolve()


def settings_for(source: SourceRepository) -> Settings:
    return read_settings(Path.cwd(), *filter(None, [source.work_tree]))


def note(text: str) -> None:
    print(printable(without_credentials(text)), file=sys.stderr, flush=True)


def note_verdict(task: Task, rejection: Rejection | None) -> None:
    title = one_line(task.statement.strip().partition("\n")[0], 60)
    if rejection:
        note(f"rejected  {task.id}  {title}  [{describe_reason(rejection.reason)}]")
    else:
        note(f"valid     {task.id}  {title}")


def describe_duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes else f"{seconds:.1f} s"


@contextmanager
def status_line() -> Iterator[Callable[[str], None]]:
    """Yields a function that sets the line under the notes. Only a terminal shows it."""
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
