"""Store results, print the summary and decide the run's exit code."""

from __future__ import annotations

import os
import traceback
from collections import Counter
from collections.abc import Generator, Iterator
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

import msgspec
import pytest

from pytest_bakeoff.errors import InputError
from pytest_bakeoff.formats.records import to_json
from pytest_bakeoff.formats.results import Result, TrialState
from pytest_bakeoff.formats.text import counted, printable
from pytest_bakeoff.plugin.forecasts import pilot_lines
from pytest_bakeoff.plugin.html_report import write_html_report
from pytest_bakeoff.plugin.items import trial_name_of
from pytest_bakeoff.plugin.remote_dispatcher import serve
from pytest_bakeoff.plugin.worker import RECORD
from pytest_bakeoff.reports.drift import Drift, compare, drift_json
from pytest_bakeoff.reports.drift_text import drift_lines
from pytest_bakeoff.reports.forecast import is_finished
from pytest_bakeoff.reports.layout import paragraph
from pytest_bakeoff.reports.summary import Summary, summarize
from pytest_bakeoff.reports.summary_json import summary_json
from pytest_bakeoff.reports.text import summary_lines
from pytest_bakeoff.session.benchmark import trial_name
from pytest_bakeoff.session.run_state import RunState

_MAX_HOOK_ERRORS_SHOWN = 5


class Controller:
    """The hooks of the main process: the xdist controller, or the only process."""

    def __init__(
        self,
        config: pytest.Config,
        run_state: RunState,
        baseline: list[Result] | None,
        shared_cache_dir: Path,
    ) -> None:
        self._config = config
        self._run_state = run_state
        self._options = run_state.options
        self._dispatcher = run_state.dispatcher
        self._shared_cache_dir = shared_cache_dir
        self._baseline = baseline
        self._had_internal_error = False
        self._stored: set[str] = set()
        self._hook_errors: Counter[str] = Counter()
        self._summary: Summary | None = None
        self._drift: Drift | None = None
        self._storage_error: str | None = None
        self._html_error: str | None = None

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["bakeoff_shared_cache_dir"] = str(self._shared_cache_dir)
        node.workerinput["bakeoff_done"] = sorted(self._run_state.done)
        node.workerinput["bakeoff_channel"] = serve(self._dispatcher, node.gateway)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if record := vars(report).pop(RECORD, None):
            self._store(msgspec.json.decode(record, type=TrialState))
        elif report.when not in ("setup", "call", "teardown"):  # xdist's report of a crash.
            name = trial_name_of(self._options, report.nodeid)
            self._store_crashed(name)
            self._dispatcher.release(name)

    @pytest.hookimpl(tryfirst=True)
    def pytest_internalerror(self) -> None:
        self._had_internal_error = True  # xdist may exit 0 after one in a worker.

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, object, object]:
        # A hook that raised may have kept the report of a finished trial from arriving.
        for name in sorted(self._dispatcher.finished - self._stored):
            if state := self._dispatcher.journal.read(name):
                self._store(state)
        # Before the yield, so that other plugins' reports show our exit code.
        run_state = self._run_state
        if run_state.results:
            self._summary = summarize(run_state.results, margin=self._options.margin)
        if self._baseline is not None:
            self._drift = compare(
                self._baseline, run_state.results, min_overlap=self._options.min_overlap
            )
        try:
            write_html_report(run_state, self._summary, self._drift)
        except InputError as error:
            self._html_error = str(error)
        pilot = self._dispatcher.pilot
        is_empty_shard = self._options.shard and (
            not run_state.selected or (pilot and pilot.sample)
        )
        nothing_left = run_state.done or is_empty_shard
        if session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED and nothing_left:
            session.exitstatus = pytest.ExitCode.OK
        if session.exitstatus == pytest.ExitCode.OK:
            if self._had_internal_error:
                session.exitstatus = pytest.ExitCode.INTERNAL_ERROR
            elif self._gate_problem or self._storage_error or self._html_error or self._hook_errors:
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
        lines += pilot_lines(self._config, self._run_state)
        lines += [line for note in self._notes() for line in paragraph(printable(note))]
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
        gated = self._options.fail_on_regression
        return self._drift.gate_problem if gated and self._drift else None

    def _notes(self) -> Iterator[str]:
        dispatcher, options = self._dispatcher, self._options
        if self._summary:
            yield from self._run_state.benchmark.loader.notes
        for (agent, why), count in sorted(dispatcher.not_run.items()):
            yield f"{agent}: {counted(count, 'trial')} did not run, because {why}."
        for agent, error in dispatcher.stopped_agents.items():
            yield f"{agent} was stopped: {error}"
        if stop := dispatcher.fatal_error or (not self._storage_error and dispatcher.journal.error):
            yield f"The run was stopped: {stop}"
        if options.max_cost is not None and dispatcher.unpriced_agents:
            names = ", ".join(sorted(dispatcher.unpriced_agents))
            yield f"The cap cannot see the cost of {names}, so more than it may have been spent."
        for error, count in self._hook_errors.most_common(_MAX_HOOK_ERRORS_SHOWN):
            yield f"pytest_bakeoff_result failed for {counted(count, 'trial')}: {error}"
        scored = {trial_name(each) for each in self._run_state.results if is_finished(each)}
        if len(scored & self._run_state.selected.keys()) < self._run_state.planned:
            yield f"For the rest, add --bakeoff-resume --bakeoff-label={self._run_state.label}"
        if options.html:
            yield self._html_error or f"The report is in {self._display_path(options.html)}."
        if self._storage_error:
            yield f"Not all results are stored: {self._storage_error}"
        elif self._summary:
            stored = [self._display_path(path) for path in (options.db, options.results) if path]
            yield f"Stored in {' and '.join(stored)}."

    def _store(self, state: TrialState) -> None:
        self._stored.add(trial_name(state.result))
        try:
            self._run_state.record(state)
        except InputError as error:
            self._storage_error = str(error)
            self._dispatcher.halt("results can no longer be stored")
        self._call_result_hook(state.result)

    def _call_result_hook(self, result: Result) -> None:
        """Call ``pytest_bakeoff_result``. A failure is reported later, so that trials go on."""
        try:
            self._config.hook.pytest_bakeoff_result(result=msgspec.json.decode(to_json(result)))
        except pytest.exit.Exception as stop:
            self._dispatcher.halt(f"pytest_bakeoff_result ended the run ({stop.msg})")
        except (Exception, SystemExit, pytest.fail.Exception, pytest.skip.Exception) as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            self._hook_errors[f"{error!r} at {frame.filename}:{frame.lineno}"] += 1

    def _store_crashed(self, name: str) -> None:
        """Record what is known of a crashed worker's trial, unless it is already recorded."""
        state = self._dispatcher.journal.read(name)
        if state is None and any(trial_name(each) == name for each in self._run_state.results):
            return
        state = state or TrialState(
            self._run_state.benchmark.blank_result(self._run_state.selected[name])
        )
        if state.result.outcome == "error" and not state.result.finished_at:
            state.result.reason, state.result.fault = "its worker died", "harness"
            state.result.error_evidence = "structured"
            state.result.finished_at = datetime.now(timezone.utc).isoformat()
        self._dispatcher.finish(name, state)
        self._store(state)

    def _display_path(self, path: Path) -> str:
        inside = path.is_relative_to(self._options.invocation_dir)
        return os.path.relpath(path, self._options.invocation_dir) if inside else str(path)
