"""The interface that test runners had in release 0.1.0, and its adapter to today's."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any, Protocol, runtime_checkable

from pytest_bakeoff.compat import fields  # noqa: F401
from pytest_bakeoff.languages import runner as current
from pytest_bakeoff.languages import suite_run
from pytest_bakeoff.languages.javascript.runners import runner as javascript
from pytest_bakeoff.languages.python.runner import pytest_runner

# No run counted without canary tests.
_REQUIRED: tuple[current.Capability, ...] = ("canaries",)


@runtime_checkable
class Runner(Protocol):
    name: str

    def run(
        self, bench: current.RunnerContext, selection: current.Selection, /
    ) -> suite_run.SuiteRun: ...

    def steers(self, path: str) -> bool: ...

    def steering_part(self, path: str, content: bytes) -> object: ...

    def impostors(self, added: Collection[str]) -> list[str]: ...


@runtime_checkable
class Splicing(Protocol):
    """An old runner that has ``restore_config``, under the name ``spliced``."""

    def spliced(self, path: str, theirs: bytes, final: bytes | None) -> bytes | None: ...


class _SuiteRunType(type):
    def __call__(cls, *args: Any, **keywords: Any) -> suite_run.SuiteRun:
        if "planted" in keywords:
            keywords["canaries"] = keywords.pop("planted")
        return suite_run.SuiteRun(*args, **keywords)

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, suite_run.SuiteRun)


class SuiteRun(metaclass=_SuiteRunType):
    """Makes today's SuiteRun, whose constructor cannot be wrapped, from the old arguments."""


class _OldMethodNames(current.Runner):
    """Lets a plugin call, or override, a built-in runner's methods by their old names."""

    def steers(self, path: str) -> bool:
        return self.is_config_file(path)

    def steering_part(self, path: str, content: bytes) -> object:
        return self.runner_config(path, content)

    def spliced(self, path: str, theirs: bytes, final: bytes | None) -> bytes | None:
        return self.restore_config(path, theirs, final)

    def impostors(self, added: Collection[str]) -> list[str]:
        return self.shadowing_files(added)


class PytestRunner(_OldMethodNames, pytest_runner.PytestRunner):
    pass


class JavaScriptRunner(_OldMethodNames, javascript.JavaScriptRunner):
    pass


class _Adapter(current.Runner):
    def __init__(self, old: Runner) -> None:
        self.name = old.name
        self._old = old
        # What the old interface did not ask of a runner, the release decided by its name.
        self._is_pytest = old.name == PytestRunner.name
        self._defaults = PytestRunner() if self._is_pytest else current.Runner()
        self.capabilities = getattr(old, "capabilities", _REQUIRED)

    def run(
        self, context: current.RunnerContext, selection: current.Selection
    ) -> suite_run.SuiteRun:
        return self._old.run(context, selection)

    def can_load(self, path: str) -> bool:
        return PytestRunner().can_load(path) == self._is_pytest

    def accepts_test_command(self, command: str) -> bool:
        return self._defaults.accepts_test_command(command)

    def command_line(self, tests: Sequence[str]) -> str | None:
        return self._defaults.command_line(tests)

    def is_config_file(self, path: str) -> bool:
        return self._old.steers(path)

    def runner_config(self, path: str, content: bytes) -> object:
        return self._old.steering_part(path, content)

    def restore_config(self, path: str, patched: bytes, wanted: bytes | None) -> bytes | None:
        if isinstance(self._old, Splicing):
            return self._old.spliced(path, patched, wanted)
        return wanted

    def shadowing_files(self, added: Collection[str]) -> list[str]:
        return self._old.impostors(added)


def adapt_runner(runner: Any) -> current.Runner:
    """Return a plugin's runner with today's interface, whichever of the two it has."""
    if isinstance(runner, current.Runner) and not isinstance(runner, Runner):
        return runner
    return _Adapter(runner)
