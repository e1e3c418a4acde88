"""The options of a run, parsed and checked."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from pytest_bakeoff.session.task_filter import TaskFilter
from pytest_bakeoff.trial.trial import TrialOptions


@dataclass(frozen=True)
class RunOptions:
    """What the user asked for. Most fields are named after their flag, and paths are absolute."""

    invocation_dir: Path
    tasks: tuple[Path, ...]
    agents: Path
    trials: int
    results: Path | None
    html: Path | None
    db: Path
    label: str | None
    baseline: str | None
    fail_on_regression: bool
    min_overlap: float
    margin: float
    sandbox: str
    strict: bool
    trial_options: TrialOptions
    task_filter: TaskFilter
    max_cost: float | None
    sample: int | None
    resume: bool
    # (I, N) for the I-th of N parts, counting from 1.
    shard: tuple[int, int] | None
