"""The one process that stores results, sums them up and holds the gate."""

from __future__ import annotations

import os
from collections.abc import Generator, Iterator
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

import msgspec
import pytest

from pytest_bakeoff.errors import InputError
from pytest_bakeoff.formats.results import TrialState
from pytest_bakeoff.formats.text import counted, printable
from pytest_bakeoff.plugin.channel import serve
from pytest_bakeoff.plugin.items import RECORD
from pytest_bakeoff.plugin.page import write_page
from pytest_bakeoff.plugin.run_state import RunState
from pytest_bakeoff.reports.drift import Drift, compare, drift_json
from pytest_bakeoff.reports.drift_text import drift_lines
from pytest_bakeoff.reports.layout import paragraph
from pytest_bakeoff.reports.summary import Summary, summarize, summary_json
from pytest_bakeoff.reports.text import summary_lines
from pytest_bakeoff.session.benchmark import trial_name


class Controller:
    def __init__(self, config: pytest.Config, run_state: RunState, shared_cache_dir: Path) -> None:
        self._config = config
        self._run_state = run_state
        self._request = run_state.request
        self._dispatcher = run_state.dispatcher
        self._shared_cache_dir = shared_cache_dir
        self._summary: Summary | None = None
        self._drift: Drift | None = None
        self._storage_error: str | None = None
        self._page_error: str | None = None

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["bakeoff_notes"] = str(self._shared_cache_dir)
        node.workerinput["bakeoff_done"] = sorted(self._run_state.done)
        node.workerinput["bakeoff_channel"] = serve(self._dispatcher, node.gateway)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if record := vars(report).pop(RECORD, None):
            self._store(msgspec.json.decode(record, type=TrialState))
        elif report.when not in ("setup", "call", "teardown"):  # xdist speaks for a dead worker.
            self._store_orphan(self._request.trial_at(report.nodeid))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, object, object]:
        # Before the yield, so that other plugins' reports show our exit code.
        run_state = self._run_state
        if run_state.results:
            self._summary = summarize(run_state.results)
        if run_state.baseline is not None:
            self._drift = compare(run_state.baseline, run_state.results)
        try:
            write_page(run_state, self._summary, self._drift)
        except InputError as error:
            self._page_error = str(error)
        nothing_left = run_state.done or (self._request.shard and not run_state.wanted)
        if session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED and nothing_left:
            session.exitstatus = pytest.ExitCode.OK
        if session.exitstatus == pytest.ExitCode.OK:
            if self._gate_problem or self._storage_error or self._page_error:
                session.exitstatus = pytest.ExitCode.TESTS_FAILED
            elif self._dispatcher.not_run:
                session.exitstatus = pytest.ExitCode.INTERRUPTED
        outcome = yield
        terminal = self._config.pluginmanager.get_plugin("terminalreporter")
        if self._gate_problem and terminal:
            for line in paragraph(f"bakeoff: the gate failed. {self._gate_problem}"):
                terminal.write_line(line, red=True)
        return outcome

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        lines = [*summary_lines(self._summary), ""] if self._summary else []
        if self._summary and self._drift:
            lines += [*drift_lines(self._drift), ""]
        lines += [line for remark in self._remarks() for line in paragraph(printable(remark))]
        if lines:
            terminalreporter.section("bakeoff")
        for line in lines:
            terminalreporter.write_line(line)

    @pytest.hookimpl(optionalhook=True)
    def pytest_json_modifyreport(self, json_report: dict[str, Any]) -> None:
        if self._summary:
            drift = self._drift and drift_json(self._drift)
            json_report["bakeoff"] = {**summary_json(self._summary), "drift": drift}

    @property
    def _gate_problem(self) -> str | None:
        gated = self._request.fail_on_regression
        return self._drift.gate_problem if gated and self._drift else None

    def _remarks(self) -> Iterator[str]:
        dispatcher, request = self._dispatcher, self._request
        if self._summary:
            yield from self._run_state.benchmark.remarks
        for (agent, why), count in sorted(dispatcher.not_run.items()):
            yield f"{agent}: {counted(count, 'trial')} did not run, because {why}."
        for agent, error in dispatcher.stopped_agents.items():
            yield f"{agent} was stopped: {error}"
        if request.max_cost is not None and dispatcher.unpriced_agents:
            names = ", ".join(sorted(dispatcher.unpriced_agents))
            yield f"The cap cannot see the cost of {names}, so more than it may have been spent."
        scored = {
            trial_name(each)
            for each in self._run_state.results
            if each.outcome != "error" or each.stage == "unsupported"
        }
        if len(scored & self._run_state.wanted.keys()) < self._run_state.planned:
            yield f"For the rest, add --bakeoff-resume --bakeoff-label={self._run_state.label}"
        if request.html:
            yield self._page_error or f"The report is in {self._shown(request.html)}."
        if self._storage_error:
            yield f"Not all results are stored: {self._storage_error}"
        elif self._summary:
            stored = [self._shown(path) for path in (request.db, request.results) if path]
            yield f"Stored in {' and '.join(stored)}."

    def _store(self, state: TrialState) -> None:
        try:
            self._run_state.record(state)
        except InputError as error:
            self._storage_error = str(error)
            self._dispatcher.halt("results can no longer be stored")

    def _store_orphan(self, name: str) -> None:
        """Record what is known of the trial that a dead worker held, unless it is recorded."""
        state = self._dispatcher.journal.read(name)
        if state is None and any(trial_name(each) == name for each in self._run_state.results):
            return
        state = state or TrialState(
            self._run_state.benchmark.blank_result(self._run_state.wanted[name])
        )
        if state.result.outcome == "error" and not state.result.finished_at:
            state.result.reason, state.result.fault = "its worker died", "harness"
            state.result.finished_at = datetime.now(timezone.utc).isoformat()
        self._dispatcher.finish(name, state)
        self._store(state)

    def _shown(self, path: Path) -> str:
        inside = path.is_relative_to(self._request.folder)
        return os.path.relpath(path, self._request.folder) if inside else str(path)
