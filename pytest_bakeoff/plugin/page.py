"""The page of ``--bakeoff-html``."""

from __future__ import annotations

from tempfile import TemporaryFile

from pytest_bakeoff.errors import InputError
from pytest_bakeoff.formats.writing import explaining_write_errors, replace_file
from pytest_bakeoff.plugin.request import Request
from pytest_bakeoff.plugin.run_state import RunState
from pytest_bakeoff.reports.drift import Drift
from pytest_bakeoff.reports.summary import Summary, summarize
from pytest_bakeoff.store.database import is_database
from pytest_bakeoff.store.sources import load_history


def require_room_for_page(request: Request) -> None:
    if (page := request.html) is None:
        return
    baseline = request.folder / request.baseline if request.baseline else None
    needed = filter(None, (request.tasks, request.agents, request.db, request.results, baseline))
    if is_database(page) or page.resolve() in {path.resolve() for path in needed}:
        raise InputError(f"{page}: the page would overwrite a file of the run. Name another file.")
    with explaining_write_errors(page):
        if page.exists():
            page.open("a").close()
        page.parent.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=page.resolve().parent).close()


def write_page(run_state: RunState, summary: Summary | None, drift: Drift | None) -> None:
    """Even without a result, so that an earlier run's page is not taken for this one's."""
    request = run_state.request
    if request.html:
        from pytest_bakeoff.reports.html import TREND_RUNS, render_page  # Slow to import.

        page = render_page(
            summary or summarize([]),
            run_state.results,
            sources=list(filter(None, (request.db, request.results))),
            history=load_history([request.db], TREND_RUNS),
            drift=drift,
        )
        replace_file(request.html, [page])
