"""Writes what happens in a trial into its result and its artifacts, without secrets."""

from __future__ import annotations

import traceback
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

from pytest_bakeoff.agents.base import Failure
from pytest_bakeoff.errors import (
    BakeoffError,
    BrokenTaskError,
    DiskFullError,
    EnvironmentBuildError,
    UnsupportedTaskError,
)
from pytest_bakeoff.formats.flags import ANSWER_SEARCH, Flag, code_of
from pytest_bakeoff.formats.results import MOST_FAILED_TESTS, ErrorEvidence, Fault, TrialState
from pytest_bakeoff.formats.text import listing, printable
from pytest_bakeoff.formats.trajectory import TRAJECTORY_FILE
from pytest_bakeoff.grading.explaining import failure_report
from pytest_bakeoff.grading.verdict import Verdict
from pytest_bakeoff.preparation.prepared_task import PreparedTask
from pytest_bakeoff.trial.attempt import AttemptResult
from pytest_bakeoff.trial.billing import add_usage
from pytest_bakeoff.trial.checks import CheckResults
from pytest_bakeoff.trial.measures import keeping_verdict
from pytest_bakeoff.trial.redaction import Redactor
from pytest_bakeoff.workspace.cache import cache_root
from pytest_bakeoff.workspace.disk_space import explaining_full_disk

_CHECKS_LOG = "checks.log"
_UNFINISHED_CHECKS = "The checks were interrupted.\n"


class TrialRecord:
    """Updates a trial's state in place. A later attempt or verdict replaces an earlier one."""

    def __init__(self, state: TrialState, *, disqualify_flagged: bool) -> None:
        self._state = state
        self._result = state.result
        self._disqualify_flagged = disqualify_flagged
        self._redactor = Redactor(())

    def shown(self, text: str) -> str:
        """Return the text as it may be stored: redacted, and without control characters."""
        return printable(self._redactor.text(text))

    def attempt(self, prompt: str, work: AttemptResult) -> None:
        """Record what an attempt cost and produced."""
        add_usage(self._result, work.usage)
        self._redactor = work.redactor
        self._result.agent_seconds = round(work.finished.seconds, 3)
        self._state.artifacts = {
            "prompt.md": self._redactor.text(prompt),
            "output.txt": work.finished.output,
            "patch.diff": work.stored_patch,
        }
        trajectory, result = work.trajectory, self._result
        if trajectory.text:
            self._state.artifacts[TRAJECTORY_FILE] = trajectory.text
        result.steps, result.tool_calls = trajectory.steps, trajectory.tool_calls
        result.mcp_calls, result.skill_uses = trajectory.mcp_calls, trajectory.skill_uses

    def flags(self, work: AttemptResult, searches: Iterable[Flag]) -> None:
        """Record the flags of an attempt, which are known before grading."""
        flags = [*searches, *work.flags]
        if work.left_out:
            flags.append(Flag("left-out", self._redactor.text(listing(work.left_out))))
        if work.stored_patch != work.patch:
            flags.append(Flag("secret-in-patch", "it is stored redacted, and cannot be regraded"))
        self._result.flags = [printable(str(flag)) for flag in flags]

    def failure(self, failure: Failure) -> None:
        """Record an error of the agent or its provider."""
        self.verdict(Verdict("error", failure.reason), "agent", failure.evidence)
        if failure.stops_agent and failure.evidence == "structured":
            self._state.stops = "agent"

    def verdict(
        self, verdict: Verdict, fault: Fault | None = None, evidence: ErrorEvidence = "structured"
    ) -> None:
        """Record an outcome. ``fault`` and ``evidence`` apply only to an error."""
        result, shown = self._result, self.shown
        result.outcome, result.stage = verdict.outcome, verdict.stage
        result.reason = verdict.reason and shown(verdict.reason)
        result.fault = fault if verdict.outcome == "error" else None
        result.error_evidence = evidence if verdict.outcome == "error" else None
        result.failed_tests = list(map(shown, verdict.failed_tests[:MOST_FAILED_TESTS]))
        result.excused_tests = verdict.excused_tests
        result.flags += (shown(str(flag)) for flag in verdict.flags)
        if verdict.log:
            self._state.artifacts["tests.log"] = self._redactor.text(verdict.log)
        search = next((flag for flag in result.flags if code_of(flag) in ANSWER_SEARCH), None)
        if search and self._disqualify_flagged and result.outcome in ("resolved", "unresolved"):
            result.outcome, result.reason = "disqualified", f"flagged: {search}"
            if log := self._state.artifacts.get("tests.log"):
                self._state.artifacts["tests.log"] = f"[bakeoff] Disqualified by {search}\n{log}"
        has_kind = result.outcome == "unresolved" and result.mode == "fix"
        result.failure_kind = (verdict.failure_kind or "other") if has_kind else None

    def failed_tests(self, prepared: PreparedTask, verdict: Verdict) -> None:
        """Record the messages and the source of the first tests that the patch failed."""
        # A secret in the patch may be in a message, cut in the middle and so past redacting.
        is_safe = self._result.regradable
        if self._result.failure_kind and verdict.failed_tests and verdict.run and is_safe:
            with keeping_verdict("describing the failed tests"):
                report = failure_report(prepared, verdict.failed_tests, verdict.run, self.shown)
                self._state.artifacts["failure.txt"] = report

    @property
    def has_unfinished_checks(self) -> bool:
        return self._state.artifacts.get(_CHECKS_LOG) == _UNFINISHED_CHECKS

    def unfinished_checks(self, names: Collection[str]) -> None:
        """Record what is to stand if the checks never end."""
        if names:
            self.checks(CheckResults(dict.fromkeys(names), _UNFINISHED_CHECKS))

    def checks(self, results: CheckResults) -> None:
        """Record how the patch did in the project's checks."""
        self._result.checks = results.passed or None
        self._state.artifacts.pop(_CHECKS_LOG, None)
        if results.log:
            self._state.artifacts[_CHECKS_LOG] = results.log

    @contextmanager
    def errors(self) -> Iterator[None]:
        """Record any exception as the outcome ``error``."""
        try:
            with explaining_full_disk(cache_root()):
                yield
        except DiskFullError as error:
            self.verdict(Verdict("error", str(error)), "harness")
            self._state.stops = "run"
        except UnsupportedTaskError as error:
            self.verdict(Verdict("error", str(error), stage="unsupported"), "task")
        except (BrokenTaskError, EnvironmentBuildError) as error:
            reason = f"the task is broken here: {error}\nCheck it with `bakeoff validate`."
            self.verdict(Verdict("error", reason), "task")
        except (BakeoffError, OSError) as error:
            self.verdict(Verdict("error", str(error)), "harness")
        except Exception as error:  # Even a bug of ours must not lose work that was paid for.
            verdict = Verdict("error", f"internal error: {error!r}", log=traceback.format_exc())
            self.verdict(verdict, "harness")
