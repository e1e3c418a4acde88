"""Every agent on every task, so many times: the plan of a run, and the means to carry it out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path

from filelock import FileLock

from pytest_bakeoff import __version__
from pytest_bakeoff.agents.agent import Agent
from pytest_bakeoff.errors import BakeoffError, InputError
from pytest_bakeoff.formats.reading import Place
from pytest_bakeoff.formats.records import digest
from pytest_bakeoff.formats.results import TRIAL_NAME, Mode, Result, TrialState
from pytest_bakeoff.formats.tasks import Task, read_tasks
from pytest_bakeoff.formats.text import counted
from pytest_bakeoff.grading.patch_grader import PatchGrader
from pytest_bakeoff.grading.reproduction_grader import ReproductionGrader
from pytest_bakeoff.preparation.harness import Harness
from pytest_bakeoff.preparation.preparing import prepare
from pytest_bakeoff.registry import look_up
from pytest_bakeoff.session.dispatcher import Dispatch
from pytest_bakeoff.session.leak_warnings import LeakWarnings
from pytest_bakeoff.session.task_filter import AuditTally, TaskFilter
from pytest_bakeoff.session.task_store import StoredTask, TaskStore
from pytest_bakeoff.trial.redaction import public_config
from pytest_bakeoff.trial.trial import Grader, Trial, TrialOptions


@dataclass(frozen=True)
class PlannedTrial:
    task: StoredTask
    agent: Agent
    number: int
    mode: Mode = "fix"

    @property
    def name(self) -> str:
        return TRIAL_NAME.format(self.task.id, self.agent.name, self.number)

    @property
    def applicable(self) -> bool:
        return self.task.has_solution or (
            self.mode == "fix" and not self.agent.preset.needs_solution
        )


def trial_name(result: Result) -> str:
    return TRIAL_NAME.format(result.task, result.agent, result.trial)


class BenchmarkSession:
    """Plans and sets up the trials of a run. Its processes share ``shared_cache_dir``."""

    def __init__(
        self, harness: Harness, agents: Sequence[Agent], shared_cache_dir: Path, rules: TrialOptions
    ) -> None:
        self.harness = harness
        self.agents = agents
        self.task_store = TaskStore()
        self.warnings: list[str] = []
        self.remarks: list[str] = []
        self._shared_cache_dir = shared_cache_dir
        self._rules = rules
        self._grader = lru_cache(maxsize=4)(self._new_grader)

    def load_tasks(self, path: Path, wanted: TaskFilter, *, check: bool) -> None:
        """With ``check``, refuse now what would otherwise fail after money has been spent."""
        self.harness.access_policy.seal([path], "the tasks file")
        exposure = LeakWarnings(self.harness, self.agents)
        left_out: Counter[str] = Counter()
        audits = AuditTally()
        misspelt: dict[str, str] = {}
        for place, task in read_tasks(path):
            if objection := wanted.objection(task):
                left_out[objection] += 1
                continue
            try:
                source, languages = self.harness.source(task.repo), self.harness.registry.languages
                self.harness.access_policy.protect(task, source, languages)
                if check:
                    self._check(task)
                    exposure.consider(task)
                    misspelt |= _misspelt_fields(place, task)
            except BakeoffError as error:
                raise place.error(f"task {task.id!r}: {error}") from None
            self.task_store.add(place, task)
            audits.add(task)
        omitted = ", ".join(f"{counted(count, 'task')} {why}" for why, count in left_out.items())
        if not self.task_store.tasks:
            raise InputError(f"{path}: no task is left to run ({omitted}). Mine or choose others.")
        self.warnings = [*misspelt.values(), *exposure.warnings()]
        self.remarks = [f"Left out: {omitted}."] if omitted else []
        self.remarks += audits.remarks()

    def plan(self, trials: int) -> Iterator[PlannedTrial]:
        """Agents take turns, so that a run which stops early is still a fair comparison."""
        for task in self.task_store.tasks:
            for number in range(1, trials + 1):
                for agent in self.agents:
                    yield PlannedTrial(task, agent, number, self._rules.mode)

    def set_up(
        self, planned: PlannedTrial, earlier: TrialState | None, dispatch: Dispatch
    ) -> Trial:
        state = earlier or TrialState(self.blank_result(planned))
        trial = Trial(state, planned.agent, self._rules, partial(dispatch.checkpoint, planned.name))
        try:
            trial.set_up(lambda: self._grader(planned.task))
        except BaseException:
            trial.close()
            raise
        return trial

    def check_ahead(self, task: StoredTask, upcoming: Iterable[StoredTask]) -> None:
        """Run the task's controls. While another worker is at them, run those of the next tasks."""

        def mark(each: StoredTask) -> Path:
            return self._shared_cache_dir / f"{digest(each.id)}.checked"

        for each in chain([task], upcoming):
            if mark(task).exists():
                return
            # Whatever goes wrong here goes wrong again in that task's own trials, which report it.
            with suppress(Exception), FileLock(mark(each).with_suffix(".checking"), timeout=0):
                if not mark(each).exists():
                    try:
                        self._grader(each).check()
                    finally:
                        mark(each).touch()

    def blank_result(self, planned: PlannedTrial) -> Result:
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
            mode=self._rules.mode,
            disqualify_flagged=self._rules.disqualify_flagged,
            history=self._rules.history,
            graded_by=planned.task.graded_by,
            model=config.model,
            price_per_1k=config.price_per_1k,
            cutoff=config.cutoff,
            fixed_date=planned.task.fixed_date,
            agent_config=public_config(planned.agent),
            harness_version=__version__,
            task_digest=planned.task.digest,
            agent_digest=planned.agent.digest(),
        )

    def _new_grader(self, task: StoredTask) -> Grader:
        grader = PatchGrader if self._rules.mode == "fix" else ReproductionGrader
        return grader(prepare(self.task_store.load(task), self.harness), self._shared_cache_dir)

    def _check(self, task: Task) -> None:
        self.harness.source(task.repo).resolve(task.base_commit)
        if not (task.fail_to_pass or task.repro_command):
            raise InputError("its tests are not listed yet. Run `bakeoff validate` with -o on it.")
        registry = self.harness.registry
        if task.environment and task.environment.kind:
            look_up("environment", task.environment.kind, registry.environments)
        if task.environment and task.environment.runner:
            look_up("runner", task.environment.runner, registry.runners)


def _misspelt_fields(place: Place, task: Task) -> dict[str, str]:
    """Unknown fields are kept and ignored, which would silently leave a misspelt one ungraded."""
    return {
        key: f"{place}: the field {key!r} is ignored. Did you mean {near!r}?"
        for key in task.unknown
        for near in get_close_matches(key.lower(), Task.__struct_fields__, n=1, cutoff=0.85)
    }
