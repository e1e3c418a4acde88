"""The hooks through which plugins, and the built-in parts, extend pytest-bakeoff.

Each hook is called at most once per registry, and returns a list of objects that have a ``name``.
An object from a later plugin replaces an earlier one of the same name. Implementations may use
``pytest_bakeoff.hookimpl``, ``pytest.hookimpl`` or no decorator.

Every command loads the ``bakeoff`` entry points. A run also looks in pytest's plugins and in the
conftest.py beside the tasks file. ``pytest_bakeoff_result`` is a pytest hook, and is specified in
``pytest_bakeoff.plugin``.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from pytest_bakeoff.agents.base import Preset
    from pytest_bakeoff.audit.detector import Detector
    from pytest_bakeoff.languages.environment import EnvironmentBuilder
    from pytest_bakeoff.languages.language import Language
    from pytest_bakeoff.languages.runner import Runner
    from pytest_bakeoff.sandbox.base import Sandbox

hookspec = pluggy.HookspecMarker("bakeoff")


@hookspec
def bakeoff_presets() -> Sequence[Preset]:
    """Return agent presets, which ``"preset"`` in agents.json selects by name.

    Called when agents.json is read, on the controller and on each worker::

        @hookimpl
        def bakeoff_presets():
            return [MyAgentPreset()]
    """
    raise NotImplementedError


@hookspec
def bakeoff_languages() -> Sequence[Language]:
    """Return programming languages, each with its file conventions, environments and runners.

    Called before a commit or a task is first examined, by any command, and in a run on the
    controller and on each worker::

        @hookimpl
        def bakeoff_languages():
            return [Ruby()]
    """
    raise NotImplementedError


@hookspec
def bakeoff_environments() -> Sequence[EnvironmentBuilder]:
    """Return builders that install what a project's tests need.

    The ``environment`` setting, and a task's ``environment.kind``, select one by name. Called when
    tasks are mined, checked or run, on the controller and on each worker::

        @hookimpl
        def bakeoff_environments():
            return [CondaBuilder()]
    """
    raise NotImplementedError


@hookspec
def bakeoff_runners() -> Sequence[Runner]:
    """Return test runners, which a task's ``environment.runner`` selects by name.

    Called when tasks are mined, checked or run, on the controller and on each worker::

        @hookimpl
        def bakeoff_runners():
            return [NoseRunner()]
    """
    raise NotImplementedError


@hookspec
def bakeoff_sandboxes() -> Sequence[Sandbox]:
    """Return sandboxes for agents and tests to run in.

    ``--bakeoff-sandbox`` selects one by name, and ``auto`` takes the strongest that works. Called
    at start-up, on the controller and on each worker::

        @hookimpl
        def bakeoff_sandboxes():
            return [FirejailSandbox()]
    """
    raise NotImplementedError


@hookspec
def bakeoff_detectors() -> Sequence[Detector]:
    """Return checks that ``bakeoff audit`` runs on every task, each reporting its own findings.

    Called when an audit starts. That is not a pytest run, so the plugin needs an entry point::

        @hookimpl
        def bakeoff_detectors():
            return [TicketLinkDetector()]
    """
    raise NotImplementedError
