"""Show one trial: why it failed, its patch, the agent's steps, its logs and its prompt.

Name the trial as pytest does, with or without the tasks file in front.

example:
  bakeoff show .bakeoff/bakeoff.db '2026-03-14-1a2b3c4d[claude-2]' --label v1
"""

from __future__ import annotations

import argparse
import os
import sys
from difflib import get_close_matches

from rich.console import Console

from pytest_bakeoff.cli.arguments import file_path
from pytest_bakeoff.cli.progress import warn
from pytest_bakeoff.errors import InputError
from pytest_bakeoff.formats.results import Result
from pytest_bakeoff.reports.artifacts import find_artifacts
from pytest_bakeoff.reports.trial_view import trial_lines
from pytest_bakeoff.session.benchmark import trial_name
from pytest_bakeoff.store.attempts import final_attempts, split_outdated
from pytest_bakeoff.store.sources import load_results


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source", type=file_path, metavar="SOURCE", help="a results file or a database"
    )
    parser.add_argument("trial", metavar="TRIAL", help="its name, as TASK[AGENT-N]")
    parser.add_argument("--label", help="the run that it belongs to (default: the latest)")


def run(arguments: argparse.Namespace) -> int:
    latest, outdated = split_outdated(load_results([arguments.source], arguments.label, warn))
    scored = {trial_name(each): each for each in final_attempts(latest)}
    result = _find(
        arguments.trial, {trial_name(each): each for each in final_attempts(outdated)} | scored
    )
    if trial_name(result) not in scored:
        warn("this trial is not scored: its task or agent changed later in the run.")
    coloured = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    console = Console(soft_wrap=True)
    for line in trial_lines(result, find_artifacts(result, [arguments.source])):
        if coloured:
            console.print(line)
        else:
            print(line.plain)
    return 0


def _find(given: str, trials: dict[str, Result]) -> Result:
    name = given if given in trials else given.partition("::")[2] or given
    if name in trials:
        return trials[name]
    near = [each for each in trials if name in each][:3] or get_close_matches(name, trials)
    remedy = (
        f"Did you mean {' or '.join(map(repr, near))}?"
        if near
        else f"Write TASK[AGENT-N], as in {next(iter(trials))!r}."
    )
    raise InputError(f"this run has no trial {name!r}. {remedy}")
