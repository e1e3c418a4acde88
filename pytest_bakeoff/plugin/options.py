"""Declare a run's options, for pytest's flags, its ini keys and ``bakeoff run``."""

from __future__ import annotations

from typing import NamedTuple


class Option(NamedTuple):
    name: str
    # None for a switch.
    metavar: str | None
    help: str

    @property
    def flag(self) -> str:
        return "--agents" if self.name == "agents" else f"--bakeoff-{self.name}"

    @property
    def key(self) -> str:
        return "bakeoff_" + self.name.replace("-", "_")


class CommandLine(NamedTuple):
    """The command that started a run, and what its flags have before an option's name."""

    # Not a list: it is registered as a plugin, which pytest hashes.
    words: tuple[str, ...]
    prefix: str


# The value of --bakeoff-sample that overrides a sample in the ini file.
WHOLE_RUN = "all"

OPTIONS = (
    Option("agents", "FILE", "the agents to compare (default: agents.json)"),
    Option("mode", "MODE", "fix: agents resolve each task (default); reproduce: they write a test"),
    Option("trials", "N", "how often each agent tries each task (default: 1)"),
    Option("results", "FILE", "add each trial to this JSON Lines file as it ends"),
    Option("html", "FILE", "write the report as one web page when the run ends"),
    Option("db", "FILE", "the database of runs (default: .bakeoff/bakeoff.db)"),
    Option("label", "NAME", "the name of this run (default: a new one)"),
    Option("baseline", "RUN", "report drift from this label or results file"),
    Option("fail-on-regression", None, "exit 1 if this run is worse than the baseline"),
    Option("min-overlap", "PERCENT", "the share of the baseline's tasks to compare (default: 50)"),
    Option("margin", "POINTS", "the pass rate to give up for a cheaper agent (default: 5)"),
    Option("sandbox", "NAME", "the sandbox (default: auto, the strongest that works)"),
    Option("max-cost", "USD", "start no trial once this much is spent"),
    Option("sample", "N", "a pilot: run N of the tasks, and forecast the whole run"),
    Option("resume", None, "run only what the labelled run, or else the latest, still lacks"),
    Option("shard", "I/N", "run the I-th of N equal parts, counting from 1"),
    Option("after", "DATE", "only the tasks that were fixed on this date or later"),
    Option("kind", "KIND", "only the tasks of this kind: fix or feature"),
    Option("max-lines", "N", "only the tasks whose solution changes at most N lines of source"),
    Option("history", None, "give agents the commits before the base too"),
    Option("disqualify-flagged", None, "score zero for an attempt to find the answer"),
    Option("strict", None, "fail a trial that is not resolved"),
)
