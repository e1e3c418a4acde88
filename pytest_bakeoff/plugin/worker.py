"""Collect trials in place of the project's tests, and turn their results into pytest reports."""

from __future__ import annotations

from collections.abc import Collection, Generator
from typing import Any

import msgspec
import pytest

from pytest_bakeoff.formats.records import to_dict
from pytest_bakeoff.plugin.items import TasksCollector, TrialItem, file_node_ids
from pytest_bakeoff.sandbox.process import stopping_on_interrupt
from pytest_bakeoff.session.benchmark import BenchmarkSession
from pytest_bakeoff.session.dispatcher import DispatcherProtocol
from pytest_bakeoff.session.options import RunOptions
from pytest_bakeoff.session.sampling import Pilot, sample_tasks

# Attributes of a report. xdist carries them to the controller, provided that they are strings.
RECORD, OUTCOME = "bakeoff_record", "bakeoff_outcome"


class Worker:
    """The hooks of a process that runs trials: an xdist worker, or the only process.

    ``wanted`` names the trials of the whole run, and ``to_run`` this shard's unfinished ones.
    """

    def __init__(
        self,
        benchmark: BenchmarkSession,
        options: RunOptions,
        dispatcher: DispatcherProtocol | None,
        wanted: Collection[str],
        to_run: Collection[str],
    ) -> None:
        self._benchmark = benchmark
        self._options = options
        self._dispatcher = dispatcher
        self._wanted = wanted
        self._to_run = to_run

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        session.config.args = []  # These hold the project's testpaths.

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> pytest.CollectReport | None:
        if not isinstance(collector, pytest.Session):
            return None
        files: list[pytest.Item | pytest.Collector] = [
            TasksCollector.from_parent(
                collector,
                name=node_id,
                nodeid=node_id,
                path=path,
                benchmark=self._benchmark,
                trials=self._options.trials,
                dispatcher=self._dispatcher,
            )
            for path, node_id in file_node_ids(self._options).items()
        ]
        return pytest.CollectReport(collector.nodeid, "passed", None, files)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> Generator[None, object, object]:
        order = {item: index for index, item in enumerate(items)}
        size = self._options.sample
        # A sample is drawn from what -k and -m leave of the whole run, finished or not.
        _keep_only(self._wanted if size else self._to_run, items, config)
        outcome = yield
        if size:
            _keep_only(self._draw_sample(items, size), items, config)
        # Undo any shuffling: the order keeps a run fair.
        items.sort(key=lambda item: order.get(item, len(order)))
        return outcome

    def _draw_sample(self, items: list[pytest.Item], size: int) -> set[str]:
        """Return the names of the pilot's trials that are still to run here."""
        trials = [item.planned for item in items if isinstance(item, TrialItem)]
        trials = [each for each in trials if each.applicable]
        tasks = {each.task.id: each.task for each in trials}
        sample = sample_tasks(tasks.values(), size)
        if self._dispatcher:
            self._dispatcher.declare_pilot(Pilot(sample, len(tasks), [t.name for t in trials]))
        sampled = set(sample)
        return {t.name for t in trials if t.task.id in sampled and t.name in self._to_run}

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        with stopping_on_interrupt():
            return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Generator[None, object, object]:
        try:
            return (yield)
        finally:
            # pytest skips the item's own teardown if another plugin's hook raises first.
            if isinstance(item, TrialItem):
                item.teardown()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if isinstance(item, TrialItem) and item.finished and report.when == "call":
            result = item.finished.result
            setattr(report, RECORD, msgspec.json.encode(item.finished).decode())
            if call.excinfo:  # Another plugin's hook failed: show that, and keep the result.
                return report
            setattr(report, OUTCOME, result.outcome)
            explanation = f"{result.outcome}: {result.reason}"
            if result.stage == "unsupported":
                setattr(report, OUTCOME, result.stage)
                report.outcome, report.wasxfail = "skipped", str(result.reason)
            elif result.outcome == "error" or (
                self._options.strict and result.outcome != "resolved"
            ):
                report.outcome, report.longrepr = "failed", explanation
            elif result.outcome != "resolved":
                report.outcome, report.wasxfail = "skipped", str(result.reason)
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(
        self, report: pytest.TestReport
    ) -> tuple[str, str, tuple[str, dict[str, bool]]] | None:
        outcome = getattr(report, OUTCOME, None)
        if outcome and report.skipped:
            return outcome, outcome[0], (outcome.upper(), {"yellow": True})
        return None

    @pytest.hookimpl(optionalhook=True)
    def pytest_json_runtest_metadata(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> dict[str, Any]:
        if isinstance(item, TrialItem) and item.finished and call.when == "call":
            return {"bakeoff": to_dict(item.finished.result)}
        return {}


def _keep_only(names: Collection[str], items: list[pytest.Item], config: pytest.Config) -> None:
    if deselected := [item for item in items if item.name not in names]:
        items[:] = [item for item in items if item.name in names]
        config.hook.pytest_deselected(items=deselected)
