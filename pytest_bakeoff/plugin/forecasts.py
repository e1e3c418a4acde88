"""Forecast a run before it starts, and the rest of it after a pilot."""

from __future__ import annotations

import os
import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import pytest

from pytest_bakeoff.formats.text import counted, printable
from pytest_bakeoff.plugin.options import WHOLE_RUN, CommandLine
from pytest_bakeoff.reports.forecast import Workload, forecast, is_finished
from pytest_bakeoff.reports.layout import paragraph
from pytest_bakeoff.reports.pilot import PilotForecast, tasks_needed
from pytest_bakeoff.session.benchmark import PlannedTrial, trial_name
from pytest_bakeoff.session.run_state import RunState

_RUNS_IN_FORECAST = 5


def count_workers(config: pytest.Config) -> int:
    return len(config.getoption("tx", None) or [None])


def opening_forecast(
    config: pytest.Config, run_state: RunState, trials: Iterable[PlannedTrial]
) -> str:
    """Return a sentence on what these trials will take, judged by the latest runs."""
    database = run_state.recorder.database
    earlier = [
        result
        for label in database.labels()[-_RUNS_IN_FORECAST - 1 :]
        for result in database.results(label)
        if result.mode == run_state.options.trial_options.mode
    ]
    return forecast(_workload(config, run_state, trials), earlier)


def pilot_lines(config: pytest.Config, run_state: RunState) -> Iterator[str]:
    """Yield what a pilot tells of the whole run, and the command that continues it."""
    options, pilot = run_state.options, run_state.dispatcher.pilot
    if not (pilot and pilot.sample):
        return
    whole = run_state.selected.keys() & pilot.trials
    results = [result for result in run_state.results if trial_name(result) in whole]
    left = whole - {trial_name(result) for result in results if is_finished(result)}
    sentences: list[str] = []
    if left and results:
        workload = _workload(config, run_state, (run_state.selected[name] for name in left))
        sentences += PilotForecast(results, workload, options.max_cost).sentences()
    sentences += filter(None, [tasks_needed(results, options.margin, pilot.tasks, options.trials)])
    if sentences:
        scope = "this shard" if options.shard else "the whole run"
        yield f"Forecast for {scope}, {counted(len(whole), 'trial')}:"
        for sentence in sentences:
            yield from paragraph(sentence, "  ")
    if left:
        yield f"To run the other {counted(len(left), 'trial')}:"
        # On one line, so that it can be copied.
        yield f"  {printable(_command_to_continue(config, run_state.label))}"
    yield ""


def _workload(
    config: pytest.Config, run_state: RunState, trials: Iterable[PlannedTrial]
) -> Workload:
    groups: defaultdict[tuple[str, int], list[str]] = defaultdict(list)
    for agent in run_state.benchmark.agents:
        if agent.config.max_parallel:
            groups[agent.parallel_group, agent.config.max_parallel].append(agent.name)
    return Workload(
        [(planned.task.id, planned.agent.name) for planned in trials],
        count_workers(config),
        {tuple(names): limit for (_, limit), names in groups.items()},
    )


def _command_to_continue(config: pytest.Config, label: str) -> str:
    """Return the user's own command, changed to resume the run without a sample."""
    given = config.invocation_params
    fronts = (each for each in given.plugins or () if isinstance(each, CommandLine))
    words, prefix = next(fronts, CommandLine(("pytest", *given.args), "--bakeoff-"))
    kept = _without(words, f"{prefix}resume", [f"{prefix}sample", f"{prefix}label"])
    defaults = [*config.getini("addopts"), os.environ.get("PYTEST_ADDOPTS", "")]
    if config.getini("bakeoff_sample") or "--bakeoff-sample" in " ".join(defaults):
        kept.append(f"{prefix}sample={WHOLE_RUN}")
    return shlex.join([*kept, f"{prefix}resume", f"{prefix}label={label}"])


def _without(words: Sequence[str], switch: str, options: Sequence[str]) -> list[str]:
    """Return a command without a switch, and without some options and their values."""
    return [
        word
        for previous, word in zip(["", *words], words, strict=False)
        if word != switch and word.partition("=")[0] not in options and previous not in options
    ]
