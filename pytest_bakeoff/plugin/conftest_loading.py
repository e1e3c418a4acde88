"""Load the conftest.py beside each tasks file, if it is written for pytest-bakeoff."""

from __future__ import annotations

import re
import sys
from pathlib import Path

import pytest
from _pytest.config import ConftestImportFailure
from _pytest.pathlib import import_path

from pytest_bakeoff.plugin.option_parsing import tasks_paths
from pytest_bakeoff.registry import HOOK_NAMES, similar_hook


def load_tasks_conftests(config: pytest.Config) -> None:
    """Import each conftest.py and register it as a plugin, before the options are fully parsed."""
    for tasks in tasks_paths(config, config.known_args_namespace.bakeoff):
        if (path := tasks.parent.resolve() / "conftest.py").is_file():
            _load(config, path)


def _load(config: pytest.Config, path: Path) -> None:
    manager = config.pluginmanager
    if any(getattr(plugin, "__file__", None) == str(path) for plugin in manager.get_plugins()):
        return  # It was named with -p, or it is beside an earlier tasks file.
    try:
        if not _mentions_bakeoff(path.read_text("utf-8", errors="replace")):
            return
        sys.modules.pop("conftest", None)
        module = import_path(
            path,
            mode=config.known_args_namespace.importmode,
            root=config.rootpath,
            consider_namespace_packages=False,
        )
    except Exception as error:
        raise ConftestImportFailure(path, cause=error) from error
    # Under its path, pytest would limit its fixtures to a directory that we never collect.
    manager.register(module, f"bakeoff-conftest ({path.parent})")


def _mentions_bakeoff(source: str) -> bool:
    """Return whether the source names our fixture or a hook, or defines a misspelt hook."""
    if re.search(r"\b(bakeoff_trial|pytest_bakeoff_\w+)\b", source):
        return True
    if "hookimpl" in source and re.search(r"\bdef bakeoff_", source):
        return True
    defined = re.findall(r"\bdef (\w+)", source)
    return any(name in source for name in HOOK_NAMES) or any(map(similar_hook, defined))
