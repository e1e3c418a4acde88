"""Run agents on tasks. This is `pytest --bakeoff`, and prints the same.

example:
  bakeoff run tasks.jsonl --agents agents.json --trials 3 -n auto --label v1
"""

from __future__ import annotations

import argparse

from pytest_bakeoff.plugin import run_pytest
from pytest_bakeoff.plugin.options import OPTIONS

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
                default="results.jsonl",
                metavar="FILE",
                help=f"{option.help} (default: results.jsonl)",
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
    command = [*_ISOLATION_ARGUMENTS, *(f"--bakeoff={path}" for path in arguments.tasks)]
    for option in OPTIONS:
        if value := getattr(arguments, option.key):
            command.append(f"{option.flag}={value}" if option.metavar else option.flag)
    for flag, value in (("-n", arguments.n), ("-k", arguments.k), ("-m", arguments.m)):
        command += [flag, value] if value else []
    code = run_pytest(command + ["-v"] * arguments.verbose)
    return _EXIT_CODES.get(code, code)
