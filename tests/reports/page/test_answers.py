"""What the page says, and where."""

from itertools import product

import pytest

from pytest_bakeoff.reports.html import render_page
from pytest_bakeoff.reports.summary import summarize
from pytest_bakeoff.store.sources import load_results
from tests.reports.page.conftest import write_page
from tests.store.rows import row, rows


def sections(tab):
    return tab.texts("section > h2")


@pytest.mark.parametrize(("width", "height"), [(1200, 600), (360, 780)])
def test_the_first_screen_answers_the_four_questions(tab, experiment, width, height):
    summary = summarize(load_results([experiment.with_name("results.jsonl")], None, print))
    (chosen,) = (each for each in summary.agents if each.name == summary.recommendation.agent)
    tab.open(experiment, width, height=height)
    assert chosen.name.startswith("claude/small/")
    assert chosen.name in tab.texts("h1")[0]
    assert dict(zip(tab.texts(".answers dt"), tab.texts(".answers dd b"), strict=True)) == {
        "What it passes": f"{chosen.pass_rate:.0%}",
        "What it costs": f"${chosen.cost_per_passed_task.usd:.2f} a pass",
        "How sure": "Not proven",
        "What made the difference": "skills",
    }
    assert tab.box(".answers")["bottom"] <= height


def test_only_the_interval_of_a_real_effect_is_clear_of_zero(tab, experiment):
    tab.open(experiment)
    zero = tab.box("#effects .zero")["left"]
    spans = tab.boxes("#effects .span")
    assert tab.texts("#effects tbody th small")[2] == "skills vs bare"
    assert [each["left"] < zero < each["right"] for each in spans] == [True, True, False]
    assert spans[2]["left"] > zero
    tables = {"Cost, time and patches", "Steps and tools", "How trials failed", "By repository"}
    assert tables <= set(sections(tab))


@pytest.fixture(scope="class")
def drifted_is_open(tab, drifted):
    tab.open(drifted)


@pytest.mark.usefixtures("drifted_is_open")
class TestSixAgentsWithABaseline:
    def test_a_regression_is_the_headline_and_its_agent_is_first(self, tab):
        assert tab.texts("h1") == ["Regression: e got worse since v1"]
        assert "pass rate fell from 100% to 8%" in tab.texts(".alert")[0]
        assert sections(tab)[0] == "Drift from v1"
        assert tab.texts(".drift tbody th")[0].endswith("e▼ regression in pass rate")
        before, after, *_ = tab.boxes(".drift circle")
        assert after["right"] < before["left"]

    def test_a_rate_and_a_corrected_p_are_explained_in_place(self, tab):
        assert tab.texts("#scores tbody td:nth-child(2)")[1] == "53%33/62"
        assert tab.texts("#scores tbody td:nth-child(2)")[5] == "8%3/62"
        assert "differs from the fraction" in tab.texts("#scores table + ul li")[0]
        assert "1.000" in tab.texts("#pairs td")
        assert "1.000 means no evidence" in tab.texts("#pairs p")[0]

    def test_errors_get_one_note_and_the_recommended_agent_is_marked(self, tab):
        assert sum("left out of the score" in note for note in tab.texts("#scores li")) == 1
        marked = [name for name in tab.texts("#scores tbody th") if "recommended" in name]
        assert marked == ["1f ★recommended, Pareto front, 2 errors"]
        assert tab.texts("#cost .mark:has(.star) text") == ["1"]


def test_every_task_that_got_worse_is_listed_and_opens_its_trials(tab, drifted):
    tab.open(drifted)
    assert set(tab.texts(".changes tbody th")) == {f"t{number}" for number in range(2, 32)}
    assert tab.texts(".changes tbody tr:last-child td") == ["2/2", "1/2", "▼ worse"]
    for column, shown in ((2, "t2[e-1] in the baseline"), (3, "t2[e-2]")):
        tab.navigate(tab.click, f".changes tbody tr:last-child td:nth-child({column}) a")
        assert tab.texts("dialog h3") == [shown]
        tab.navigate(tab.press, "Escape")


def test_sections_with_nothing_to_say_are_left_out(tab, tmp_path):
    tab.open(write_page(tmp_path, rows("P F P") + rows("F F P", agent="b")))
    assert sections(tab) == [
        "Agents",
        "Every trial",
        "Paired differences",
        "What was run",
    ]
    assert tab.texts("#scores thead th") == ["agent", "pass rate", "95% interval"]


def test_without_a_winner_the_answers_are_for_those_that_tie(tab, tmp_path):
    results = [
        result
        for index, (skills, style) in enumerate(product(("off", "on"), ("plain", "tdd")))
        for result in rows(
            "P " * 16 + "F " * 4 if skills == "on" else "P " * 4 + "F " * 16,
            agent=f"c/{skills}/{style}",
            experiment="c",
            axes={"skills": skills, "style": style},
            matrix_index=index,
            cost_usd=2,
        )
    ]
    tab.open(write_page(tmp_path, results))
    assert tab.texts(".axes span") == ["skills: on"]
    assert tab.texts(".answers dd b") == ["80%", "$2.50 a pass", "Undecided", "skills"]
    assert tab.texts(".answers dd")[1].endswith("$2.00 a trial. Others: $10.00 a pass.")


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
    assert ">No candidate was scored" in render_page(summarize(results), results, sources=[])
