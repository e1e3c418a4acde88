"""Finds the parts that plugins, built-in or not, offer through the hooks."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar

import pluggy

from pytest_bakeoff import hookspecs
from pytest_bakeoff.agents.base import Preset
from pytest_bakeoff.environments.base import EnvironmentBuilder
from pytest_bakeoff.errors import InputError, suggest
from pytest_bakeoff.runners.base import Runner
from pytest_bakeoff.sandbox.base import Sandbox

if TYPE_CHECKING:
    from pytest_bakeoff.audit.base import Detector

Part = TypeVar("Part")

BUILT_IN = (
    "pytest_bakeoff.agents.controls",
    "pytest_bakeoff.agents.presets",
    "pytest_bakeoff.audit.detectors",
    "pytest_bakeoff.environments.host",
    "pytest_bakeoff.environments.python.builder",
    "pytest_bakeoff.environments.node.builder",
    "pytest_bakeoff.runners.javascript.runner",
    "pytest_bakeoff.runners.pytest_runner",
    "pytest_bakeoff.sandbox.bubblewrap",
    "pytest_bakeoff.sandbox.landlock",
    "pytest_bakeoff.sandbox.unconfined",
)


class Registry:
    """The built-in parts, then those of ``bakeoff`` entry points, then those of ``plugins``."""

    def __init__(self, plugins: Iterable[object] = ()) -> None:
        self._manager = pluggy.PluginManager("bakeoff")
        self._manager.add_hookspecs(hookspecs)
        for name in BUILT_IN:
            self._manager.register(import_module(name))
        self._manager.load_setuptools_entrypoints("bakeoff")
        for plugin in plugins:
            if not self._manager.is_registered(plugin):
                self._manager.register(plugin)

    @cached_property
    def presets(self) -> dict[str, Preset]:
        return _by_name(self._manager.hook.bakeoff_presets())

    @cached_property
    def environments(self) -> dict[str, EnvironmentBuilder]:
        return _by_name(self._manager.hook.bakeoff_environments())

    @cached_property
    def runners(self) -> dict[str, Runner]:
        return _by_name(self._manager.hook.bakeoff_runners())

    @cached_property
    def sandboxes(self) -> dict[str, Sandbox]:
        return _by_name(self._manager.hook.bakeoff_sandboxes())

    @cached_property
    def detectors(self) -> dict[str, Detector]:
        return _by_name(self._manager.hook.bakeoff_detectors())

    def choose_sandbox(self, name: str = "auto") -> Sandbox:
        """The named sandbox, or for ``auto`` the strongest that works here."""
        if name == "auto":
            ranked = sorted(self.sandboxes.values(), key=lambda sandbox: -sandbox.strength)
            return next(sandbox for sandbox in ranked if sandbox.problem() is None)
        sandbox = look_up("sandbox", name, self.sandboxes)
        if problem := sandbox.problem():
            raise InputError(f"The {name} sandbox cannot work here: {problem}")
        return sandbox


def look_up(kind: str, name: str, parts: Mapping[str, Part]) -> Part:
    if name not in parts:
        raise InputError(f"Unknown {kind} {name!r}. {suggest(name, parts)}")
    return parts[name]


def _by_name(answers: list[list[Any]]) -> dict[str, Any]:
    # pluggy answers with the latest plugin first.
    return {part.name: part for answer in reversed(answers) for part in answer}
