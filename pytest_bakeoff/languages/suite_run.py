"""What a test runner reports."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, get_args

import msgspec

from pytest_bakeoff.formats.text import last_lines, one_line, printable, without_middle
from pytest_bakeoff.languages.test_ids import TestIdFormat, file_of
from pytest_bakeoff.sandbox.base import Finished

# From best to worst.
Status = Literal["passed", "xpassed", "skipped", "xfailed", "failed", "error"]
_BEST_FIRST = get_args(Status)
PASSING = ("passed", "xpassed")
FAILED_OR_ERROR = ("failed", "error")
FAILING = (*FAILED_OR_ERROR, "xfailed")
_LONGEST_SUMMARY = 500
_LONGEST_MESSAGE = 4000


class SuiteRun(msgspec.Struct):
    """The results of one run of some tests."""

    statuses: dict[str, Status] = {}
    # Why each test failed, and under its path, why a file could not be loaded.
    messages: dict[str, str] = {}
    # Files and folders that could not be imported or compiled, so that their tests did not run.
    unloadable: list[str] = []
    # Whether the runner got as far as looking for tests, and whether it came to its own end.
    started: bool = False
    completed: bool = False
    # The limit that ended the run, in words.
    exceeded: str | None = None
    # Why the project could not be built, in which case no test was run.
    unbuilt: str | None = None
    # The results of the canary tests, which are written to fail.
    canaries: list[Status] = []
    # Whether the report holds a line that the runner did not write.
    forged: bool = False
    # Parts of the runner that were replaced or added to, and by which file of the checkout.
    altered: dict[str, str] = {}
    # Files of the checkout that add options or settings to the runner, which is no tampering.
    plugin_files: list[str] = []
    # For a failed test, the checkout's files and lines in its traceback, innermost last.
    frames: dict[str, list[tuple[str, int]]] = {}
    # For a traced test, the checkout's files with a function that it called.
    called: dict[str, list[str]] = {}
    log: str = ""
    seconds: float = 0
    longest_silence: float = 0
    # Whether ``exceeded`` is a limit on time.
    timed_out: bool = False
    # Whether the shell could not find or execute a program.
    could_not_start: bool = False
    # Tests that count as failed because the process ended while they ran.
    interrupted: list[str] = []
    # Unloadable files that ended the process, and so kept the other files from running.
    interrupted_files: list[str] = []
    # Grading copies this from the runner.
    id_format: TestIdFormat = msgspec.field(default_factory=TestIdFormat)
    # Why each test failed, with the message's own lines and more of its length.
    full_messages: dict[str, str] = {}
    # The canary tests that were added, as the log names them.
    canary_names: list[str] = []

    @classmethod
    def of_process(cls, finished: Finished) -> SuiteRun:
        """Return a run with a process's output, times and ending, and no results yet."""
        return cls(
            log=finished.output,
            seconds=finished.seconds,
            longest_silence=finished.longest_silence,
            exceeded=finished.exceeded,
            timed_out=finished.timed_out,
        )

    def record(
        self, test: str, status: Status, message: str | None = None, details: str | None = None
    ) -> None:
        """Record a test's result. If two tests share an id, the worse result is kept.

        ``details`` is the whole of a ``message`` that is only a summary.
        """
        self.statuses[test] = max(status, self.statuses.get(test, status), key=_BEST_FIRST.index)
        if message:
            self.messages[test] = one_line(message, _LONGEST_SUMMARY)
            self.full_messages[test] = printable(
                without_middle(details or message, _LONGEST_MESSAGE)
            )

    def passed(self) -> set[str]:
        return {test for test, status in self.statuses.items() if status in PASSING}

    def matching(self, test: str) -> list[str]:
        """Return the tests of this run that an id stands for."""
        return self.id_format.expand(test, self.statuses)

    def not_passed(self, tests: Iterable[str]) -> list[str]:
        """Return those of the tests that failed, were skipped or did not report."""
        return [
            test
            for test in tests
            if not (found := self.matching(test))
            or any(self.statuses[name] not in PASSING for name in found)
        ]

    def has_failed(self, test: str) -> bool:
        """Whether the test ran and failed, or could not be loaded. A skip is no failure."""
        if test in self.statuses:
            return self.statuses[test] in FAILING
        # A run that died while loading the tests has failed them all.
        return self.could_not_load(test) is not None or not (self.completed or self.statuses)

    def has_tried(self, test: str) -> bool:
        """Whether the run got as far as the test, or as a failure to load it."""
        return bool(self.matching(test)) or self.could_not_load(test) is not None

    def could_not_load(self, test: str) -> str | None:
        """Return the file or folder whose failure to load kept this test from running."""
        path = file_of(test)
        return next(
            (
                name
                for name in self.unloadable
                if name in (path, "", ".") or path.startswith(f"{name}/")
            ),
            None,
        )

    def explain(self, test: str) -> str:
        """Say in one line what became of a test that did not pass."""
        if (name := self.could_not_load(test)) is not None and test not in self.statuses:
            return f"{name or 'the tests'} could not be loaded: {one_line(self.messages[name])}"
        if self.statuses.get(test) == "skipped" and test in self.messages:
            return one_line(f"skipped: {self.messages[test]}")
        if test in self.statuses:
            return one_line(self.messages.get(test, self.statuses[test]))
        if self.unbuilt:
            return self.unbuilt
        if not self.started:
            return f"the runner did not start: {one_line(last_lines(self.log, 3), 400)}"
        if not self.completed:
            return f"the run ended early ({self.exceeded or 'its process exited'})"
        return "it did not run"

    def explain_values(self, test: str) -> str:
        """Say it in a longer line, which has room for the values expected and received."""
        if self.statuses.get(test) not in FAILED_OR_ERROR or test not in self.messages:
            return self.explain(test)
        if len(self.messages[test]) < _LONGEST_SUMMARY:
            return self.messages[test]
        # Runners give each value a line, and a long one must leave room for the next.
        lines = self.explain_fully(test).splitlines()
        share = _LONGEST_SUMMARY // min(len(lines) or 1, 4)
        return one_line(" ".join(one_line(line, share) for line in lines), _LONGEST_SUMMARY)

    def explain_fully(self, test: str) -> str:
        """Say what became of a test that did not pass, with all that is kept of its message."""
        if self.statuses.get(test) in FAILED_OR_ERROR and test in self.full_messages:
            return self.full_messages[test].strip()
        if (name := self.could_not_load(test)) is not None and test not in self.statuses:
            return f"{name or 'the tests'} could not be loaded: {self.messages[name]}"
        return self.explain(test)

    def continued_by(self, rest: SuiteRun) -> SuiteRun:
        """Combine an interrupted run with its continuation, whose ending is that of the whole."""
        return msgspec.structs.replace(
            self.joined(rest),
            completed=rest.completed,
            exceeded=rest.exceeded,
            timed_out=rest.timed_out,
            unloadable=list(dict.fromkeys(self.unloadable + rest.unloadable)),
            canaries=[status for status in self.canaries if status in PASSING] + rest.canaries,
            # The silence of a test that hung says nothing about the others.
            longest_silence=rest.longest_silence,
        )

    def joined(self, other: SuiteRun) -> SuiteRun:
        """Combine two runs, as if one had done the work of both."""
        return SuiteRun(
            statuses=self.statuses | other.statuses,
            messages=self.messages | other.messages,
            unloadable=self.unloadable + other.unloadable,
            started=self.started and other.started,
            completed=self.completed and other.completed,
            exceeded=self.exceeded or other.exceeded,
            unbuilt=self.unbuilt or other.unbuilt,
            canaries=self.canaries + other.canaries,
            forged=self.forged or other.forged,
            altered=self.altered | other.altered,
            plugin_files=self.plugin_files + other.plugin_files,
            frames=self.frames | other.frames,
            called=self.called | other.called,
            log=self.log + other.log,
            seconds=self.seconds + other.seconds,
            longest_silence=max(self.longest_silence, other.longest_silence),
            timed_out=self.timed_out or other.timed_out,
            could_not_start=self.could_not_start or other.could_not_start,
            interrupted=self.interrupted + other.interrupted,
            interrupted_files=self.interrupted_files + other.interrupted_files,
            id_format=self.id_format,
            full_messages=self.full_messages | other.full_messages,
            canary_names=list(dict.fromkeys(self.canary_names + other.canary_names)),
        )
