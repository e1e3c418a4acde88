"""Write the report that ``--bakeoff-html`` asks for."""

from __future__ import annotations

from tempfile import TemporaryFile

from pytest_bakeoff.errors import InputError
from pytest_bakeoff.formats.writing import explaining_write_errors, replace_file
from pytest_bakeoff.reports.drift import Drift
from pytest_bakeoff.reports.summary import Summary, summarize
from pytest_bakeoff.session.options import RunOptions
from pytest_bakeoff.session.run_state import RunState
from pytest_bakeoff.store.database import is_database
from pytest_bakeoff.store.sources import load_history


def check_html_path(options: RunOptions) -> None:
    """Raise InputError if the report cannot be written, or would overwrite a file of the run."""
    if (page := options.html) is None:
        return
    baseline = options.invocation_dir / options.baseline if options.baseline else None
    needed = filter(None, (*options.tasks, options.agents, options.db, options.results, baseline))
    if is_database(page) or page.resolve() in {path.resolve() for path in needed}:
        raise InputError(f"{page}: the page would overwrite a file of the run. Name another file.")
    with explaining_write_errors(page):
        if page.exists():
            page.open("a").close()
        page.parent.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=page.resolve().parent).close()


def write_html_report(run_state: RunState, summary: Summary | None, drift: Drift | None) -> None:
    """Write the report, even without results, so that an earlier run's does not remain."""
    options = run_state.options
    if options.html:
        from pytest_bakeoff.reports.html import TREND_RUNS, render_page  # Slow to import.

        page = render_page(
            summary or summarize([]),
            run_state.results,
            sources=list(filter(None, (options.db, options.results))),
            history=load_history([options.db], TREND_RUNS),
            drift=drift,
        )
        replace_file(options.html, [page])
