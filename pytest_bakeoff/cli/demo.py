"""Run the whole pipeline on a generated repository: mine, audit, experiment, catch a regression.

The agents are scripts, so it needs no key and no network. It installs nothing, and leaves
nothing behind unless you ask. --keep also keeps the report's page.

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
    if arguments.keep:
        print(f"The repository, tasks, agents and results are in {printable(str(folder))}.")
        print(f"Open the experiment's page: {(folder / PAGE).resolve().as_uri()}")
    else:
        print("Nothing was kept. To open the experiment's page, run: bakeoff demo --keep demo")
    print("Next, in your own repository: bakeoff mine . -o tasks.jsonl --limit 30")
    return 0


def _make_empty(folder: Path) -> None:
    with explaining_write_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise InputError(f"{folder} is not empty. Name a new folder.")
