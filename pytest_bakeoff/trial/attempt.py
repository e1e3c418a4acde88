"""The part of a trial that costs money: the agent works, and its patch is captured."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from pytest_bakeoff.agents.agent import Agent
from pytest_bakeoff.agents.base import Failure
from pytest_bakeoff.errors import BrokenTaskError, DiskFullError, GitError, InputError, PatchError
from pytest_bakeoff.formats.flags import Flag
from pytest_bakeoff.formats.results import Mode
from pytest_bakeoff.formats.text import last_lines, listing, one_line
from pytest_bakeoff.grading.verdict import Verdict
from pytest_bakeoff.preparation.granted_resources import redact_test_env
from pytest_bakeoff.preparation.job_setup import set_up
from pytest_bakeoff.preparation.prepared_task import PreparedTask
from pytest_bakeoff.sandbox.base import Finished
from pytest_bakeoff.trial.agent_run import AgentRun, assign, failure_of, run_agent
from pytest_bakeoff.trial.patch_size import core_paths
from pytest_bakeoff.trial.prompt import prompt_for
from pytest_bakeoff.trial.setup_changes import SetupChanges
from pytest_bakeoff.workspace.capture import PatchCapture
from pytest_bakeoff.workspace.checkout import ignore_in_checkout, make_checkout
from pytest_bakeoff.workspace.disk_space import explaining_full_disk


@dataclass(frozen=True)
class AttemptResult(AgentRun):
    """What one start of the agent produced. Secrets are redacted from all but ``patch``."""

    patch: str = ""
    stored_patch: str = ""
    # Whether ``patch`` is known, so that an empty one means that nothing changed.
    is_captured: bool = False
    left_out: Sequence[str] = ()
    flags: Sequence[Flag] = ()
    # Set when the trial is decided without grading.
    verdict: Verdict | None = None
    # What may have cut the agent's work short, through no fault of its own.
    failure: Failure | None = None


class Attempt:
    """One start of an agent. Creating it writes the sealed checkout into ``folder``."""

    def __init__(
        self, prepared: PreparedTask, agent: Agent, folder: Path, history: bool, mode: Mode
    ) -> None:
        self._prepared = prepared
        self._agent = agent
        self._services = ExitStack()
        self._setup_changes: SetupChanges | None = None
        trees = prepared.trees
        self._replaced = agent.files.to_leave_out(trees.store, trees.base)
        _require_editable(prepared, self._replaced, mode)
        # Where a set-up patch has taken the fix out, the history still holds it.
        ancestors_of = trees.base_commit if history and not prepared.task.setup_patch else None
        self._tree = tree = agent.files.lay_into(trees.store, trees.base)
        make_checkout(trees.store, tree, folder / "repo", ancestors_of=ancestors_of)
        self.prompt = prompt_for(prepared.task, mode, agent.config.prompt)
        answer = prepared.task.solution_patch if mode == "fix" else prepared.task.test_patch
        self._answer_paths = trees.solution_paths if mode == "fix" else trees.test_paths
        self._capture = PatchCapture(trees.store, tree, folder / "repo", folder / "capture")
        self._job_folder = job_folder = prepared.create_job_folder(folder)
        ignore_in_checkout(job_folder.checkout, job_folder.activation.generated)
        self.checkout = job_folder.checkout
        self._assignment = assign(agent, job_folder, self.prompt, answer)

    @contextmanager
    def set_up(self) -> Iterator[None]:
        """Start the task's services for ``run``, and run its set-up. Nothing is spent yet."""
        prepared, spec = self._prepared, self._prepared.spec
        if not (spec.services or spec.setup_command):
            yield
            return
        private = self._job_folder.path / "setup"
        changes = SetupChanges(prepared.trees.store, self._tree, self.checkout, private)
        self._setup_changes = changes
        # The set-up may need what the build makes.
        build = spec.build_command and prepared.in_project_dir(spec.build_command)
        with self._services:
            job_folder, failed = self._services.enter_context(
                set_up(prepared, self._job_folder, build, self._agent.hosts())
            )
            if failed:
                reason = redact_test_env(failed.reason, spec)
                raise BrokenTaskError(f"before the agent started, {reason}")
            self._job_folder = job_folder
            changes.save()
            ignore_in_checkout(self.checkout, [*job_folder.activation.generated, *changes.added])
            yield

    def run(self, fixture_files: Collection[str] = ()) -> AttemptResult:
        """Run the agent, and read its usage and its patch, which omits ``fixture_files``."""
        agent, assignment, sandbox = self._agent, self._assignment, self._prepared.harness.sandbox
        # The services end with the agent, so that nothing writes while its patch is captured.
        run = run_agent(agent, assignment, self._job_folder, sandbox, self._services)
        work = AttemptResult(**vars(run))
        try:
            with explaining_full_disk(self.checkout.parent):
                incidental = {*fixture_files, *agent.preset.rewritten}
                work = self._with_patch(work, incidental.difference(self._answer_paths))
        except DiskFullError as error:
            return replace(work, full_disk=error)
        except (OSError, GitError) as error:
            work = replace(work, verdict=Verdict("error", f"its patch cannot be captured: {error}"))
        failure = failure_of(agent, assignment, run, changed_files=bool(work.patch or work.verdict))
        verdict = work.verdict or _verdict_without_grading(run.finished, work.patch)
        flags = agent.preset.flags(assignment, run.finished)
        return replace(work, verdict=verdict, failure=failure, flags=flags)

    def _with_patch(self, work: AttemptResult, leave_out: Collection[str]) -> AttemptResult:
        trees, languages = self._prepared.trees, self._prepared.layout.languages
        if self._setup_changes:
            leave_out = {*leave_out, *self._setup_changes.to_leave_out(self._answer_paths)}
        try:
            patch, left_out = self._capture.patch(
                max_mb=self._agent.config.limits.patch_mb,
                ignore=[*languages.ignore_patterns, *self._agent.preset.litter],
                environment_markers=languages.environment_markers,
                leave_out=[*self._job_folder.activation.generated, *leave_out],
                replaced=self._replaced,
                never_ignore=self._answer_paths,
                is_code=languages.of,
            )
            if self._setup_changes:
                patch = self._setup_changes.removed_from(patch)
            stored = work.redactor.patch(patch, trees.store, trees.base)
        except PatchError as error:
            return replace(work, verdict=Verdict("unresolved", one_line(str(error))))
        return replace(work, patch=patch, stored_patch=stored, left_out=left_out, is_captured=True)


def _require_editable(prepared: PreparedTask, replaced: Collection[str], mode: Mode) -> None:
    """Raise InputError if the agent's patch could not hold the edits that the task calls for."""
    if mode == "fix":
        needed = core_paths(prepared)
    else:
        needed = frozenset(filter(prepared.layout.is_test_module, prepared.trees.test_paths))
    folders = tuple(path for path in replaced if path.endswith("/"))
    if hidden := sorted(path for path in needed if path in replaced or path.startswith(folders)):
        raise InputError(
            f"the task needs an edit to {listing(hidden)}, which the agent's 'files' or its preset "
            "replace or remove, so no patch could hold it. Narrow 'files', or leave the task out."
        )


def _verdict_without_grading(finished: Finished, patch: str) -> Verdict | None:
    if finished.exceeded:
        return Verdict("unresolved", f"the agent was stopped at its {finished.exceeded}")
    if patch:
        return None
    error_tail = one_line(last_lines(finished.stderr.strip() or finished.stdout, 2))
    if finished.exit_code:
        return Verdict(
            "unresolved", f"the agent changed nothing and exited {finished.exit_code}: {error_tail}"
        )
    return None
