"""Other people's text stays text, nothing is requested, and --no-code publishes no code."""

import pytest

from pytest_bakeoff.reports.artifacts import TITLES
from tests.reports.page.conftest import write_page
from tests.reports.trajectories import step, write_trajectory
from tests.store.rows import row, rows

MARKUP = "</script><!--<script>\"'><marquee onstart=alert(1)>&amp;{{ 7 * 7 }} #%+" + "w" * 60


def write_artifacts(folder, text):
    for name in TITLES:
        (folder / name).write_text(text)
    write_trajectory(folder, [step(1, text, text, text, text)], notes=text)


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    """Every section, with markup in every text that a results file can hold."""
    folder = tmp_path_factory.mktemp("page")
    write_artifacts(folder, MARKUP)
    texts = ("agent", "reason", "model", "agent_version", "sandbox", "task_digest", "agent_digest")
    marked = {
        **dict.fromkeys((*texts, "experiment", "repo"), MARKUP),
        **{name: [MARKUP] for name in ("flags", "failed_tests", "stray_paths")},
        "checks": {MARKUP: True},
        **{name: {MARKUP: 1} for name in ("mcp_calls", "skill_uses")},
        "axes": {MARKUP: MARKUP},
        "agent_config": {"command": MARKUP},
        "artifacts": str(folder),
        "cutoff": "2024-06",
        "fixed_date": "2024-01-01",
    }
    other = {"agent": "plain", "experiment": MARKUP, "axes": {MARKUP: "plain"}}
    results = [
        *rows("PP PP", label="old", **marked),
        *rows("PF PP", label=MARKUP, cost_usd=1, **marked),
        *rows("FFF DEF", label=MARKUP, **other),
        row(label=MARKUP, task=f"z{MARKUP}", **marked | {"repo": "other"}),
    ]
    return write_page(folder, results, "--baseline=old")


def test_the_page_has_every_section_and_asks_for_nothing_else(tab, page):
    tab.open(page)
    sections = tab.evaluate("[...document.querySelectorAll('section[id]')].map(each => each.id)")
    assert sections == [
        *("effects", "cost", "scores", "drift", "tasks"),
        *("pairs", "curves", "cutoff", "trend", "run"),
    ]
    assert tab.texts("#grid button") == ["✓✗⚑", "✗✗✗", "✓✓⚑", "⊘!✗", "✓⚑"]
    requests = {each["request"]["url"] for each in tab.events("Network.requestWillBeSent")}
    assert requests - {"data:,"} == {tab.evaluate("location.href")}
    assert tab.events("Log.entryAdded", "Runtime.exceptionThrown") == []


def test_markup_in_names_and_output_stays_text(tab, page):
    tab.open(page, width=360)
    tab.navigate(tab.click, "#grid tr:last-child button")
    tab.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert tab.texts("dialog h3") == [f"z{MARKUP}[{MARKUP}-1]"]
    assert tab.texts("dialog pre") == [MARKUP] * 5 + [f"command: {MARKUP}"] + [MARKUP] * 5
    assert MARKUP in tab.texts("h1")[0]
    assert tab.evaluate("document.querySelectorAll('marquee, [onstart]').length") == 0
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_link_finds_a_trial_whatever_its_name(tab, page):
    tab.open(page)
    tab.navigate(tab.click, ".changes a")
    assert tab.texts("dialog h3") == [f"t0[{MARKUP}-1] in the baseline"]


def test_the_policy_refuses_a_script_that_is_not_the_pages_own(tab, page):
    tab.open(page)
    script = "Object.assign(document.createElement('script'), {text: 'window.ran = true'})"
    assert tab.evaluate(f"document.body.append({script}); window.ran") is None


@pytest.mark.parametrize("form", ["html", "markdown", "text"])
def test_no_code_leaves_out_whatever_could_quote_the_repository(command_on, tmp_path, form):
    write_artifacts(tmp_path, "PRIVATE")
    private = {
        "reason": "PRIVATE",
        "flags": ["history-search: PRIVATE"],
        "failed_tests": ["PRIVATE"],
        "stray_paths": ["PRIVATE"],
        "artifacts": str(tmp_path),
    }
    results = [
        *rows("P P", label="v1", agent_config={"command": "/PRIVATE/old"}, **private),
        *rows("F E", label="v2", agent_config={"command": "/PRIVATE/new"}, **private),
    ]
    options = ("report", f"--format={form}", "--baseline=v1")
    assert "PRIVATE" in command_on(results, *options)[1]
    published = command_on(results, *options, "--no-code")[1]
    assert "1 flagged" in published
    assert "PRIVATE" not in published
    assert str(tmp_path) not in published
