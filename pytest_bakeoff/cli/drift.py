"""Compare a run with a baseline: pass rate, cost and latency, for each agent.

Each side is a label in the database, or the results files of one run.
Only tasks that both sides ran unchanged count.

example:
  bakeoff drift --db bakeoff.db --baseline v1 --current v2 --fail-on-regression
"""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from pytest_bakeoff.cli.arguments import file_path, percentage, percentage_up_to_100
from pytest_bakeoff.cli.progress import warn
from pytest_bakeoff.formats.results import Result
from pytest_bakeoff.reports.drift import (
    MAX_COST_INCREASE,
    MAX_LATENCY_INCREASE,
    MIN_OVERLAP,
    WANTED_EFFECT,
    compare,
    drift_json,
)
from pytest_bakeoff.reports.drift_text import drift_lines
from pytest_bakeoff.store.database import DEFAULT_DATABASE
from pytest_bakeoff.store.sources import load_results, load_run


def configure(parser: argparse.ArgumentParser) -> None:
    for side in ("--baseline", "--current"):
        parser.add_argument(
            side,
            required=True,
            nargs="+",
            action="extend",
            metavar="RUN",
            help="a label, or results files",
        )
    parser.add_argument(
        "--db",
        type=file_path,
        metavar="FILE",
        help=f"where labels are (default: {DEFAULT_DATABASE})",
    )
    parser.add_argument(
        "--fail-on-regression",
        action="store_true",
        help="exit 1 on a regression, on many errors, or with too little to compare",
    )
    add_min_overlap(parser)
    parser.add_argument("--json", action="store_true", help="print JSON instead of text")
    parser.add_argument(
        "--detect",
        type=percentage,
        default=WANTED_EFFECT,
        metavar="POINTS",
        help=f"say how large a run would catch a drop of this size (default: {WANTED_EFFECT})",
    )
    for measure, default in (("cost", MAX_COST_INCREASE), ("latency", MAX_LATENCY_INCREASE)):
        parser.add_argument(
            f"--max-{measure}-increase",
            type=percentage,
            default=default,
            metavar="PERCENT",
            help=f"the rise in mean {measure} to tolerate (default: {default})",
        )


def run(arguments: argparse.Namespace) -> int:
    baseline = _load_side(arguments.baseline, arguments.db)
    current = _load_side(arguments.current, arguments.db)
    if baseline == current:
        warn("both sides hold the same results, so no regression can show.")
    drift = compare(
        baseline,
        current,
        max_cost_increase=arguments.max_cost_increase,
        max_latency_increase=arguments.max_latency_increase,
        wanted_effect=arguments.detect,
        min_overlap=arguments.min_overlap,
    )
    if arguments.json:
        print(json.dumps(drift_json(drift), indent=2))
    else:
        print("\n".join(drift_lines(drift)))
    return 1 if arguments.fail_on_regression and drift.gate_problem else 0


def _load_side(names: list[str], database: Path | None) -> list[Result]:
    if len(names) == 1:
        return load_run(names[0], database, warn)
    return load_results([Path(name) for name in names], None, warn)


def add_min_overlap(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--min-overlap",
        type=percentage_up_to_100,
        default=MIN_OVERLAP,
        metavar="PERCENT",
        help=f"the share of the baseline's tasks that must be comparable (default: {MIN_OVERLAP})",
    )
