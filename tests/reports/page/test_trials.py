"""Finding trials in the page, and reading them."""

from tests.reports.page.conftest import FAILURE

FOCUSED = "document.activeElement"


def cell(task, column):
    """The agents are f, a, b, c, d and e, from 1. Tasks are sorted as text."""
    row = sorted(f"t{number}" for number in range(32)).index(task) + 1
    return f"#grid tr:nth-child({row}) td:nth-child({column + 1}) button"


def choose(tab, **values):
    for name, value in values.items():
        field = f"document.forms.filters.elements.{name}"
        tab.evaluate(f"{field}.value = {value!r}")
        tab.evaluate(f"{field}.dispatchEvent(new Event('input', {{bubbles: true}}))")


def test_a_mixed_cell_opens_on_the_failure_with_its_assertion_first(tab, drifted):
    tab.open(drifted)
    tab.navigate(tab.click, cell("t2", 6))
    assert tab.texts("dialog h3") == ["t2[e-2]"]
    assert tab.texts("dialog pre")[0] == " ".join(FAILURE.split())
    assert tab.box("dialog pre")["bottom"] < 450


def test_a_trial_shows_its_steps_its_patch_and_its_kind_of_failure(tab, drifted):
    tab.open(drifted, address="#trial=t3[e-1]")
    titles = ["Why it failed", "Flags", "Stray files", "Patch", "Steps", "Checks"]
    assert tab.texts("#trial-body > details > summary") == titles
    assert tab.texts("dialog dd")[:3] == [
        "changed the wrong place",
        "300 lines in 2 files, 1 stray file (the historical fix: 4 lines)",
        "lint fails",
    ]
    tab.click(".steps li:last-child summary")
    assert tab.texts(".steps li:last-child :is(b, span, .message, pre)") == [
        *("2. agent", "tokens: 2,000 in, 50 out", "Done."),
        *("Edit", "command: cart.py", "1 line changed"),
    ]


def test_a_trial_opens_at_the_top_has_an_address_and_back_closes_it(tab, drifted):
    tab.open(drifted)
    tab.navigate(tab.click, cell("t0", 1))
    assert tab.evaluate("document.querySelector('dialog').scrollTop = 1740") == 1740
    tab.navigate(tab.click, "#close")
    tab.navigate(tab.click, cell("t4", 2))
    assert tab.evaluate("[document.querySelector('dialog').scrollTop, location.hash]") == [
        0,
        "#trial=t4[a-1]",
    ]
    tab.navigate(tab.click, "dialog nav button:last-child")
    tab.navigate(tab.evaluate, "history.back()")
    assert (tab.texts("dialog"), tab.evaluate("location.hash")) == ([], "")
    tab.navigate(tab.evaluate, "history.forward()")
    assert tab.texts("dialog h3") == ["t4[a-2]"]


def test_closing_a_trial_that_a_link_opened_stays_on_the_page(tab, drifted):
    tab.open(drifted, address="#trial=t4[a-2]")
    assert tab.texts("dialog h3") == ["t4[a-2]"]
    tab.navigate(tab.press, "Escape")
    assert (tab.texts("dialog"), tab.evaluate("location.hash")) == ([], "#tasks")


def test_a_trial_is_reached_opened_and_left_by_keyboard(tab, drifted):
    tab.open(drifted)
    tab.evaluate("document.getElementById('clear').focus()")
    tab.navigate(tab.press, "Tab", "ArrowDown", "ArrowRight", "Enter")
    tab.navigate(tab.press, "Tab", "Tab", "Enter")
    assert tab.texts("dialog h3") == ["t1[a-2]"]
    assert tab.evaluate(f"{FOCUSED}.textContent") == "2: error"
    tab.navigate(tab.press, "Escape")
    assert tab.evaluate(f"{FOCUSED}.ariaLabel") == "0 of 1 passed"


def test_filters_narrow_the_grid_and_say_what_is_left(tab, drifted):
    tab.open(drifted)
    for filters, said, tasks in (
        ({"task": "T31"}, "12 trials of 1 task match.", ["t31"]),
        ({"outcome": "error", "agent": "0"}, "2 trials of 2 tasks match.", ["t0", "t1"]),
        ({"outcome": "wrong-place"}, "1 trial of 1 task matches.", ["t3"]),
        ({"flag": "history-search"}, "1 trial of 1 task matches.", ["t3"]),
        ({"flag": "*", "outcome": "resolved"}, "No trial matches.", []),
    ):
        choose(tab, **filters)
        assert (tab.texts("#matches"), tab.texts("#grid th")) == ([said], tasks)
        tab.click("#clear")
    assert len(tab.texts("#grid button:enabled")) == 32 * 6


def test_the_failed_trials_are_listed_and_open(tab, drifted):
    tab.open(drifted)
    choose(tab, outcome="failed", agent="1", view="list")
    failed = {"t1[a-1]"} | {f"t{task}[a-{n}]" for task in range(18, 32) for n in (1, 2)}
    assert set(tab.texts("#list-view a")) == failed
    tab.navigate(tab.click, "#list-view a")
    assert tab.texts("dialog h3") == ["t1[a-1]"]
