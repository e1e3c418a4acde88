"""Run agents on tasks. This is `pytest --bakeoff`, and prints the same.

example:
  bakeoff run tasks.jsonl --agents agents.json --trials 3 -n auto --label v1
"""

from __future__ import annotations

import argparse

from pytest_bakeoff.plugin import run_pytest
from pytest_bakeoff.plugin.options import OPTIONS, CommandLine

_RESULTS_FILE = "results.jsonl"
# pytest's exit codes for a usage error and an empty selection both become ours for bad input.
_EXIT_CODES = {4: 2, 5: 2}
# The project around us may ask for plugins that only its own environment has.
_ISOLATION_ARGUMENTS = (
    *("-o", "addopts=", "-o", "required_plugins=", "-o", "filterwarnings="),
    *("-p", "no:cacheprovider"),
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("tasks", nargs="+", metavar="TASKS", help="one or more tasks files")
    for option in OPTIONS:
        if option.name == "results":
            parser.add_argument(
                "-o",
                "--output",
                dest=option.key,
                metavar="FILE",
                help=f"{option.help} (default: {_RESULTS_FILE})",
            )
        elif option.metavar:
            flag = f"--{option.name}"
            parser.add_argument(flag, dest=option.key, metavar=option.metavar, help=option.help)
        else:
            flag = f"--{option.name}"
            parser.add_argument(flag, dest=option.key, action="store_true", help=option.help)
    parser.add_argument("-n", metavar="N", help="trials to run at once, or auto (default: 1)")
    parser.add_argument("-k", metavar="EXPRESSION", help="only the trials whose names match")
    parser.add_argument(
        "-m", metavar="EXPRESSION", help="only the trials so marked, as in bakeoff(agent='gold')"
    )
    parser.add_argument("-v", "--verbose", action="store_true", help="a line for each trial")


def run(arguments: argparse.Namespace) -> int:
    # The same options twice: as pytest spells them, and as this command does.
    command = [*_ISOLATION_ARGUMENTS, *(f"--bakeoff={path}" for path in arguments.tasks)]
    typed = ["bakeoff", "run", *arguments.tasks]
    for option in OPTIONS:
        if value := getattr(arguments, option.key):
            ending = f"={value}" if option.metavar else ""
            command.append(option.flag + ending)
            typed.append(f"--{'output' if option.name == 'results' else option.name}{ending}")
    if arguments.bakeoff_results is None:
        command.append(f"--bakeoff-results={_RESULTS_FILE}")
    shared = ["-v"] * arguments.verbose
    for flag, value in (("-n", arguments.n), ("-k", arguments.k), ("-m", arguments.m)):
        shared += [flag, value] if value else []
    code = run_pytest(command + shared, CommandLine((*typed, *shared), "--"))
    return _EXIT_CODES.get(code, code)
