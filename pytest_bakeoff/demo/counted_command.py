"""A preset that lets a script be erratic in the same way every time the demo runs.

An agent is not told its trial's number and keeps nothing between trials, so a script could vary
only at random. Here the harness counts for it, and passes the count as ``$TURN``.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from itertools import count

from pytest_bakeoff import hookimpl
from pytest_bakeoff.agents.base import Assignment, Launch, Preset
from pytest_bakeoff.agents.command import ShellCommand
from pytest_bakeoff.formats.records import digest


class CountedCommand(ShellCommand):
    name = "counted-command"

    def launch(self, assignment: Assignment) -> Launch:
        launch = super().launch(assignment)
        return replace(
            launch, variables={**launch.variables, "TURN": str(_next_trial_number(assignment))}
        )


def _next_trial_number(assignment: Assignment) -> int:
    """Return the next unused number, claimed by making a folder, which is atomic."""
    taken = assignment.config_folder / ".turns" / digest(assignment.config.name, assignment.prompt)
    turns = count()
    while True:
        turn = next(turns)
        with suppress(FileExistsError):
            (taken / str(turn)).mkdir(parents=True)
            return turn


@hookimpl
def bakeoff_presets() -> list[Preset]:
    return [CountedCommand()]
