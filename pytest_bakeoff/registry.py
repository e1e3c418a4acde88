"""Finds the parts that plugins, built-in or not, offer through the hooks."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar

import pluggy

from pytest_bakeoff import hookspecs
from pytest_bakeoff.agents.base import Preset
from pytest_bakeoff.compat.runners import adapt_runner
from pytest_bakeoff.errors import InputError, suggest
from pytest_bakeoff.languages.environment import EnvironmentBuilder
from pytest_bakeoff.languages.language import Languages
from pytest_bakeoff.languages.runner import Runner
from pytest_bakeoff.sandbox.base import Sandbox

if TYPE_CHECKING:
    from pytest_bakeoff.audit.detector import Detector

Part = TypeVar("Part")

BUILT_IN = (
    "pytest_bakeoff.agents.controls",
    "pytest_bakeoff.agents.presets",
    "pytest_bakeoff.audit.detectors",
    "pytest_bakeoff.languages.builtin",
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
    def languages(self) -> Languages:
        return Languages(_by_name(self._manager.hook.bakeoff_languages()).values())

    @cached_property
    def environments(self) -> dict[str, EnvironmentBuilder]:
        of_languages = [each for language in self.languages for each in language.environments]
        return _by_name([*self._manager.hook.bakeoff_environments(), of_languages])

    @cached_property
    def runners(self) -> dict[str, Runner]:
        of_languages = [each for language in self.languages for each in language.runners]
        runners = _by_name([*self._manager.hook.bakeoff_runners(), of_languages])
        return {name: adapt_runner(runner) for name, runner in runners.items()}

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
