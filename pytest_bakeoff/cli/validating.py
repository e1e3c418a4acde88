"""The options, settings and progress lines that ``check``, ``mine`` and ``validate`` share."""

from __future__ import annotations

import argparse
from collections.abc import Iterable
from pathlib import Path

from pytest_bakeoff.cli.arguments import positive
from pytest_bakeoff.cli.progress import note
from pytest_bakeoff.formats.settings import Settings, find_settings
from pytest_bakeoff.formats.tasks import Task
from pytest_bakeoff.formats.text import listing, one_line
from pytest_bakeoff.mining.funnel import describe_reason
from pytest_bakeoff.validation.rejection import Rejection
from pytest_bakeoff.workspace.source import PARTIAL_CLONE_HINT, SourceRepository


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--jobs", type=positive, metavar="N", help="tasks to validate at once (default: all cores)"
    )
    add_sandbox_option(parser)


def add_sandbox_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--sandbox",
        default="auto",
        metavar="NAME",
        help="where the project's tests run (default: the strongest that works here)",
    )


def settings_for(source: SourceRepository, among: Iterable[SourceRepository] = ()) -> Settings:
    """Return a repository's settings. Those at the top of another ``among`` these do not count."""
    here = Path.cwd()
    if any(here in each.work_trees and each.git_dir != source.git_dir for each in among):
        return find_settings(*filter(None, [source.work_tree]))[0]
    return settings_and_file_for(source)[0]


def settings_and_file_for(source: SourceRepository) -> tuple[Settings, Path | None]:
    return find_settings(Path.cwd(), *filter(None, [source.work_tree]))


def note_missing_files(task: Task, named: set[str]) -> None:
    """Warn of the files that a task was validated without, other than those already ``named``."""
    paths = task.validation.missing_files if task.validation else []
    if new := [path for path in paths if path not in named]:
        named.update(new)
        note(f"Warning: the clone lacks {listing(new)}. Tasks do without. {PARTIAL_CLONE_HINT}")


def note_verdict(task: Task, rejection: Rejection | None) -> None:
    title = one_line(task.statement.strip().partition("\n")[0], 60)
    if rejection:
        note(f"rejected  {task.id}  {title}  [{describe_reason(rejection.reason)}]")
    else:
        note(f"valid     {task.id}  {title}")
