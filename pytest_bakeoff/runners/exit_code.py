"""Grading by the exit code of a shell command, for any language."""

from __future__ import annotations

from collections.abc import Mapping

from pytest_bakeoff.formats.text import last_lines, one_line
from pytest_bakeoff.runners.base import Bench, SuiteRun


def run_commands(bench: Bench, commands: Mapping[str, str]) -> SuiteRun:
    """Each command counts as one test, whose id is its name."""
    run = SuiteRun(started=True, completed=True)
    for name, command in commands.items():
        finished = bench.execute(["/bin/sh", "-c", command], {})
        ending = finished.exceeded or f"exit code {finished.exit_code}"
        run.log += f"$ {command}\n{finished.output}\n[{ending}]\n"
        run.seconds += finished.seconds
        run.longest_silence = max(run.longest_silence, finished.longest_silence)
        run.exceeded = run.exceeded or finished.exceeded
        if finished.exit_code == 0 and not finished.exceeded:
            run.statuses[name] = "passed"
        else:
            run.statuses[name] = "error" if finished.could_not_start else "failed"
            run.messages[name] = one_line(f"{ending}: {last_lines(finished.output, 2)}", 500)
    return run
