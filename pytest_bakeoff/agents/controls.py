"""The two agents that check the measurement: one must pass every task, and one none."""

from __future__ import annotations

from pytest_bakeoff import hookimpl
from pytest_bakeoff.agents.base import Assignment, Launch, Preset, Usage
from pytest_bakeoff.formats.agents import AgentConfig
from pytest_bakeoff.sandbox.base import Finished
from pytest_bakeoff.workspace.patches import with_final_newline


class Noop(Preset):
    name = "noop"

    def check(self, config: AgentConfig) -> str | None:
        given = [key for key in ("command", "program", "args") if getattr(config, key)]
        return f"{self.name!r} takes no {given[0]!r}. Remove one of the two." if given else None

    def launch(self, assignment: Assignment) -> Launch:
        return Launch(["true"])

    def usage(self, assignment: Assignment, finished: Finished) -> Usage:
        return Usage(input_tokens=0, output_tokens=0, cost_usd=0, cost_basis="reported")


class Gold(Noop):
    name = "gold"
    needs_solution = True

    def launch(self, assignment: Assignment) -> Launch:
        patch = with_final_newline(assignment.solution or "")
        return Launch(["git", "apply", "--whitespace=nowarn"], stdin=patch)


@hookimpl
def bakeoff_presets() -> list[Preset]:
    return [Gold(), Noop()]
