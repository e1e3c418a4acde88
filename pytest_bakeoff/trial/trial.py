"""One agent, one task, once: from an empty folder to a result."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path
from typing import Protocol

import msgspec

from pytest_bakeoff.agents.agent import Agent
from pytest_bakeoff.agents.base import Usage
from pytest_bakeoff.errors import DiskFullError
from pytest_bakeoff.formats.results import Mode, TrialState
from pytest_bakeoff.formats.text import printable
from pytest_bakeoff.grading.cheat_detection import find_searches, reached_answer
from pytest_bakeoff.grading.patch_grader import PatchGrader
from pytest_bakeoff.grading.verdict import Verdict
from pytest_bakeoff.preparation.prepared_task import PreparedTask
from pytest_bakeoff.trial.agent_run import retry_delay
from pytest_bakeoff.trial.attempt import Attempt, AttemptResult
from pytest_bakeoff.trial.billing import add_usage
from pytest_bakeoff.trial.checkout_edits import CheckoutEdits
from pytest_bakeoff.trial.checks import ProjectChecks
from pytest_bakeoff.trial.measures import (
    keeping_verdict,
    kind_of_failed_tests,
    kind_without_grading,
    measure_patch,
    measure_task,
)
from pytest_bakeoff.trial.record import TrialRecord
from pytest_bakeoff.workspace.disk_space import explaining_full_disk
from pytest_bakeoff.workspace.scratch import scratch_folder

# The artifact that says what may have cut a patch short. Such a patch cannot be `unresolved`.
_INTERRUPTION = "interruption.txt"


@dataclass(frozen=True)
class TrialOptions:
    """The choices that hold for every trial of a run."""

    history: bool = False
    disqualify_flagged: bool = False
    mode: Mode = "fix"


class Grader(Protocol):
    """Grades the patches of one task."""

    prepared: PreparedTask

    def check(self) -> None:
        """Raise if no patch could be judged, before anything is spent."""

    def grade(self, patch: str) -> Verdict: ...


def needs_no_agent(state: TrialState) -> bool:
    """Whether a trial can be finished from this state without starting the agent."""
    result = state.result
    return result.outcome != "error" or (result.regradable and _INTERRUPTION not in state.artifacts)


class Trial:
    """Runs one trial: call ``set_up``, ``run`` and ``close``. A failure becomes the result.

    ``state`` is a blank result, or what an earlier run got done. ``checkpoint`` is given each new
    state that is worth keeping, and answers whether more may be spent.
    """

    def __init__(
        self,
        state: TrialState,
        agent: Agent,
        options: TrialOptions,
        checkpoint: Callable[[TrialState], bool],
    ) -> None:
        self._state = state
        self._result = state.result
        self._agent = agent
        self._options = options
        self._checkpoint = checkpoint
        self._cleanup = ExitStack()
        self._record = TrialRecord(state, disqualify_flagged=options.disqualify_flagged)
        self._find_grader: Callable[[], Grader] | None = None
        self._grader: Grader | None = None
        self._attempt: Attempt | None = None
        self._edits: CheckoutEdits | None = None
        self._edits_cleanup = ExitStack()

    @property
    def checkout(self) -> Path | None:
        """The checkout of the latest attempt, or None if no agent is to run."""
        return self._attempt.checkout if self._attempt else None

    def share_checkout(self) -> None:
        """Let the caller edit the checkout until ``run``, and read it until ``close``.

        Files that the caller adds are left out of the patch, and a retry gets the same edits.
        """
        if self.checkout and not self._edits:
            storage = self._edits_cleanup.enter_context(scratch_folder())
            self._edits = CheckoutEdits(self.checkout, storage)

    def set_up(self, find_grader: Callable[[], Grader]) -> None:
        """Check the task, then build the sealed checkout. Nothing is spent yet."""
        self._find_grader = find_grader
        if self._result.outcome != "error":
            return
        if not self._result.regradable and (problem := self._agent.problem()):
            self._record.verdict(Verdict("error", problem), "agent")
        else:
            with self._record.errors():
                grader = find_grader()
                measure_task(self._result, grader.prepared)
                grader.check()
                if not needs_no_agent(self._state):
                    patch = self._state.artifacts.get("patch.diff", "")
                    if self._result.regradable and self._grade(grader, patch):
                        return
                    self._attempt = self._new_attempt(grader)
                self._grader = grader

    def run(self) -> TrialState:
        if grader := self._grader:
            with self._record.errors():
                if self._attempt:
                    self._run_and_grade(grader, self._attempt)
                else:
                    self._grade(grader, self._state.artifacts["patch.diff"])
        now = datetime.now(timezone.utc)
        self._result.finished_at = now.isoformat(timespec="milliseconds")
        if self._record.has_unfinished_checks:
            self._run_checks()
        return self._state

    def close(self) -> None:
        with self._edits_cleanup:
            self._cleanup.close()

    def _new_attempt(self, grader: Grader) -> Attempt:
        folder = self._cleanup.enter_context(scratch_folder())
        with explaining_full_disk(folder.parent):
            return Attempt(
                grader.prepared, self._agent, folder, self._options.history, self._options.mode
            )

    def _run_and_grade(self, grader: Grader, attempt: Attempt) -> None:
        config = self._agent.config
        self._result.agent_version = self._agent.version()
        if self._edits:
            self._edits.save()
        for retry in range(config.retries + 1):
            with attempt.set_up():
                work = self._run_attempt(attempt)
            self._judge(grader, work)
            may_pass = self._result.fault == "agent" and work.failure and work.failure.transient
            if not (may_pass and retry < config.retries and self._checkpoint(self._state)):
                break
            self._cleanup.close()
            time.sleep(retry_delay(config, retry))
            self._attempt = attempt = self._new_attempt(grader)
            if self._edits:
                self._edits.apply_to(attempt.checkout)

    def _judge(self, grader: Grader, work: AttemptResult) -> None:
        """Record the outcome of one attempt."""
        prepared, output = grader.prepared, work.finished.output
        self._record.flags(work, find_searches(prepared, output, work.refused))
        patch = work.patch if work.is_captured else None
        knows_answer = self._agent.preset.needs_solution
        if not knows_answer and (evidence := reached_answer(prepared, output, work.patch)):
            verdict = Verdict("disqualified", f"it reached the answer: {evidence}")
            self._decide_without_grading(prepared, verdict, patch)
            return
        failure, is_gradable = work.failure, not work.verdict
        if work.full_disk:
            # The disk is still full, or soon will be again. A resumed run grades the patch.
            if is_gradable and work.patch:
                self._keep_patch(work, str(work.full_disk))
            raise work.full_disk
        # A certain failure is an error even with a right patch: to score only the lucky ones
        # among such trials would skew the rate.
        if failure and (failure.evidence == "structured" or not (is_gradable and work.patch)):
            self._record.failure(failure)
        elif work.verdict:
            work.verdict.failure_kind = kind_without_grading(work.finished, patch)
            self._decide_without_grading(prepared, work.verdict, patch)
        else:
            self._keep_patch(work, failure.reason if failure else None)
            if not self._edits:
                self.close()
            if not self._grade(grader, work.patch) and failure:
                self._record.failure(failure)

    def _decide_without_grading(
        self, prepared: PreparedTask, verdict: Verdict, patch: str | None
    ) -> None:
        self._record.verdict(verdict, "agent")
        # Saved first, since a patch of many files takes a while to measure.
        self._checkpoint(self._state)
        self._measure(prepared, patch)

    def _keep_patch(self, work: AttemptResult, interruption: str | None) -> None:
        """Save the patch, so that a resumed run can grade it."""
        if interruption:
            self._state.artifacts[_INTERRUPTION] = printable(interruption)
        self._result.regradable = work.stored_patch == work.patch
        self._result.reason = "its patch was captured, but not graded"
        self._checkpoint(self._state)

    def _run_attempt(self, attempt: Attempt) -> AttemptResult:
        # If the run is killed now, this is all that will be known of the attempt.
        unfinished = msgspec.structs.replace(self._result, reason="the agent was interrupted")
        add_usage(unfinished, Usage())
        self._checkpoint(TrialState(unfinished))
        try:
            work = attempt.run(self._edits.added if self._edits else ())
        except DiskFullError:  # Raised only before the agent starts.
            raise
        except Exception:
            add_usage(self._result, Usage())
            raise
        self._record.attempt(attempt.prompt, work)
        return work

    def _grade(self, grader: Grader, patch: str) -> bool:
        """Grade and record. Return False, with no verdict, if an interrupted patch fails."""
        verdict = grader.grade(patch)
        if verdict.outcome == "unresolved" and _INTERRUPTION in self._state.artifacts:
            self._result.regradable = False
            return False
        self._state.artifacts.pop(_INTERRUPTION, None)
        if verdict.outcome == "unresolved" and not patch:
            verdict.summary, verdict.excerpt = "the agent changed nothing", None
        elif not self._result.regradable:
            verdict.excerpt = None  # It may be cut in the middle of the secret, past redacting.
        self._result.missing_guards = grader.prepared.missing_guards
        verdict.failure_kind = kind_of_failed_tests(grader.prepared, patch, verdict)
        self._record.verdict(verdict)
        self._record.failed_tests(grader.prepared, verdict)
        self._measure(grader.prepared, patch)
        if self._result.outcome == "resolved" and self._options.mode == "fix":
            self._record.unfinished_checks(grader.prepared.harness.settings.checks)
        return True

    def _run_checks(self) -> None:
        """Save the verdict, then run the checks on the stored patch, which holds no key."""
        with keeping_verdict("running the checks"):
            self._checkpoint(self._state)
            grader = self._find_grader and self._find_grader()
            assert isinstance(grader, PatchGrader)
            patch = self._state.artifacts["patch.diff"]
            self._record.checks(ProjectChecks(grader).run(patch, self._record.shown))

    def _measure(self, prepared: PreparedTask, patch: str | None) -> None:
        if patch is not None and self._options.mode == "fix" and self._result.outcome != "error":
            measure_patch(self._result, prepared, patch, self._record.shown)
