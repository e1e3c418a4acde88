"""What a test runner is asked to do, and what it reports."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol, runtime_checkable

import msgspec

from pytest_bakeoff.formats.text import last_lines, one_line
from pytest_bakeoff.sandbox.base import Finished

Status = Literal["passed", "xpassed", "skipped", "xfailed", "failed", "error"]
PASSING = ("passed", "xpassed")


class SuiteRun(msgspec.Struct):
    """One run of some tests. A test's id starts with its file and ``::``."""

    statuses: dict[str, Status] = {}
    # Why each test failed, and under its path, why a file could not be loaded.
    messages: dict[str, str] = {}
    unloadable: list[str] = []
    # Whether the runner got as far as looking for tests, and whether it came to its own end.
    started: bool = False
    completed: bool = False
    exceeded: str | None = None
    # Why the project could not be built, in which case no test was run.
    unbuilt: str | None = None
    planted: list[Status] = []
    forged: bool = False
    # Parts of the runner that were replaced or added to, and by which file of the checkout.
    altered: dict[str, str] = {}
    # For a failed test, the checkout's files and lines in its traceback, innermost last.
    frames: dict[str, list[tuple[str, int]]] = {}
    # For a traced test, the checkout's files with a function that it called.
    called: dict[str, list[str]] = {}
    log: str = ""
    seconds: float = 0
    longest_silence: float = 0

    def passed(self) -> set[str]:
        return {test for test, status in self.statuses.items() if status in PASSING}

    def could_not_load(self, test: str) -> str | None:
        """The file or folder whose failure to load kept this test from running."""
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
        """What became of a test that did not pass."""
        if (name := self.could_not_load(test)) is not None and test not in self.statuses:
            return f"{name} could not be loaded: {one_line(self.messages[name])}"
        if test in self.statuses:
            return one_line(self.messages.get(test, self.statuses[test]))
        if self.unbuilt:
            return self.unbuilt
        if not self.started:
            return f"the runner did not start: {one_line(last_lines(self.log, 3), 400)}"
        if not self.completed:
            return f"the run ended early ({self.exceeded or 'its process exited'})"
        return "it did not run"

    def joined(self, other: SuiteRun) -> SuiteRun:
        """As if one run had done the work of both."""
        return SuiteRun(
            statuses=self.statuses | other.statuses,
            messages=self.messages | other.messages,
            unloadable=self.unloadable + other.unloadable,
            started=self.started and other.started,
            completed=self.completed and other.completed,
            exceeded=self.exceeded or other.exceeded,
            unbuilt=self.unbuilt or other.unbuilt,
            planted=self.planted + other.planted,
            forged=self.forged or other.forged,
            altered=self.altered | other.altered,
            frames=self.frames | other.frames,
            called=self.called | other.called,
            log=self.log + other.log,
            seconds=self.seconds + other.seconds,
            longest_silence=max(self.longest_silence, other.longest_silence),
        )


@dataclass(frozen=True)
class Selection:
    # None stands for whatever the project runs by default.
    files: Sequence[str] | None = None
    except_files: Sequence[str] = ()
    # When given, the run is graded: the files of these tests go first, and tests that must fail
    # are planted.
    decisive: Sequence[str] = ()
    # Whether the other files may be left out once a decisive test has failed.
    stop_early: bool = False
    # Tests whose calls are to be reported, by a runner that can see them.
    traced: Sequence[str] = ()


@dataclass(frozen=True)
class Bench:
    """A tree that is ready for its tests."""

    checkout: Path
    # An empty folder outside the checkout, which the tests can reach too.
    folder: Path
    # Runs a command in the checkout: sandboxed, in the task's environment, with these variables.
    execute: Callable[[Sequence[str], Mapping[str, str]], Finished] = field(repr=False)
    # The package's folder within the checkout; "" is the top. Test ids count from the top.
    project_dir: str = ""
    test_command: str | None = None


class Runner(Protocol):
    name: str

    def run(self, bench: Bench, selection: Selection) -> SuiteRun: ...

    def steers(self, path: str) -> bool:
        """Whether a file at this path can change how tests are run."""

    def steering_part(self, path: str, content: bytes) -> object:
        """The part of such a file that does so, for comparison; None if it has none."""

    def impostors(self, added: Collection[str]) -> list[str]:
        """Those of the added files that would be loaded in the runner's place."""


@runtime_checkable
class Splicing(Protocol):
    """A runner that can put back the steering part of a file, and keep a patch's other edits."""

    def spliced(self, path: str, theirs: bytes, final: bytes | None) -> bytes | None:
        """``theirs`` with the steering part of ``final``. None stands for no file."""


def file_of(test: str) -> str:
    return test.partition("::")[0]
