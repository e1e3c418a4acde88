"""Plan the trials of a run, and set each one up."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import cast

from filelock import FileLock

from pytest_bakeoff import __version__
from pytest_bakeoff.agents.agent import Agent, axis_values
from pytest_bakeoff.errors import InputError
from pytest_bakeoff.formats.limits import MOST_TRIALS
from pytest_bakeoff.formats.records import digest
from pytest_bakeoff.formats.results import TRIAL_NAME, Mode, Result, TrialState
from pytest_bakeoff.formats.text import counted
from pytest_bakeoff.grading.patch_grader import PatchGrader
from pytest_bakeoff.grading.reproduce_mode_grader import ReproduceModeGrader
from pytest_bakeoff.preparation.harness import Harness
from pytest_bakeoff.preparation.preparing import prepare
from pytest_bakeoff.session.dispatcher import DispatcherProtocol
from pytest_bakeoff.session.options import RunOptions
from pytest_bakeoff.session.task_filter import TaskFilter
from pytest_bakeoff.session.task_loading import TaskLoader
from pytest_bakeoff.session.task_store import StoredTask, TaskStore
from pytest_bakeoff.trial.check_preflight import TASKS_TO_TRY, try_checks
from pytest_bakeoff.trial.redaction import public_config
from pytest_bakeoff.trial.trial import Grader, Trial, TrialOptions


@dataclass(frozen=True)
class PlannedTrial:
    """One agent on one task. ``number`` counts its repetitions from 1."""

    task: StoredTask
    agent: Agent
    number: int
    mode: Mode = "fix"

    @property
    def name(self) -> str:
        return TRIAL_NAME.format(self.task.id, self.agent.name, self.number)

    @property
    def applicable(self) -> bool:
        """Whether the trial can run: some agents and modes need the task to have a solution."""
        return self.task.has_solution or (
            self.mode == "fix" and not self.agent.preset.needs_solution
        )


def trial_name(result: Result) -> str:
    """Return the name of a result's trial, as ``TASK[AGENT-N]``."""
    return TRIAL_NAME.format(result.task, result.agent, result.trial)


class BenchmarkSession:
    """Plans and sets up the trials of a run. Its processes share ``shared_cache_dir``."""

    def __init__(
        self,
        harness: Harness,
        agents: Sequence[Agent],
        shared_cache_dir: Path,
        trial_options: TrialOptions,
        invocation_dir: Path | None = None,
    ) -> None:
        self.harness = harness
        self.agents = agents
        self.task_store = TaskStore()
        self.loader = TaskLoader(harness, self.task_store, invocation_dir)
        self._shared_cache_dir = shared_cache_dir
        self._trial_options = trial_options
        self._grader = lru_cache(maxsize=4)(self._new_grader)

    def load_tasks(self, paths: Sequence[Path], task_filter: TaskFilter, *, check: bool) -> None:
        """Read the tasks files. With ``check``, raise now for a task that could not run."""
        self.loader.load(paths, task_filter)
        if check:
            self.loader.check(self.agents)

    def plan(self, trials: int, file: Path | None = None) -> Iterator[PlannedTrial]:
        """Yield every trial, or one file's. Agents take turns, so that a run cut short is fair."""
        for task in (each for each in self.task_store.tasks if file in (None, each.place.path)):
            for number in range(1, trials + 1):
                for agent in self.agents:
                    yield PlannedTrial(task, agent, number, self._trial_options.mode)

    def select(self, options: RunOptions) -> list[PlannedTrial]:
        """Return the planned trials of this shard. Raise InputError if the run is too large."""
        tasks = self.task_store.tasks
        _refuse_too_many(len(tasks), self.agents, options.trials)
        # By task: a shard then builds fewer environments, and is a fair comparison by itself.
        index, count = options.shard or (1, 1)
        in_shard = set(sorted(task.id for task in tasks)[index - 1 :: count])
        return [each for each in self.plan(options.trials) if each.task.id in in_shard]

    def set_up(
        self, planned: PlannedTrial, earlier: TrialState | None, dispatcher: DispatcherProtocol
    ) -> Trial:
        """Return a trial that is ready to run, continuing from ``earlier`` if there is one."""
        state = earlier or TrialState(self.blank_result(planned))
        trial = Trial(
            state, planned.agent, self._trial_options, partial(dispatcher.checkpoint, planned.name)
        )
        try:
            trial.set_up(lambda: self._grader(planned.task))
        except BaseException:
            trial.close()
            raise
        return trial

    def try_checks(self, trials: Iterable[PlannedTrial], announce: Callable[[str], None]) -> None:
        """Warn of each check that may never count. Raise InputError if its program is missing."""
        by_repo: dict[str, dict[StoredTask, None]] = {}
        for each in trials:
            tasks = by_repo.setdefault(each.task.repo_name, {})
            if each.mode == "fix" and each.task.has_solution and len(tasks) < TASKS_TO_TRY:
                tasks[each.task] = None
        tried = list(chain.from_iterable(by_repo.values()))
        if any(self.loader.harness_of(task).settings.checks for task in tried):
            announce("bakeoff: trying the checks on historical fixes. This may build environments.")
        self.loader.warnings += try_checks(
            (self.loader.harness_of(task).settings.checks, partial(self._patch_grader, task))
            for task in tried
        )

    def check_ahead(self, task: StoredTask, upcoming: Iterable[StoredTask]) -> None:
        """Run the task's controls. While another worker runs them, run those of later tasks."""

        def marker_file(each: StoredTask) -> Path:
            return self._shared_cache_dir / f"{digest(each.id)}.checked"

        for each in chain([task], upcoming):
            if marker_file(task).exists():
                return
            # A failure here happens again in that task's own trials, which report it.
            with (
                suppress(Exception),
                FileLock(marker_file(each).with_suffix(".checking"), timeout=0),
            ):
                if not marker_file(each).exists():
                    try:
                        self._grader(each).check()
                    finally:
                        marker_file(each).touch()

    def blank_result(self, planned: PlannedTrial) -> Result:
        """Return the result of a trial that has not started, with the outcome "error"."""
        config, sandbox = planned.agent.config, self.harness.sandbox
        return Result(
            task=planned.task.id,
            agent=config.name,
            trial=planned.number,
            outcome="error",
            cost_usd=0,
            attempts=0,
            sandbox=sandbox.name,
            sandbox_gaps=sandbox.gaps,
            mode=self._trial_options.mode,
            disqualify_flagged=self._trial_options.disqualify_flagged,
            history=self._trial_options.history,
            graded_by=planned.task.graded_by,
            repo=planned.task.repo_name,
            kind=planned.task.kind,
            experiment=planned.agent.experiment,
            axes=planned.agent.axes,
            matrix_index=planned.agent.matrix_index,
            model=config.model,
            price_per_1k=config.price_per_1k,
            cutoff=config.cutoff,
            fixed_date=planned.task.fixed_date,
            statement_writer=planned.task.statement_writer,
            agent_config=public_config(planned.agent),
            harness_version=__version__,
            task_digest=planned.task.digest,
            agent_digest=planned.agent.digest(),
        )

    def _patch_grader(self, task: StoredTask) -> PatchGrader:
        return cast(PatchGrader, self._grader(task))

    def _new_grader(self, task: StoredTask) -> Grader:
        grader = PatchGrader if self._trial_options.mode == "fix" else ReproduceModeGrader
        prepared = prepare(self.task_store.load(task), self.loader.harness_of(task))
        return grader(prepared, self._shared_cache_dir)


def _refuse_too_many(tasks: int, agents: Sequence[Agent], trials: int) -> None:
    """Raise InputError for a run over the limit, naming the largest matrix if that is the cause."""
    if (size := tasks * len(agents) * trials) <= MOST_TRIALS:
        return
    factors = map(counted, (tasks, len(agents), trials), ("task", "agent", "trial"))
    problem = (
        f"that is {size:,} trials ({' x '.join(factors)}), and a run holds at most {MOST_TRIALS:,}."
    )
    entries = Counter(agent.parallel_group for agent in agents)
    if tasks * len(entries) * trials > MOST_TRIALS:
        raise InputError(f"{problem} Ask for fewer, or split the tasks file.")
    ((name, count),) = entries.most_common(1)
    grid = [agent for agent in agents if agent.parallel_group == name]
    shape = " x ".join(f"{len(values):,} of {axis!r}" for axis, values in axis_values(grid).items())
    raise grid[0].place.error(
        f"{problem} The matrix of {grid[0].experiment!r} makes {count:,} agents ({shape}). "
        "Remove an axis or some values, or ask for fewer tasks or trials."
    )
