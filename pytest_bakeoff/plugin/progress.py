"""Print the plan before a run, and progress while it lasts."""

from __future__ import annotations

import sys
import textwrap
import threading
import time
from collections.abc import Generator, Iterator, Sequence

import pytest

from pytest_bakeoff.agents.template import placeholders
from pytest_bakeoff.formats.text import counted, duration, listing, printable
from pytest_bakeoff.plugin.forecasts import count_workers, opening_forecast
from pytest_bakeoff.plugin.items import trial_name_of
from pytest_bakeoff.reports.layout import WIDTH
from pytest_bakeoff.session.run_state import RunState

PROGRESS_SECONDS = 30


class ProgressReporter:
    """The controller's hooks for the plan, its warnings and periodic progress lines."""

    def __init__(self, config: pytest.Config, run_state: RunState) -> None:
        self._config = config
        self._run_state = run_state
        self._to_run: int | None = None
        self._recorded_before = len(run_state.results)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._show_plan([item.nodeid for item in session.items])

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        if self._to_run is None:
            self._show_plan(ids)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        ended = threading.Event()
        thread = threading.Thread(target=self._show_progress, args=[ended], daemon=True)
        thread.start()
        try:
            return (yield)
        finally:
            ended.set()
            thread.join()

    def _show_plan(self, node_ids: Sequence[str]) -> None:
        run_state = self._run_state
        selected = (
            run_state.selected[trial_name_of(run_state.options, node_id)] for node_id in node_ids
        )
        trials = [planned for planned in selected if planned.applicable]
        self._to_run = len(trials)
        run_state.planned = len(trials) + len(run_state.done)
        benchmark, sandbox = run_state.benchmark, run_state.benchmark.harness.sandbox
        finished = f"{len(run_state.done):,} finished earlier, " if run_state.done else ""
        self._write(
            f"bakeoff: {run_state.label}, with {counted(len(benchmark.agents), 'agent')} and "
            f"{counted(len(benchmark.task_store.tasks), 'task')}."
        )
        self._write(f"Sandbox: {sandbox.name} ({sandbox.gaps}).")
        if run_state.options.sandbox == "auto" and sys.platform == "linux":
            for other in benchmark.harness.registry.sandboxes.values():
                if other.strength > sandbox.strength:
                    self._write(f"Not {other.name}, which is stronger: {other.problem()}")
        for note in benchmark.loader.notes:
            self._write(note)
        if (pilot := run_state.dispatcher.pilot) and pilot.share:
            self._write(f"A pilot, on {len(pilot.sample):,} of {counted(pilot.tasks, 'task')}.")
        self._write(finished + opening_forecast(self._config, run_state, trials))
        for warning in self._warnings(count_workers(self._config)):
            self._write(f"Warning: {warning}", yellow=True)

    def _warnings(self, workers: int) -> Iterator[str]:
        run_state = self._run_state
        yield from (*run_state.benchmark.loader.warnings, *run_state.warnings)
        pilot = run_state.dispatcher.pilot
        if pilot and pilot.share and run_state.options.fail_on_regression:
            yield "a pilot does not pass the gate. Only the whole run can."
        if workers > 1 and (hosts := run_state.benchmark.loader.test_hosts):
            yield (
                f"trials that run at once share {listing(sorted(hosts))} through test_network. "
                "If tests store anything there, they will disturb each other. Run without -n, "
                "or use 'services', which gives each run its own."
            )
        for agent in run_state.benchmark.agents:
            if problem := agent.problem():
                yield f"{agent.name} cannot run here: {problem}"
        if run_state.options.max_cost is not None:
            for agent in run_state.benchmark.agents:
                config = agent.config
                if not (
                    config.preset
                    or "trajectory_file" in placeholders(config.command or "")
                    or (config.usage and (config.usage.cost_usd or config.price_per_1k))
                ):
                    yield (
                        f"the cap cannot see the cost of {agent.name}. "
                        "Give it 'usage', and 'price_per_1k' if it reports only tokens."
                    )

    def _show_progress(self, ended: threading.Event) -> None:
        started, shown = time.monotonic(), None
        while not ended.wait(PROGRESS_SECONDS):
            dispatcher = self._run_state.dispatcher
            done = len(self._run_state.results) - self._recorded_before
            if self._to_run and shown != (state := (done, dispatcher.running, dispatcher.spent)):
                shown = state
                left = (time.monotonic() - started) / max(done, 1) * (self._to_run - done)
                self._write(
                    f"bakeoff: {done:,} of {self._to_run:,} done, {dispatcher.running} running, "
                    + "at least " * bool(dispatcher.unpriced_agents)
                    + f"${dispatcher.spent:,.2f} spent"
                    + f", about {duration(left)} left" * bool(done)
                )

    def _write(self, text: str, **markup: bool) -> None:
        if terminal := self._config.pluginmanager.get_plugin("terminalreporter"):
            if terminal.config.get_terminal_writer().width_of_current_line:
                terminal.write("\n")
                terminal.currentfspath = None
            # Long words stay whole: they are paths, which people copy.
            for line in textwrap.wrap(
                printable(text), WIDTH, break_long_words=False, break_on_hyphens=False
            ):
                terminal.write_line(line, **markup)
