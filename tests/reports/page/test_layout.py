"""The page on a phone, on paper and in the dark."""

from itertools import combinations
from math import dist

import pytest

from tests.reports.page.conftest import write_page
from tests.store.rows import rows

# Whatever reaches past the edge of its section, or of a box that scrolls sideways.
CLIPPED = """[...document.querySelectorAll(':is(section, main > header) :is(th, td, dd, p, h1)')]
    .filter(e => e.checkVisibility() && !e.closest(%r))
    .filter(e => e.scrollWidth > e.clientWidth + 1 || e.getBoundingClientRect().right >
        e.closest('.scroll, section, header').getBoundingClientRect().right + 1)
    .map(e => e.textContent)"""
OPEN_ALL = "document.querySelectorAll('details').forEach(each => each.open = true)"


@pytest.mark.parametrize("page", ["experiment", "crowded", "drifted"])
def test_nothing_is_clipped_on_a_phone(tab, request, page):
    tab.open(request.getfixturevalue(page), width=360)
    tab.evaluate(OPEN_ALL)
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360
    assert tab.evaluate(CLIPPED % ".grid, .stacks thead") == []


def test_a_grid_is_whole_or_says_that_it_scrolls(tab, drifted, tmp_path):
    tab.open(write_page(tmp_path, rows("P " * 24)))
    assert tab.box("#grid tr:last-child")["bottom"] <= tab.box("#grid-view")["bottom"]
    assert tab.texts("#grid-size") == []
    tab.open(drifted)
    assert tab.texts("#grid-size") == ["Scroll the grid to see all 32 tasks and 6 agents."]
    assert tab.texts("details[open] .changes + p") == ["Scroll the table to see all 30 tasks."]


def test_the_names_stay_when_the_grid_is_panned(tab, crowded):
    tab.open(crowded, width=360)
    name, first_cell = tab.box("#grid th"), tab.box("#grid td")
    tab.evaluate("document.getElementById('grid-view').scrollLeft = 500")
    assert tab.box("#grid td")["left"] == first_cell["left"] - 500
    assert tab.box("#grid th")["left"] == name["left"]


@pytest.mark.parametrize("page", ["crowded", "drifted"])
def test_every_table_is_whole_on_paper(tab, request, page):
    tab.open(request.getfixturevalue(page), width=700, media="print")  # A4, within its margins.
    assert tab.evaluate(CLIPPED % "dialog") == []
    scrolling = (
        "[...document.querySelectorAll('.scroll')].some(e => e.scrollHeight > e.offsetHeight)"
    )
    assert not tab.evaluate(scrolling)
    assert len(tab.texts("#pairs tbody tr")) == {"crowded": 45, "drifted": 9}[page]


def test_no_mark_hides_another_in_a_crowded_chart(tab, crowded):
    tab.open(crowded)
    marks = tab.boxes("#cost .mark circle:not(.ring)")
    centres = [(each["left"], each["top"]) for each in marks]
    assert len(marks) == 24
    assert min(dist(*pair) for pair in combinations(centres, 2)) >= marks[0]["width"]
    assert "Only 6 of the 24 agents are drawn" in tab.texts("#curves")[0]


@pytest.mark.parametrize(("media", "ink"), [("screen", "231, 234, 238"), ("print", "27, 31, 36")])
def test_a_dark_theme_is_followed_but_not_printed(tab, crowded, media, ink):
    tab.open(crowded, scheme="dark", media=media)
    assert tab.evaluate("getComputedStyle(document.body).color") == f"rgb({ink})"
