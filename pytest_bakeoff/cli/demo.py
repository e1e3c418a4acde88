"""Run the whole pipeline on a generated repository: mine, audit, experiment, catch a regression.

The agents are scripts, so it needs no key and no network. It installs nothing. Without
--keep it leaves only the report's page, as a temporary file.

example:
  bakeoff demo --keep demo
"""

from __future__ import annotations

import argparse
import sys
import tempfile
from pathlib import Path

from pytest_bakeoff.cli.arguments import file_path
from pytest_bakeoff.demo.steps import PAGE, StepFailed, run_demo
from pytest_bakeoff.errors import InputError
from pytest_bakeoff.formats.text import printable
from pytest_bakeoff.formats.writing import explaining_write_errors
from pytest_bakeoff.sandbox.process import stopping_on_interrupt


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--keep", type=file_path, metavar="DIR", help="work in this new folder, and keep it"
    )


def run(arguments: argparse.Namespace) -> int:
    with stopping_on_interrupt(), tempfile.TemporaryDirectory(prefix="bakeoff-") as temporary:
        folder = arguments.keep or Path(temporary, "demo")
        _make_empty(folder)
        try:
            run_demo(folder.resolve(), Path(temporary))
        except StepFailed as error:
            remedy = "" if arguments.keep else " Add --keep DIR to look into it."
            print(f"bakeoff: {error}{remedy}", file=sys.stderr)
            return 1
        page = folder / PAGE if arguments.keep else _temporary_copy(folder / PAGE)
    print(f"Open the experiment's page: {page.resolve().as_uri()}")
    if arguments.keep:
        print(f"The repository, tasks, agents and results are in {printable(str(folder))}.")
    print("Next, in your own repository: bakeoff mine . -o tasks.jsonl --limit 30")
    return 0


def _temporary_copy(page: Path) -> Path:
    with tempfile.NamedTemporaryFile(prefix="bakeoff-demo-", suffix=".html", delete=False) as copy:
        copy.write(page.read_bytes())
    return Path(copy.name)


def _make_empty(folder: Path) -> None:
    with explaining_write_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise InputError(f"{folder} is not empty. Name a new folder.")
