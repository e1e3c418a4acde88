"""Summarise one run and recommend an agent, from results files or databases.

A trial that several sources hold counts once. Runs are never pooled: without --label, the
latest is reported.

example:
  bakeoff report .bakeoff/bakeoff.db --label v2 --baseline v1 --format html -o report.html
"""

from __future__ import annotations

import argparse
import gc
import json
import os
from pathlib import Path

from pytest_bakeoff.cli.arguments import file_path, percentage_up_to_100
from pytest_bakeoff.cli.drift import add_min_overlap
from pytest_bakeoff.cli.progress import warn
from pytest_bakeoff.errors import InputError
from pytest_bakeoff.formats.results import Result
from pytest_bakeoff.formats.writing import replace_file
from pytest_bakeoff.reports.drift import compare, drift_json
from pytest_bakeoff.reports.drift_text import drift_lines
from pytest_bakeoff.reports.layout import sections
from pytest_bakeoff.reports.markdown import markdown_lines
from pytest_bakeoff.reports.recommendation import MARGIN
from pytest_bakeoff.reports.redaction import without_code
from pytest_bakeoff.reports.summary import summarize
from pytest_bakeoff.reports.summary_json import summary_json
from pytest_bakeoff.reports.text import summary_lines
from pytest_bakeoff.store.database import is_database
from pytest_bakeoff.store.sources import load_history, load_results


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources", nargs="+", type=file_path, metavar="SOURCE", help="a results file or a database"
    )
    parser.add_argument("--label", help="the run to report (default: the latest)")
    parser.add_argument(
        "--baseline", metavar="RUN", help="add the drift from this results file, or label in SOURCE"
    )
    parser.add_argument(
        "--margin",
        type=percentage_up_to_100,
        default=MARGIN,
        metavar="POINTS",
        help=f"the pass rate to give up for a cheaper agent (default: {MARGIN})",
    )
    add_min_overlap(parser)
    parser.add_argument(
        "--format",
        choices=("text", "json", "markdown", "html"),
        default="text",
        help="default: text",
    )
    parser.add_argument(
        "--no-code",
        action="store_true",
        help="leave out code, prompts, transcripts, test messages and local paths, for publishing",
    )
    parser.add_argument(
        "-o", "--output", type=file_path, metavar="FILE", help="write it to this file"
    )


def run(arguments: argparse.Namespace) -> int:
    gc.disable()  # Results hold no cycles, and looking for some takes a third of the time.
    try:
        _report(arguments)
    finally:
        gc.enable()
    return 0


def _report(arguments: argparse.Namespace) -> None:
    sources: list[Path] = arguments.sources
    baseline_files = [Path(each) for each in [arguments.baseline] if each and _is_file(each)]
    results, baseline = load_results(sources, arguments.label, warn), []
    if baseline_files:
        baseline = load_results(baseline_files, None, warn)
    elif arguments.baseline:
        baseline = load_results(sources, arguments.baseline, warn)
    if baseline == results:
        warn("the baseline is the reported run itself, so no regression can show.")
    if arguments.no_code:
        results, baseline = without_code(results), without_code(baseline)
    inputs = [*sources, *baseline_files]
    report = _render(arguments, results, baseline, inputs)
    if (output := arguments.output) is None:
        print(report)
    elif is_database(output) or (output.is_file() and any(map(output.samefile, inputs))):
        raise InputError(f"{output}: the report would overwrite stored results. Name another file.")
    else:
        replace_file(output, [report, "\n"])


def _is_file(name: str) -> bool:
    return os.path.exists(name) and not os.path.isdir(name)


def _render(
    arguments: argparse.Namespace, results: list[Result], baseline: list[Result], inputs: list[Path]
) -> str:
    form, sources = arguments.format, arguments.sources
    summary = summarize(results, margin=arguments.margin)
    drift = compare(baseline, results, min_overlap=arguments.min_overlap) if baseline else None
    if form == "html":
        from pytest_bakeoff.reports.html import TREND_RUNS, render_page  # Slow to import.

        # A pipe cannot be read a second time.
        history = load_history([each for each in sources if each.is_file()], TREND_RUNS)
        return render_page(summary, results, sources=inputs, history=history, drift=drift)
    if form == "json":
        return json.dumps({**summary_json(summary), "drift": drift and drift_json(drift)}, indent=2)
    if form == "markdown":
        return "\n".join(markdown_lines(summary, drift))
    return "\n".join(sections(summary_lines(summary), drift_lines(drift) if drift else []))
