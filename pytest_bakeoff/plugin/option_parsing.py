"""Parse a run's options from pytest's command line and ini file."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, get_args

import pytest

from pytest_bakeoff.errors import InputError
from pytest_bakeoff.formats.dates import parse_date
from pytest_bakeoff.formats.numbers import parse_dollars, parse_percentage
from pytest_bakeoff.formats.results import Mode
from pytest_bakeoff.formats.tasks import TaskKind
from pytest_bakeoff.plugin.options import WHOLE_RUN
from pytest_bakeoff.reports.drift import MIN_OVERLAP
from pytest_bakeoff.reports.recommendation import MARGIN
from pytest_bakeoff.session.options import RunOptions
from pytest_bakeoff.session.task_filter import TaskCriteria, TaskFilter
from pytest_bakeoff.store.database import DEFAULT_DATABASE
from pytest_bakeoff.trial.trial import TrialOptions


def parse_options(config: pytest.Config) -> RunOptions:
    """Return the run's options. Raise InputError for a bad value."""
    reader = _OptionReader(config)
    here = config.invocation_params.dir
    tasks = tasks_paths(config, config.getoption("bakeoff"))
    if not tasks:
        raise InputError("--bakeoff needs a tasks file. Make one with `bakeoff mine`.")
    options = RunOptions(
        invocation_dir=here,
        tasks=tasks,
        agents=reader.path("agents") or here / "agents.json",
        trials=reader.count("trials") or 1,
        results=reader.path("results"),
        html=reader.path("html"),
        db=reader.path("db") or here / DEFAULT_DATABASE,
        label=reader.value("label") or None,
        baseline=reader.value("baseline") or None,
        fail_on_regression=reader.value("fail_on_regression"),
        min_overlap=reader.percentage("min_overlap", MIN_OVERLAP),
        margin=reader.percentage("margin", MARGIN),
        sandbox=reader.value("sandbox") or "auto",
        strict=reader.value("strict"),
        max_cost=_parse_dollars(reader.value("max_cost")),
        sample=None if reader.value("sample") == WHOLE_RUN else reader.count("sample"),
        resume=reader.value("resume"),
        shard=_parse_shard(reader.value("shard")),
        task_filter=TaskFilter(
            after=_parse_after(reader.value("after")),
            criteria=TaskCriteria(_parse_kind(reader.value("kind")), reader.count("max_lines")),
        ),
        trial_options=TrialOptions(
            reader.value("history"),
            reader.value("disqualify_flagged"),
            _parse_mode(reader.value("mode")),
        ),
    )
    if not (reader.path("agents") or options.agents.exists()):
        raise InputError("there is no agents.json here. Name the file with --agents.")
    if options.fail_on_regression and not options.baseline:
        raise InputError("there is no baseline to regress from. Name one with --bakeoff-baseline.")
    return options


def tasks_paths(config: pytest.Config, arguments: Sequence[str]) -> tuple[Path, ...]:
    """Return the tasks files of the command line, or else those of the ini file, each once."""
    given = [each for each in arguments if each]
    texts = given or filter(None, map(str.strip, config.getini("bakeoff_tasks").splitlines()))
    paths = (_absolute(config, text, from_ini=not given) for text in texts)
    return tuple({os.path.realpath(path): path for path in paths}.values())


def _option_path(config: pytest.Config, argument: str | None, ini_key: str) -> Path | None:
    text = argument or config.getini(ini_key)
    return _absolute(config, text, from_ini=not argument) if text else None


def _absolute(config: pytest.Config, text: str, *, from_ini: bool) -> Path:
    """Return a path that is relative to the ini file, or else to the current folder."""
    folder = config.inipath.parent if from_ini and config.inipath else config.invocation_params.dir
    return folder / os.path.expanduser(text)


def _parse_dollars(text: str) -> float | None:
    try:
        return parse_dollars(text) if text else None
    except ValueError as error:
        raise InputError(f"--bakeoff-max-cost: {error}") from None


def _parse_after(text: str) -> datetime | None:
    try:
        return parse_date(text) if text else None
    except ValueError as error:
        raise InputError(f"--bakeoff-after: {error}") from None


def _parse_kind(text: str) -> TaskKind | None:
    kinds: dict[str, TaskKind] = {kind: kind for kind in get_args(TaskKind)}
    if text and text not in kinds:
        raise InputError(f"--bakeoff-kind is {text!r}. Give {' or '.join(kinds)}.")
    return kinds.get(text)


def _parse_mode(text: str) -> Mode:
    if text not in ("", *get_args(Mode)):
        raise InputError(f"--bakeoff-mode is {text!r}. Give {' or '.join(get_args(Mode))}.")
    return "reproduce" if text == "reproduce" else "fix"


def _parse_shard(text: str) -> tuple[int, int] | None:
    found = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text)
    if text and not (found and 1 <= int(found[1]) <= int(found[2])):
        raise InputError(f"--bakeoff-shard is {text!r}. Give I/N with I from 1 to N, such as 2/4.")
    return (int(found[1]), int(found[2])) if found else None


class _OptionReader:
    """Reads an option from the command line, or else from the ini file."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    def value(self, name: str) -> Any:
        return self._given(name) or self._config.getini(f"bakeoff_{name}")

    def path(self, name: str) -> Path | None:
        return _option_path(self._config, self._given(name), f"bakeoff_{name}")

    def count(self, name: str) -> int | None:
        if not (text := str(self.value(name) or "")):
            return None
        if not (text.isdecimal() and len(text) < 10 and int(text) > 0):
            flag = f"--bakeoff-{name.replace('_', '-')}"
            raise InputError(f"{flag} is {text!r}. Give a whole number, 1 or more.")
        return int(text)

    def percentage(self, name: str, default: float) -> float:
        text = str(self.value(name))
        try:
            return parse_percentage(text, 100) if text else default
        except ValueError as error:
            raise InputError(f"--bakeoff-{name.replace('_', '-')}: {error}") from None

    def _given(self, name: str) -> Any:
        return self._config.getoption(f"bakeoff_{name}")
