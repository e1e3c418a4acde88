"""Choose a run's label, load what was done under it before, and record new results."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from pytest_bakeoff.errors import InputError
from pytest_bakeoff.formats.records import digest
from pytest_bakeoff.formats.results import Result, TrialState
from pytest_bakeoff.session.benchmark import BenchmarkSession, PlannedTrial, trial_name
from pytest_bakeoff.session.dispatcher import Dispatcher
from pytest_bakeoff.session.options import RunOptions
from pytest_bakeoff.store.attempts import final_attempts, renamed_tasks, same_digest
from pytest_bakeoff.store.journal import Journal
from pytest_bakeoff.store.recorder import Recorder, artifacts_folder, write_missing_artifacts
from pytest_bakeoff.trial.billing import clear_bill, copy_bill


class RunState:
    """The stored state of one labelled run, locked against other processes.

    Creating it raises InputError if results cannot be stored, or would be mixed with results of
    other tasks, agents or options.
    """

    def __init__(
        self, benchmark: BenchmarkSession, options: RunOptions, selected: Mapping[str, PlannedTrial]
    ) -> None:
        self.benchmark = benchmark
        self.options = options
        self.selected = selected
        self.warnings: list[str] = []
        self.planned = len(selected)
        self._shard = options.shard and "{}/{}".format(*options.shard)
        with ExitStack() as stack:
            self.recorder = Recorder(options.db, options.results)
            stack.callback(self.recorder.close)
            self.label = self._choose_label()
            state = artifacts_folder(options.db) / ".unfinished" / digest(self.label, self._shard)
            self._lock_run(state, stack)
            self.results = self.recorder.reconcile(self.label, repair=options.resume)
            journal = Journal(state)
            journal.reserve_space()
            stack.callback(journal.release_space)
            self.done = self._load_progress(journal)
            self._earlier_repo_names = self._find_renamed_repositories()
            self.dispatcher = Dispatcher(journal, benchmark.agents, options.max_cost, self.results)
            self.close = stack.pop_all().close

    def record(self, state: TrialState) -> None:
        """Store a finished trial under the run's label, and remove it from the journal."""
        result = state.result
        result.label, result.shard, result.planned = self.label, self._shard, self.planned
        result.repo = self._earlier_repo_names.get(result.repo, result.repo)
        pilot = self.dispatcher.pilot
        result.sample = pilot.share if pilot else None
        self.results.append(result)
        self.recorder.record(state)
        self.dispatcher.journal.forget(trial_name(result))

    def _choose_label(self) -> str:
        options = self.options
        if not options.resume:
            return self.recorder.database.start_run(options.label)
        labels = self.recorder.labels()
        if not (options.label or labels):
            self.warnings.append("there is no run to resume, so this is a new one.")
        elif options.label and options.label not in labels:
            self.warnings.append(f"no run is labelled {options.label!r} yet, so this is a new one.")
        return self.recorder.database.start_run(options.label or (labels[-1] if labels else None))

    def _lock_run(self, state: Path, stack: ExitStack) -> None:
        state.mkdir(parents=True, exist_ok=True)
        try:
            stack.enter_context(FileLock(state / "lock", timeout=0))
        except Timeout:
            raise InputError(
                f"the run {self.label!r} is still going in another process. "
                "Wait for it, or choose another label."
            ) from None

    def _load_progress(self, journal: Journal) -> set[str]:
        """Return the names of finished trials, and put resumable ones in the journal."""
        latest = {trial_name(result): result for result in final_attempts(self.results)}
        if not self.options.resume and latest.keys() & self.selected.keys():
            raise InputError(
                f"there is already a run labelled {self.label!r}. Choose another label, "
                "or add to this one with --bakeoff-resume."
            )
        self._require_unchanged()
        done = set()
        for name, planned in self.selected.items():
            recorded, unfinished = latest.get(name), journal.read(name)
            if recorded and unfinished and recorded.finished_at == unfinished.result.finished_at:
                if recorded.artifacts:  # A full disk may have refused some.
                    write_missing_artifacts(Path(recorded.artifacts), unfinished.artifacts)
                unfinished = None
            if recorded and recorded.outcome != "error":
                done.add(name)
                journal.forget(name)
            elif unfinished:
                journal.write(name, self._state_to_resume(planned, unfinished))
            elif recorded and (state := _regradable_state(recorded)):
                journal.write(name, self._state_to_resume(planned, state))
            else:
                journal.forget(name)
        return done

    def _find_renamed_repositories(self) -> dict[str | None, str]:
        """Map each renamed repository to its name in the stored results, so that it counts once."""
        now = {task.id: task.repo_name for task in self.benchmark.task_store.tasks}
        in_use = set(now.values())
        return {
            now[each.task]: each.repo
            for each in self.results
            if each.task in now and each.repo and each.repo not in in_use
        }

    def _require_unchanged(self) -> None:
        """Raise InputError if a task, an agent or an option has changed since the run began."""
        tasks = {task.id: task.digest for task in self.benchmark.task_store.tasks}
        agents = {agent.name: agent.digest() for agent in self.benchmark.agents}
        renamed = renamed_tasks(self.results, tasks)
        for result in self.results:
            if result.mode != self.options.trial_options.mode:
                raise InputError(
                    f"the run {self.label!r} is in {result.mode} mode. Add to it with "
                    f"--bakeoff-mode={result.mode}, or start a run with another label."
                )
            if result.task in self.benchmark.loader.ambiguous_ids:
                raise InputError(
                    f"the run {self.label!r} has a task {result.task!r}, and now several "
                    "repositories use that id. Rename the new task, or start a run with another "
                    "label."
                )
            if result.task in renamed:
                raise InputError(
                    f"the task {result.task!r} of the run {self.label!r} is now called "
                    f"{renamed[result.task]!r}, and would be paid for again. Give the same "
                    "repositories under the same names, or start a run with another label."
                )
            changes = {
                f"task {result.task!r}": not same_digest(
                    result.task_digest, tasks.get(result.task)
                ),
                f"agent {result.agent!r}": not same_digest(
                    result.agent_digest, agents.get(result.agent)
                ),
                "--bakeoff-history": result.history != self.options.trial_options.history,
                "--bakeoff-disqualify-flagged": result.disqualify_flagged
                != self.options.trial_options.disqualify_flagged,
            }
            if result.outcome != "error" and any(changes.values()):
                raise InputError(
                    f"{max(changes, key=changes.__getitem__)} has changed since the run "
                    f"{self.label!r} began. Put it back, or start a run with another label."
                )

    def _state_to_resume(self, planned: PlannedTrial, state: TrialState) -> TrialState:
        """Return the state to continue from. If the task or agent changed, keep only the cost."""
        blank, old = self.benchmark.blank_result(planned), state.result
        same = all(
            getattr(old, field) == getattr(blank, field)
            for field in ("task_digest", "agent_digest", "history", "disqualify_flagged", "mode")
        )
        # These follow from the files of this run, and an earlier release did not record them.
        for field in ("repo", "kind", "experiment", "axes", "matrix_index"):
            setattr(old, field, getattr(blank, field))
        if same and old.outcome != "error":
            return state
        if same and old.regradable:
            return TrialState(msgspec.structs.replace(old, finished_at=None), state.artifacts)
        copy_bill(old, blank)
        return TrialState(blank)


def _regradable_state(recorded: Result) -> TrialState | None:
    """Return the state of a recorded error whose stored patch can be graded, or else None."""
    if recorded.regradable and recorded.artifacts:
        with suppress(OSError, UnicodeError):
            files = Path(recorded.artifacts).iterdir()
            artifacts = {path.name: path.read_bytes().decode() for path in files}
            if "patch.diff" in artifacts:
                result = msgspec.structs.replace(recorded, flags=list(recorded.flags))
                clear_bill(result)
                return TrialState(result, artifacts)
    return None
