"""The pytest plugin. Every pytest run imports this file, so the rest waits for ``--bakeoff``.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import sys
from collections.abc import Generator, Sequence
from typing import TYPE_CHECKING, Any

import pytest

from pytest_bakeoff.plugin.options import OPTIONS, CommandLine

if TYPE_CHECKING:
    from pytest_bakeoff.plugin.items import TrialInfo


class _HookSpecs:
    """Declared in every pytest run, because the project's own tests may share the conftest.py."""

    @pytest.hookspec
    def pytest_bakeoff_result(self, result: dict[str, Any]) -> None:
        """Receive a finished trial, as the dict that the results file gets.

        Called on the controller, after the trial is stored. The return value is ignored. If it
        raises, the run goes on and exits 1. After ``pytest.exit()`` no new trial starts::

            def pytest_bakeoff_result(result):
                print(result["agent"], result["task"], result["outcome"])
        """


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(_HookSpecs)


@pytest.fixture
def bakeoff_trial(request: pytest.FixtureRequest) -> TrialInfo | None:
    """Return the running trial, with its ``agent``, ``task``, ``trial`` and ``checkout``.

    In an ordinary test, return None.
    """
    trial_info = getattr(request.node, "trial_info", None)
    return trial_info() if trial_info else None


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("bakeoff", "benchmarking coding agents")
    group.addoption(
        "--bakeoff",
        action="append",
        nargs="?",
        const="",
        metavar="TASKS",
        help="run agents on the tasks of this file, instead of this project's tests (repeatable)",
    )
    parser.addini("bakeoff_tasks", "the tasks files for a bare --bakeoff, one on each line")
    for option in OPTIONS:
        if option.metavar:
            group.addoption(option.flag, dest=option.key, metavar=option.metavar, help=option.help)
            parser.addini(option.key, option.help)
        else:
            group.addoption(option.flag, dest=option.key, action="store_true", help=option.help)
            parser.addini(option.key, option.help, type="bool")


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser, args: list[str]
) -> Generator[None, object, object]:
    early_options = early_config.known_args_namespace
    if getattr(early_options, "bakeoff", None) is None:
        return (yield)
    from pytest_bakeoff.plugin.project_config import ignore_project_config

    conftest_allowed = not early_options.noconftest
    ignore_project_config(early_config, parser, args)
    outcome = yield
    if conftest_allowed and sys.platform != "win32":
        from pytest_bakeoff.plugin.conftest_loading import load_tasks_conftests

        load_tasks_conftests(early_config)
    return outcome


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "bakeoff(agent, task, kind, repo): set on each trial, for selecting with -m"
    )
    if config.getoption("bakeoff") is None or config.getoption("help"):
        return
    if sys.platform == "win32":
        from pytest_bakeoff.errors import WINDOWS_REFUSAL

        raise pytest.UsageError(WINDOWS_REFUSAL)
    from pytest_bakeoff.plugin.startup import start

    start(config)


def run_pytest(arguments: Sequence[str], command: CommandLine | None = None) -> int:
    """Run pytest with this plugin, and return its exit code. ``command`` is what the user typed."""
    return int(pytest.main(["-p", __name__, *arguments], [command] if command else None))
