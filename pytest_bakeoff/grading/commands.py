"""Grades by the exit code of a shell command, for any language."""

from __future__ import annotations

from collections.abc import Mapping

from pytest_bakeoff.formats.text import last_lines, one_line
from pytest_bakeoff.languages.runner import RunnerContext
from pytest_bakeoff.languages.suite_run import SuiteRun


def run_commands(context: RunnerContext, commands: Mapping[str, str]) -> SuiteRun:
    """Run shell commands by name. Each counts as one test, whose id is its name."""
    run = SuiteRun(started=True, completed=True)
    for name, command in commands.items():
        finished = context.execute(["/bin/sh", "-c", command], {})
        run.log += f"$ {command}\n{finished.output}\n[{finished.ending}]\n"
        run.seconds += finished.seconds
        run.longest_silence = max(run.longest_silence, finished.longest_silence)
        run.exceeded = run.exceeded or finished.exceeded
        run.timed_out = run.timed_out or finished.timed_out
        run.could_not_start = run.could_not_start or finished.could_not_start
        if finished.exit_code == 0 and not finished.exceeded:
            run.statuses[name] = "passed"
        else:
            run.statuses[name] = "error" if finished.could_not_start else "failed"
            run.messages[name] = one_line(
                f"{finished.ending}: {last_lines(finished.output, 2)}", 500
            )
            run.full_messages[name] = f"{finished.ending}\n{last_lines(finished.output, 40)}"
    return run
