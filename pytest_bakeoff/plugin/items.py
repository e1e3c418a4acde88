"""The pytest nodes of a run: a collector for each tasks file, and an item for each trial."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import _pytest.python
import pytest
from _pytest._code import Traceback, filter_traceback
from _pytest.scope import Scope

from pytest_bakeoff.formats.results import TrialState
from pytest_bakeoff.formats.text import without_credentials
from pytest_bakeoff.session.benchmark import BenchmarkSession, PlannedTrial
from pytest_bakeoff.session.dispatcher import DispatcherProtocol
from pytest_bakeoff.session.options import RunOptions
from pytest_bakeoff.session.task_store import StoredTask
from pytest_bakeoff.trial.trial import Trial

_MAX_TASKS_AHEAD = 64
# pytest does not export this class, and renamed it in version 9.
_CallSpec = vars(_pytest.python).get("CallSpec") or vars(_pytest.python)["CallSpec2"]
_PARAM_SCOPES = dict.fromkeys(("agent", "task", "trial"), Scope.Function)
_PARAM_INDICES = dict.fromkeys(_PARAM_SCOPES, 0)


def file_node_ids(options: RunOptions) -> dict[Path, str]:
    """Return each tasks file's node id: its name or, if two share a name, more of its path."""
    if len({path.name for path in options.tasks}) == len(options.tasks):
        return {path: path.name for path in options.tasks}
    top = os.path.commonpath([os.path.normpath(path) for path in options.tasks])
    return {path: os.path.relpath(path, top) for path in options.tasks}


def trial_name_of(options: RunOptions, node_id: str) -> str:
    """Return the name of the trial that has this node id."""
    prefixes = (f"{name}::" for name in file_node_ids(options).values())
    return next(node_id.removeprefix(each) for each in prefixes if node_id.startswith(each))


@dataclass(frozen=True)
class TrialInfo:
    """The value of the ``bakeoff_trial`` fixture."""

    agent: str
    task: str
    trial: int
    _running: Trial = field(repr=False)

    @property
    def checkout(self) -> Path:
        """The agent's working copy. In a fixture's teardown, it is as the agent left it."""
        assert self._running.checkout
        return self._running.checkout


class TasksCollector(pytest.Collector):
    """Collects the trials of one tasks file. ``dispatcher`` is None if they are only listed."""

    def __init__(
        self,
        *,
        benchmark: BenchmarkSession,
        trials: int,
        dispatcher: DispatcherProtocol | None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.benchmark = benchmark
        self.dispatcher = dispatcher
        self._trials = trials
        # Other plugins must neither cut a paid trial short nor pay for it again.
        if self.config.pluginmanager.hasplugin("timeout"):
            self.add_marker(pytest.mark.timeout(0))
        if self.config.pluginmanager.hasplugin("rerunfailures"):
            self.add_marker(pytest.mark.flaky(reruns=0))

    def collect(self) -> Iterator[TrialItem]:
        fixtureinfo = None  # All trials use the same fixtures, so they are resolved once.
        for planned in self.benchmark.plan(self._trials, self.path):
            item = TrialItem.from_parent(self, planned=planned, fixtureinfo=fixtureinfo)
            fixtureinfo = item._fixtureinfo
            yield item


def _trial_function() -> None:
    """Stand in for the test function that pytest requires. ``runtest`` does not call it."""


class _ItemWithPlainId(pytest.Item):
    """Gives its node id as a string. One built from parts may not equal the id that --lf cached."""

    def __init__(self, name: str, parent: pytest.Collector, **kwargs: Any) -> None:
        kwargs["nodeid"] = f"{parent.nodeid}::{name}"
        super().__init__(name, parent, **kwargs)


class TrialItem(pytest.Function, _ItemWithPlainId):
    """One trial, as a test that is parametrised by ``agent``, ``task`` and ``trial``."""

    parent: TasksCollector

    def __init__(self, *, planned: PlannedTrial, **kwargs: Any) -> None:
        task, agent = planned.task, planned.agent.name
        marks = [
            pytest.mark.bakeoff(agent=agent, task=task.id, kind=task.kind, repo=repo)
            for repo in (without_credentials(task.location), task.repo_name)
        ]
        if not planned.applicable:
            marks.append(pytest.mark.skip(reason="not applicable: the task has no solution"))
        callspec = _CallSpec(
            params={"agent": agent, "task": task.id, "trial": planned.number},
            indices=_PARAM_INDICES,
            _arg2scope=_PARAM_SCOPES,
            _idlist=(agent, str(planned.number)),
            marks=[each.mark for each in marks],
        )
        super().__init__(
            name=planned.name,
            originalname=task.id,
            callspec=callspec,
            callobj=_trial_function,
            **kwargs,
        )
        self.planned = planned
        self.finished: TrialState | None = None
        self._admitted_at = 0.0
        self._trial: Trial | None = None
        self._cleanup: ExitStack | None = None

    def setup(self) -> None:
        """Wait for admission, create the checkout, and then set up the fixtures."""
        benchmark, dispatcher, planned = self.parent.benchmark, self.parent.dispatcher, self.planned
        if dispatcher is None:
            super().setup()  # For --setup-plan, which lists the fixtures without calling them.
            return
        while (admission := dispatcher.admit(planned.name, planned.agent.name)).wait:
            time.sleep(0.2)
        if admission.refusal:
            pytest.skip(f"not run: {admission.refusal}")
        self._admitted_at = time.monotonic()
        self._cleanup = ExitStack()
        self._cleanup.callback(dispatcher.release, planned.name)
        if hasattr(self.config, "workerinput"):
            benchmark.check_ahead(planned.task, self._upcoming_tasks())
        self._trial = benchmark.set_up(planned, admission.earlier, dispatcher)
        self._cleanup.callback(self._trial.close)
        # There is no checkout if the task is broken, or if only a stored patch is to be graded.
        if self._trial.checkout:
            super().setup()

    def runtest(self) -> None:
        assert self._trial
        assert self.parent.dispatcher
        self.finished = self._trial.run()
        self.finished.result.trial_seconds = round(time.monotonic() - self._admitted_at, 3)
        self.parent.dispatcher.finish(self.name, self.finished)

    def teardown(self) -> None:
        """Delete the checkout and release the trial. This may be called more than once."""
        cleanup = self._cleanup
        self._cleanup = self._trial = self.finished = None
        if cleanup:
            cleanup.close()

    def addfinalizer(self, fin: Callable[[], object]) -> None:
        # After SystemExit pytest drops the other finalizers, and the next trial would be given
        # this one's fixtures.
        def finalize() -> None:
            try:
                fin()
            except SystemExit as error:
                raise RuntimeError("a fixture called sys.exit() in its teardown") from error

        super().addfinalizer(finalize)

    def trial_info(self) -> TrialInfo:
        """Return the value of ``bakeoff_trial``, and keep the checkout until teardown."""
        assert self._trial, "bakeoff_trial is available only while a trial is set up"
        self._trial.share_checkout()
        planned = self.planned
        return TrialInfo(planned.agent.name, planned.task.id, planned.number, self._trial)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.planned.task.place.line - 1, self.name

    def _traceback_filter(self, excinfo: pytest.ExceptionInfo[BaseException]) -> Traceback:
        """Start the traceback of a failing fixture at the user's own code."""
        if self.config.getoption("fulltrace", False):
            return excinfo.traceback
        visible = excinfo.traceback.filter(filter_traceback).filter(excinfo)
        plugin_dir = Path(__file__).parent
        return visible.filter(lambda entry: Path(entry.path).parent != plugin_dir) or visible

    def _upcoming_tasks(self) -> Iterator[StoredTask]:
        later = self.session.items[self.session.items.index(self) :]
        tasks = (item.planned.task for item in later if isinstance(item, TrialItem))
        yield from (task for task, _ in islice(groupby(tasks), 1, _MAX_TASKS_AHEAD))
