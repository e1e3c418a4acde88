"""The pytest plugin. Every pytest run imports this file, so the rest waits for ``--bakeoff``.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import sys
from collections.abc import Generator, Sequence

import pytest

from pytest_bakeoff.plugin.options import OPTIONS


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("bakeoff", "benchmarking coding agents")
    group.addoption(
        "--bakeoff",
        nargs="?",
        const="",
        metavar="TASKS",
        help="run agents on the tasks of this file, instead of this project's tests",
    )
    parser.addini("bakeoff_tasks", "the tasks file for a bare --bakeoff")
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
    if getattr(early_config.known_args_namespace, "bakeoff", None) is not None:
        from pytest_bakeoff.plugin.isolation import keep_project_out

        keep_project_out(early_config, parser, args)
    return (yield)


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("bakeoff") is None or config.getoption("help"):
        return
    if sys.platform == "win32":
        from pytest_bakeoff.errors import WINDOWS_REFUSAL

        raise pytest.UsageError(WINDOWS_REFUSAL)
    from pytest_bakeoff.plugin.start import start

    start(config)


def run_pytest(arguments: Sequence[str]) -> int:
    """For ``bakeoff run``, which has no business importing pytest."""
    return int(pytest.main(["-p", __name__, *arguments]))
