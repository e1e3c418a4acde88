"""Extension points. The built-in parts register through these same hooks.

Each hook is called in every process that needs its parts, xdist workers included, and returns a
list. A later plugin's part replaces an earlier one of the same name.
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
    """Agents that ``"preset"`` in agents.json can name."""
    raise NotImplementedError


@hookspec
def bakeoff_languages() -> Sequence[Language]:
    """Return programming languages, each with its file conventions, environments and runners."""
    raise NotImplementedError


@hookspec
def bakeoff_environments() -> Sequence[EnvironmentBuilder]:
    """Ways to install what a project's tests need."""
    raise NotImplementedError


@hookspec
def bakeoff_runners() -> Sequence[Runner]:
    """Test runners that a task's ``environment.runner`` can name."""
    raise NotImplementedError


@hookspec
def bakeoff_sandboxes() -> Sequence[Sandbox]:
    """Sandboxes that ``--bakeoff-sandbox`` can name."""
    raise NotImplementedError


@hookspec
def bakeoff_detectors() -> Sequence[Detector]:
    """Checks that ``bakeoff audit`` makes of every task."""
    raise NotImplementedError
