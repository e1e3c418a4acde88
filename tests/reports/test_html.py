import pytest

from pytest_bakeoff.cli import main
from pytest_bakeoff.reports.artifacts import TITLES
from pytest_bakeoff.reports.html import render_page
from pytest_bakeoff.reports.summary import summarize
from tests.browser import open_browser
from tests.store.rows import row, rows, write_rows

MARKUP = "</script><!--<script>\"'><marquee onstart=alert(1)>&amp;{{ 7 * 7 }}" + "w" * 60
FOCUSED = "document.activeElement"


@pytest.fixture(scope="module")
def tab():
    with open_browser() as tab:
        yield tab


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    """Every section, with markup in every text that a results file can hold."""
    folder = tmp_path_factory.mktemp("page")
    for name in TITLES:
        (folder / name).write_text(f"{name} {MARKUP}")
    texts = ("agent", "reason", "model", "agent_version", "sandbox", "task_digest", "agent_digest")
    marked = dict.fromkeys(texts, MARKUP) | {
        "flags": [MARKUP],
        "failed_tests": [MARKUP],
        "agent_config": {"command": MARKUP},
        "artifacts": str(folder),
        "cutoff": "2024-06",
        "fixed_date": "2024-01-01",
    }
    results = [
        *rows("PP PP", label="old", **marked),
        *rows("PF PP", label=MARKUP, cost_usd=1, **marked),
        *rows("FF DE", label=MARKUP, agent="plain"),
        row(label=MARKUP, task=f"z{MARKUP}", **marked),
    ]
    source, page = write_rows(folder / "results.jsonl", results), folder / "page.html"
    assert main(["report", str(source), "--format=html", "--baseline=old", f"-o{page}"]) == 0
    return page


def text_of(tab, selector):
    return tab.evaluate(f"[...document.querySelectorAll('{selector}')].map(e => e.textContent)")


def test_the_page_has_every_section_and_asks_for_nothing_else(tab, page):
    tab.open(page)
    sections = tab.evaluate("[...document.querySelectorAll('section')].map(each => each.id)")
    assert sections == ["scores", "drift", "curves", "pairs", "tasks", "cutoff", "trend", "run"]
    assert text_of(tab, "#grid button") == ["✓✗⚑", "✗✗", "✓✓⚑", "⊘!", "✓⚑"]
    requests = {each["request"]["url"] for each in tab.events("Network.requestWillBeSent")}
    assert requests - {"data:,"} == {page.as_uri()}
    assert tab.events("Log.entryAdded", "Runtime.exceptionThrown") == []


def test_markup_in_names_and_output_stays_text(tab, page):
    tab.open(page)
    tab.evaluate("document.querySelector('#grid button').click()")
    assert text_of(tab, "dialog pre") == [MARKUP, MARKUP, *(f"{name} {MARKUP}" for name in TITLES)]
    assert text_of(tab, "dialog h3") == [f"t0[{MARKUP}-1]"]
    assert MARKUP in text_of(tab, "h1")[0]
    assert text_of(tab, "marquee, [onstart]") == []


def test_the_policy_refuses_a_script_that_is_not_the_pages_own(tab, page):
    tab.open(page)
    script = "Object.assign(document.createElement('script'), {text: 'window.ran = true'})"
    assert tab.evaluate(f"document.body.append({script}); window.ran") is None


def test_a_trial_is_reached_opened_and_left_by_keyboard(tab, page):
    tab.open(page)
    tab.evaluate("document.getElementById('filter').focus()")
    tab.press("Tab", "ArrowDown", "ArrowRight", "Enter", "Tab", "Tab", "Enter")
    assert text_of(tab, "dialog[open] h3") == ["t1[plain-2]"]
    tab.press("Escape")
    assert tab.evaluate(f"{FOCUSED}.ariaLabel") == "0 of 1 passed"


def test_the_filter_hides_other_tasks(tab, page):
    tab.open(page)
    tab.evaluate("document.getElementById('filter').focus()")
    tab.call("Input.insertText", text="T1")
    assert text_of(tab, "#grid tr:not([hidden]) th") == ["t1"]


def test_the_page_fits_a_dark_phone(tab, page):
    tab.open(page, width=360, scheme="dark")
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360
    assert tab.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(17, 20, 24)"


@pytest.mark.parametrize("form", ["html", "markdown", "text"])
def test_no_code_leaves_out_whatever_could_quote_the_repository(command_on, tmp_path, form):
    (tmp_path / "patch.diff").write_text("PRIVATE")
    private = {
        "reason": "PRIVATE",
        "flags": ["history-search: PRIVATE"],
        "failed_tests": ["PRIVATE"],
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


def test_the_trend_leaves_out_tasks_that_changed(command_on):
    results = [
        row(label="v1", task_digest="same"),
        row("unresolved", label="v1", task="t1", task_digest="old"),
        *rows("F F", label="v2", task_digest="same"),
    ]
    page = command_on(results, "report", "--format=html")[1]
    assert "100% on 1 task in v1; 0% on 2 tasks in v2" in page


@pytest.mark.parametrize("results", [[], rows("E")], ids=["nothing", "errors"])
def test_a_run_without_a_score_has_a_page_that_says_so(results):
    assert "<h1>No candidate was scored" in render_page(summarize(results), results, sources=[])
