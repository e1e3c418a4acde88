"""The demo's steps. Each is a command that a user would type, run in a process of its own."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

from pytest_bakeoff.demo.inputs import write_inputs
from pytest_bakeoff.errors import BakeoffError

PAGE = "report.html"
_ONLY_OUR_PLUGINS = {
    "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    "PYTEST_PLUGINS": "xdist.plugin,pytest_bakeoff.plugin",
}
_PROGRAMS = {
    "bakeoff": [sys.executable, "-m", "pytest_bakeoff"],
    "pytest": [sys.executable, "-m", "pytest"],
    "git": ["git"],
}


class StepFailed(BakeoffError):
    """A command did not end as the demo said that it would."""


def run_demo(folder: Path, temporary: Path) -> None:
    """Run the demo's steps in ``folder``. Caches and temporary files go into ``temporary``."""
    write_inputs(folder)
    # The user's own pytest options, or a git hook's repository, would change what is shown.
    variables = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("PYTEST_", "GIT_"))
    } | {"BAKEOFF_CACHE": str(temporary / "cache"), "TMPDIR": str(temporary), **_ONLY_OUR_PLUGINS}

    def run(command: str, expected: int = 0) -> None:
        print(f"$ {command}", flush=True)
        program, *arguments = shlex.split(command)
        code = _wait_for([*_PROGRAMS[program], *arguments], folder, variables)
        if code != expected:
            raise StepFailed(f"`{command}` exited {code}, where {expected} was expected.")
        print()

    _say("1. A small library, with a history like any other.")
    run("git -C wording --no-pager log --oneline")
    _say(
        "2. Mine it. A commit becomes a task if its tests fail without its change and pass with "
        "it. Running them decides, not the word 'fix'."
    )
    run("bakeoff mine wording -o tasks.jsonl")
    _say("3. Audit the tasks. One message gives its fix away, so passing it would prove nothing.")
    run("bakeoff audit tasks.jsonl --filter-clean clean.jsonl")
    _say(
        "4. Run an experiment: two models, each with and without a skill. Each tries every task, "
        "in a checkout that holds neither the fix nor its tests. The agent is a script, written so "
        "that the skill matters. Its tokens and prices are made up: nothing is spent."
    )
    run(f"pytest -q -n 2 --bakeoff clean.jsonl --bakeoff-label v1 --bakeoff-html {PAGE}")
    _say(
        "The report is told none of that, and finds it: the skill's interval is above 0. The large "
        "model costs more, and its small lead could be chance."
    )
    _say("5. Someone shortens the skill. Run the chosen agent again, on the newest tasks.")
    run(
        "pytest -q --bakeoff clean.jsonl --bakeoff-label v2 --agents shortened.json -k small/on "
        "--bakeoff-after 2025-03-15"
    )
    _say("6. Compare the two runs, as a CI job would.")
    run("bakeoff drift --baseline v1 --current v2 --fail-on-regression", expected=1)
    _say("The gate exited 1, so that change would not be merged.")


def _wait_for(argv: list[str], folder: Path, variables: dict[str, str]) -> int:
    with subprocess.Popen(argv, cwd=folder, env=variables, stdin=subprocess.DEVNULL) as process:
        try:
            return process.wait()
        except KeyboardInterrupt:
            process.terminate()
            process.wait()  # It must have stopped writing before its folder is removed.
            raise


def _say(text: str) -> None:
    print(textwrap.fill(text, 80, initial_indent="# ", subsequent_indent="# "), end="\n\n")
