"""What the user asked for, from the command line or else the ini file."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, get_args

import pytest

from pytest_bakeoff.errors import InputError
from pytest_bakeoff.formats.dates import parse_date
from pytest_bakeoff.formats.results import Mode
from pytest_bakeoff.formats.tasks import TaskKind
from pytest_bakeoff.session.task_filter import TaskCriteria, TaskFilter
from pytest_bakeoff.store.database import DEFAULT_DATABASE
from pytest_bakeoff.trial.trial import TrialOptions


@dataclass(frozen=True)
class Request:
    folder: Path
    tasks: Path
    agents: Path
    trials: int
    results: Path | None
    html: Path | None
    db: Path
    label: str | None
    baseline: str | None
    fail_on_regression: bool
    sandbox: str
    strict: bool
    rules: TrialOptions
    task_filter: TaskFilter
    max_cost: float | None
    resume: bool
    shard: tuple[int, int] | None

    def node_id(self, trial: str) -> str:
        return f"{self.tasks.name}::{trial}"

    def trial_at(self, node_id: str) -> str:
        return node_id.removeprefix(self.node_id(""))


def read_request(config: pytest.Config) -> Request:
    options = _Options(config)
    here = config.invocation_params.dir
    tasks = options.path("tasks")
    if tasks is None:
        raise InputError("--bakeoff needs a tasks file. Make one with `bakeoff mine`.")
    request = Request(
        folder=here,
        tasks=tasks,
        agents=options.path("agents") or here / "agents.json",
        trials=options.count("trials") or 1,
        results=options.path("results"),
        html=options.path("html"),
        db=options.path("db") or here / DEFAULT_DATABASE,
        label=options.value("label") or None,
        baseline=options.value("baseline") or None,
        fail_on_regression=options.value("fail_on_regression"),
        sandbox=options.value("sandbox") or "auto",
        strict=options.value("strict"),
        max_cost=_amount(options.value("max_cost")),
        resume=options.value("resume"),
        shard=_shard(options.value("shard")),
        task_filter=TaskFilter(
            after=_date(options.value("after")),
            wanted=TaskCriteria(_kind(options.value("kind")), options.count("max_lines")),
        ),
        rules=TrialOptions(
            options.value("history"),
            options.value("disqualify_flagged"),
            _mode(options.value("mode")),
        ),
    )
    if not (options.path("agents") or request.agents.exists()):
        raise InputError("there is no agents.json here. Name the file with --agents.")
    if request.fail_on_regression and not request.baseline:
        raise InputError("there is no baseline to regress from. Name one with --bakeoff-baseline.")
    return request


def _amount(text: str) -> float | None:
    if text and not re.fullmatch(r"\$?(\d{1,9}(\.\d*)?|\.\d+)", text):
        raise InputError(f"--bakeoff-max-cost is {text!r}. Give US dollars, such as 25 or 0.50.")
    return float(text.removeprefix("$")) if text else None


def _date(text: str) -> datetime | None:
    try:
        return parse_date(text) if text else None
    except ValueError as error:
        raise InputError(f"--bakeoff-after: {error}") from None


def _kind(text: str) -> TaskKind | None:
    kinds: dict[str, TaskKind] = {kind: kind for kind in get_args(TaskKind)}
    if text and text not in kinds:
        raise InputError(f"--bakeoff-kind is {text!r}. Give {' or '.join(kinds)}.")
    return kinds.get(text)


def _mode(text: str) -> Mode:
    if text not in ("", *get_args(Mode)):
        raise InputError(f"--bakeoff-mode is {text!r}. Give {' or '.join(get_args(Mode))}.")
    return "reproduce" if text == "reproduce" else "fix"


def _shard(text: str) -> tuple[int, int] | None:
    found = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text)
    if text and not (found and 1 <= int(found[1]) <= int(found[2])):
        raise InputError(f"--bakeoff-shard is {text!r}. Give I/N with I from 1 to N, such as 2/4.")
    return (int(found[1]), int(found[2])) if found else None


class _Options:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    def value(self, name: str) -> Any:
        return self._given(name) or self._config.getini(f"bakeoff_{name}")

    def path(self, name: str) -> Path | None:
        """A path in the ini file counts from that file's folder."""
        folder = self._config.invocation_params.dir
        if not self._given(name) and self._config.inipath:
            folder = self._config.inipath.parent
        text = self.value(name)
        return folder / os.path.expanduser(text) if text else None

    def count(self, name: str) -> int | None:
        if not (text := str(self.value(name) or "")):
            return None
        if not (text.isdecimal() and len(text) < 10 and int(text) > 0):
            flag = f"--bakeoff-{name.replace('_', '-')}"
            raise InputError(f"{flag} is {text!r}. Give a whole number, 1 or more.")
        return int(text)

    def _given(self, name: str) -> Any:
        return self._config.getoption("bakeoff" if name == "tasks" else f"bakeoff_{name}")
