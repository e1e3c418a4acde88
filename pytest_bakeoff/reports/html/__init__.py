"""The report as one self-contained HTML file."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from pytest_bakeoff import __version__
from pytest_bakeoff.formats.results import Result
from pytest_bakeoff.formats.text import counted, printable
from pytest_bakeoff.reports import formatting, text
from pytest_bakeoff.reports.drift import Drift
from pytest_bakeoff.reports.drift_text import drift_lines
from pytest_bakeoff.reports.html import charts
from pytest_bakeoff.reports.html.grid import MARKS, grid_rows
from pytest_bakeoff.reports.html.provenance import agent_facts, run_facts
from pytest_bakeoff.reports.recommendation import control_agent_names, recommend
from pytest_bakeoff.reports.runs import group_results
from pytest_bakeoff.reports.summary import Summary

TREND_RUNS = 10


def render_page(
    summary: Summary,
    results: Sequence[Result],
    *,
    sources: Sequence[Path],
    history: Sequence[Sequence[Result]] = (),
    drift: Drift | None = None,
) -> str:
    """Render the report as HTML.

    ``history`` holds the runs of the trend, oldest first. Artifacts are also looked for beside
    ``sources``.
    """
    run = group_results(results)
    names = [agent.name for agent in summary.agents]
    no_candidates = control_agent_names(results)
    front = charts.pareto_front([each for each in summary.agents if each.name not in no_candidates])
    style, script = (
        files(__name__).joinpath(n).read_text("utf-8") for n in ("page.css", "page.js")
    )
    page = _templates().get_template("page.html")
    return page.render(
        version=__version__,
        style=Markup(style),
        script=Markup(script),
        policy=(
            f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
            "img-src data:; base-uri 'none'; form-action 'none'"
        ),
        summary=summary,
        ranks={name: rank for rank, name in enumerate(names, start=1)},
        answer=recommend(summary, results),
        controls=no_candidates,
        front=[agent.name for agent in front],
        cost_chart=charts.cost_chart(summary.agents, front),
        curves=charts.curve_charts(summary.agents),
        trend=charts.trend_chart(
            names, run, [each for each in map(group_results, history) if each.mode == run.mode]
        ),
        drift=drift,
        marks=MARKS,
        grid=grid_rows(run, names, sources),
        run_facts=run_facts(run),
        agent_facts={name: agent_facts(run.agents[name]) for name in names},
    )


def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader(__name__, "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_shown,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    templates.globals.update(text=text, drift_lines=drift_lines, counted=counted, plot=charts.PLOT)
    templates.filters.update(
        percent=formatting.percent,
        points=formatting.points,
        money=formatting.money,
        p_value=formatting.p_value,
    )
    return templates


def _shown(value: object) -> object:
    if isinstance(value, float):
        return round(value, 1)
    return printable(value) if type(value) is str else value


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
