"""A run's books: its label, what earlier sittings under that label did, and what this one adds."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from pytest_bakeoff.errors import InputError
from pytest_bakeoff.formats.records import digest
from pytest_bakeoff.formats.results import Result, TrialState
from pytest_bakeoff.plugin.request import Request
from pytest_bakeoff.reports.runs import require_one_mode
from pytest_bakeoff.session.benchmark import BenchmarkSession, PlannedTrial, trial_name
from pytest_bakeoff.session.dispatcher import Dispatcher
from pytest_bakeoff.store.attempts import unchanged, verdicts
from pytest_bakeoff.store.journal import Journal
from pytest_bakeoff.store.recorder import Recorder, artifacts_folder
from pytest_bakeoff.store.sources import load_run
from pytest_bakeoff.trial.billing import clear_bill, copy_bill


class RunState:
    """Raises InputError unless results can be stored without being mixed with others."""

    def __init__(
        self, benchmark: BenchmarkSession, request: Request, wanted: Mapping[str, PlannedTrial]
    ) -> None:
        self.benchmark = benchmark
        self.request = request
        self.wanted = wanted
        self.warnings: list[str] = []
        self.baseline = None
        if request.baseline:
            self.baseline = load_run(request.baseline, request.db, self.warnings.append)
            require_one_mode([request.rules.mode, *(each.mode for each in self.baseline)])
        self.planned = len(wanted)
        self._shard = request.shard and "{}/{}".format(*request.shard)
        with ExitStack() as stack:
            self.recorder = Recorder(request.db, request.results)
            stack.callback(self.recorder.close)
            self.label = self._choose_label()
            state = artifacts_folder(request.db) / ".unfinished" / digest(self.label, self._shard)
            self._claim(state, stack)
            self.results = self.recorder.reconcile(self.label, repair=request.resume)
            journal = Journal(state)
            self.done = self._take_stock(journal)
            limits = {agent.name: agent.config.max_parallel for agent in benchmark.agents}
            self.dispatcher = Dispatcher(journal, limits, request.max_cost, self.results)
            self.close = stack.pop_all().close

    def record(self, state: TrialState) -> None:
        result = state.result
        result.label, result.shard, result.planned = self.label, self._shard, self.planned
        self.results.append(result)
        self.recorder.record(state)
        self.dispatcher.journal.forget(trial_name(result))

    def _choose_label(self) -> str:
        request = self.request
        if not request.resume:
            return self.recorder.database.start_run(request.label)
        labels = self.recorder.labels()
        if not (request.label or labels):
            self.warnings.append("there is no run to resume, so this is a new one.")
        elif request.label and request.label not in labels:
            self.warnings.append(f"no run is labelled {request.label!r} yet, so this is a new one.")
        return self.recorder.database.start_run(request.label or (labels[-1] if labels else None))

    def _claim(self, state: Path, stack: ExitStack) -> None:
        state.mkdir(parents=True, exist_ok=True)
        try:
            stack.enter_context(FileLock(state / "lock", timeout=0))
        except Timeout:
            raise InputError(
                f"the run {self.label!r} is still going in another process. "
                "Wait for it, or choose another label."
            ) from None

    def _take_stock(self, journal: Journal) -> set[str]:
        """The trials that are finished. Patches that only lack a grade go into the journal."""
        latest = {trial_name(result): result for result in verdicts(self.results)}
        if not self.request.resume and latest.keys() & self.wanted.keys():
            raise InputError(
                f"there is already a run labelled {self.label!r}. Choose another label, "
                "or add to this one with --bakeoff-resume."
            )
        self._require_unchanged()
        done = set()
        for name, planned in self.wanted.items():
            recorded, unfinished = latest.get(name), journal.read(name)
            if recorded and recorded.outcome != "error":
                done.add(name)
                journal.forget(name)
            elif unfinished and not (
                recorded and recorded.finished_at == unfinished.result.finished_at
            ):
                journal.write(name, self._continued(planned, unfinished))
            elif recorded and (state := _with_artifacts(recorded)):
                journal.write(name, self._continued(planned, state))
            else:
                journal.forget(name)
        return done

    def _require_unchanged(self) -> None:
        tasks = {task.id: task.digest for task in self.benchmark.task_store.tasks}
        agents = {agent.name: agent.digest() for agent in self.benchmark.agents}
        for result in self.results:
            if result.mode != self.request.rules.mode:
                raise InputError(
                    f"the run {self.label!r} is in {result.mode} mode. Add to it with "
                    f"--bakeoff-mode={result.mode}, or start a run with another label."
                )
            changes = {
                f"task {result.task!r}": not unchanged(result.task_digest, tasks.get(result.task)),
                f"agent {result.agent!r}": not unchanged(
                    result.agent_digest, agents.get(result.agent)
                ),
                "--bakeoff-history": result.history != self.request.rules.history,
                "--bakeoff-disqualify-flagged": result.disqualify_flagged
                != self.request.rules.disqualify_flagged,
            }
            if result.outcome != "error" and any(changes.values()):
                raise InputError(
                    f"{max(changes, key=changes.__getitem__)} has changed since the run "
                    f"{self.label!r} began. Put it back, or start a run with another label."
                )

    def _continued(self, planned: PlannedTrial, state: TrialState) -> TrialState:
        """Work done for another version of the task or agent is dropped. Its bill is not."""
        blank, old = self.benchmark.blank_result(planned), state.result
        same = all(
            getattr(old, field) == getattr(blank, field)
            for field in ("task_digest", "agent_digest", "history", "disqualify_flagged", "mode")
        )
        if same and old.outcome != "error":
            return state
        if same and old.regradable:
            return TrialState(msgspec.structs.replace(old, finished_at=None), state.artifacts)
        copy_bill(old, blank)
        return TrialState(blank)


def _with_artifacts(recorded: Result) -> TrialState | None:
    """A recorded error whose patch can be graded without paying for it again."""
    if recorded.regradable and recorded.artifacts:
        with suppress(OSError, UnicodeError):
            files = Path(recorded.artifacts).iterdir()
            artifacts = {path.name: path.read_bytes().decode() for path in files}
            if "patch.diff" in artifacts:
                result = msgspec.structs.replace(recorded, flags=list(recorded.flags))
                clear_bill(result)
                return TrialState(result, artifacts)
    return None
