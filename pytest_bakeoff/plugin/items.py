"""Trials as pytest items, in place of the project's tests."""

from __future__ import annotations

import time
from collections.abc import Callable, Generator, Iterator
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import msgspec
import pytest

from pytest_bakeoff.formats.records import to_dict
from pytest_bakeoff.formats.results import TrialState
from pytest_bakeoff.plugin.request import Request
from pytest_bakeoff.sandbox.process import stopping_on_interrupt
from pytest_bakeoff.session.benchmark import BenchmarkSession, PlannedTrial
from pytest_bakeoff.session.dispatcher import Dispatch
from pytest_bakeoff.session.task_store import StoredTask
from pytest_bakeoff.trial.trial import Trial

# Attributes of a report. xdist carries them to the controller, provided that they are strings.
RECORD, OUTCOME = "bakeoff_record", "bakeoff_outcome"
_MOST_TASKS_AHEAD = 64


class TrialItem(pytest.Item):
    def __init__(
        self,
        *,
        benchmark: BenchmarkSession,
        dispatch: Dispatch,
        planned: PlannedTrial,
        **keywords: Any,
    ) -> None:
        super().__init__(**keywords)
        self.planned = planned
        self.finished: TrialState | None = None
        self._benchmark = benchmark
        self._dispatch = dispatch
        self._trial: Trial | None = None
        if not planned.applicable:
            self.add_marker(pytest.mark.skip(reason="not applicable: the task has no solution"))
        # Other plugins must neither cut a paid trial short nor pay for it again.
        if self.config.pluginmanager.hasplugin("timeout"):
            self.add_marker(pytest.mark.timeout(0))
        if self.config.pluginmanager.hasplugin("rerunfailures"):
            self.add_marker(pytest.mark.flaky(reruns=0))

    def setup(self) -> None:
        planned = self.planned
        while (admission := self._dispatch.admit(planned.name, planned.agent.name)).wait:
            time.sleep(0.2)
        if admission.refusal:
            pytest.skip(f"not run: {admission.refusal}")
        if hasattr(self.config, "workerinput"):
            self._benchmark.check_ahead(planned.task, self._upcoming_tasks())
        self._trial = self._benchmark.set_up(planned, admission.earlier, self._dispatch)

    def runtest(self) -> None:
        assert self._trial is not None
        self.finished = self._trial.run()
        self._dispatch.finish(self.planned.name, self.finished)

    def teardown(self) -> None:
        if self._trial:
            self._trial.close()
        self._trial = self.finished = None

    def _upcoming_tasks(self) -> Iterator[StoredTask]:
        later = self.session.items[self.session.items.index(self) :]
        tasks = (item.planned.task for item in later if isinstance(item, TrialItem))
        yield from (task for task, _ in islice(groupby(tasks), 1, _MOST_TASKS_AHEAD))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.planned.task.place.line - 1, self.name


class TasksCollector(pytest.Collector):
    def __init__(
        self, *, make_items: Callable[[TasksCollector], Iterator[TrialItem]], **keywords: Any
    ) -> None:
        super().__init__(**keywords)
        self._make_items = make_items

    def collect(self) -> Iterator[TrialItem]:
        return self._make_items(self)


class Trials:
    """The hooks of whichever process runs trials: an xdist worker, or the only one."""

    def __init__(
        self, benchmark: BenchmarkSession, request: Request, dispatch: Dispatch, unwanted: set[str]
    ) -> None:
        """``unwanted`` names trials to deselect."""
        self._benchmark = benchmark
        self._request = request
        self._dispatch = dispatch
        self._unwanted = set(map(request.node_id, unwanted))

    def _items(self, parent: TasksCollector) -> Iterator[TrialItem]:
        for planned in self._benchmark.plan(self._request.trials):
            yield TrialItem.from_parent(
                parent,
                name=planned.name,
                nodeid=self._request.node_id(planned.name),
                benchmark=self._benchmark,
                dispatch=self._dispatch,
                planned=planned,
            )

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self, session: pytest.Session) -> Generator[None, object, object]:
        session.config.args = []
        return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> pytest.CollectReport | None:
        if not isinstance(collector, pytest.Session):
            return None
        path = self._request.tasks
        tasks_file = TasksCollector.from_parent(
            collector,
            name=path.name,
            nodeid=path.name,
            path=path,
            make_items=self._items,
        )
        return pytest.CollectReport(collector.nodeid, "passed", None, [tasks_file])

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> Generator[None, object, object]:
        order = {item: index for index, item in enumerate(items)}
        if unwanted := [item for item in items if item.nodeid in self._unwanted]:
            items[:] = [item for item in items if item.nodeid not in self._unwanted]
            config.hook.pytest_deselected(items=unwanted)
        outcome = yield
        items.sort(key=order.__getitem__)  # Undo any shuffling: the order keeps a run fair.
        return outcome

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        with stopping_on_interrupt():
            return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if isinstance(item, TrialItem) and item.finished and report.when == "call":
            result = item.finished.result
            setattr(report, RECORD, msgspec.json.encode(item.finished).decode())
            setattr(report, OUTCOME, result.outcome)
            explanation = f"{result.outcome}: {result.reason}"
            if result.stage == "unsupported":
                setattr(report, OUTCOME, result.stage)
                report.outcome, report.wasxfail = "skipped", str(result.reason)
            elif result.outcome == "error" or (
                self._request.strict and result.outcome != "resolved"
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
