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
from pytest_bakeoff.reports import drift_text, effects_text, formatting, notes, text
from pytest_bakeoff.reports.details import detail_tables
from pytest_bakeoff.reports.drift import Drift
from pytest_bakeoff.reports.html import charts
from pytest_bakeoff.reports.html.answers import answers, shared_axes, split_at_claim
from pytest_bakeoff.reports.html.grid import MARKS, address, build_grid
from pytest_bakeoff.reports.html.placing import PLOT
from pytest_bakeoff.reports.html.provenance import agent_facts, run_facts
from pytest_bakeoff.reports.pairs import MIN_SHARED_TASKS
from pytest_bakeoff.reports.runs import Run, group_results
from pytest_bakeoff.reports.summary import AgentSummary, Summary, summarize
from pytest_bakeoff.reports.trial_view import FAILURES
from pytest_bakeoff.store.attempts import with_task_ids

TREND_RUNS = 10
_STYLES = ("page.css", "tables.css", "charts.css", "grid.css", "trial.css", "print.css")
_SCRIPTS = ("data.js", "trial.js", "address.js", "filters.js", "grid.js")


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
    answer = summary.recommendation
    front = _front_on_shared_tasks(summary, run)
    charted = charts.charted(summary.agents, answer.agent)
    runs = (group_results(with_task_ids(each, run.task_digests)) for each in history)
    earlier = [each for each in runs if each.mode == run.mode]
    style, script = _joined("styles", _STYLES), _joined("scripts", _SCRIPTS)
    page = _templates().get_template("page.html")
    return page.render(
        version=__version__,
        style=Markup(style),
        script=Markup(script),
        policy=(
            f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
            "img-src data:; base-uri 'none'; form-action 'none'"
        ),
        run=run,
        summary=summary,
        ranks={name: rank for rank, name in enumerate(names, start=1)},
        answer=answer,
        axes=shared_axes(answer, run),
        answers=list(answers(summary)),
        front=[agent.name for agent in front],
        cost_chart=charts.cost_chart(summary.agents, front, answer.agent),
        curves=charts.curve_charts(charted),
        trend=charts.trend(names, [agent.name for agent in charted], run, earlier),
        tables=detail_tables(summary),
        drift=drift,
        grid=build_grid(run, names, drift, sources),
        run_facts=run_facts(run),
        agent_facts={name: agent_facts(run.agents[name]) for name in names},
    )


def _joined(folder: str, names: Sequence[str]) -> str:
    return "\n".join((files(__name__) / folder / name).read_text("utf-8") for name in names)


def _front_on_shared_tasks(summary: Summary, run: Run) -> list[AgentSummary]:
    """Return the Pareto front of the candidates, on the tasks that all of them were scored on."""
    tasks = {
        name: set(agent.scored)
        for name, agent in run.agents.items()
        if agent.scored and not (agent.is_control or agent.has_too_many_errors)
    }
    agents = {agent.name: agent for agent in summary.agents if agent.name in tasks}
    shared = set.intersection(*tasks.values()) if tasks else set()
    if all(each == shared for each in tasks.values()):
        return charts.pareto_front(list(agents.values()))
    if len(shared) < MIN_SHARED_TASKS:
        return []
    narrowed = summarize(
        each for name in tasks for each in run.agents[name].attempts if each.task in shared
    )
    return [agents[each.name] for each in charts.pareto_front(narrowed.agents)]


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
    templates.globals.update(
        address=address,
        charts=charts,
        counted=counted,
        drift_text=drift_text,
        effects_text=effects_text,
        failures=FAILURES,
        marks=MARKS,
        notes=notes,
        plot=PLOT,
        split_at_claim=split_at_claim,
        text=text,
    )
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
