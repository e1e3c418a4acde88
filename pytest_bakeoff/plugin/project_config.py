"""Keep the surrounding project's pytest configuration out of a run."""

from __future__ import annotations

import pytest

from pytest_bakeoff.plugin.options import OPTIONS

_TAKES_VALUE = {option.flag: bool(option.metavar) for option in OPTIONS}


def ignore_project_config(config: pytest.Config, parser: pytest.Parser, args: list[str]) -> None:
    """Turn off the project's conftests, coverage, warning filters and addopts other than ours."""
    early = config.known_args_namespace
    early.noconftest = True
    early.cov_source = []
    addopts = list(config.getini("addopts"))
    if args[: len(addopts)] == addopts:
        # Tasks files on the command line replace those of addopts.
        given = parser.parse_known_args(args[len(addopts) :]).bakeoff or []
        kept = _TAKES_VALUE if any(given) else _TAKES_VALUE | {"--bakeoff": True}
        early.bakeoff = given if any(given) else early.bakeoff
        args[: len(addopts)] = _bakeoff_arguments(addopts, kept)
    # These may name the project's own warning classes, or turn a library's warning into an error.
    config.getini("filterwarnings").clear()
    if "-W" not in " ".join(args):
        early.pythonwarnings = None
    # A conftest would have declared these; strict configuration refuses them otherwise.
    for key in getattr(config, "_get_unknown_ini_keys", list)():
        if not key.startswith("bakeoff"):
            parser.addini(key, "declared by the project's conftest")


def _bakeoff_arguments(addopts: list[str], takes_value: dict[str, bool]) -> list[str]:
    """Return our own options among the addopts, with their values."""
    return [
        argument
        for previous, argument in zip(["", *addopts], addopts, strict=False)
        if argument.partition("=")[0] in takes_value
        or (takes_value.get(previous) and not argument.startswith("-"))
    ]
