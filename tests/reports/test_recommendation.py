import html
import json
import re

import pytest

from pytest_bakeoff.reports.html.charts import cost_chart, pareto_front
from pytest_bakeoff.reports.summary import summarize
from tests.store.rows import rows

GOLD = rows("P " * 20, agent="g", cost_usd=0, agent_config={"preset": "gold"})
# a passes 8 of 10 tasks. b passes those 10, and fails 30 that a never ran.
UNSHARED = rows("P " * 8 + "F F", cost_usd=1) + rows("P " * 10 + "F " * 30, agent="b", cost_usd=1)


def agent(name, passes, cost=None, tasks=20, **fields):
    return rows("P " * passes + "F " * (tasks - passes), agent=name, cost_usd=cost, **fields)


@pytest.fixture
def recommended(command_on):
    def run(results, *options):
        out = command_on(results, "report", "--format=json", *options)[1]
        return json.loads(out)["recommendation"]

    return run


@pytest.mark.parametrize(
    ("results", "start"),
    [
        (agent("a", 19, 5) + agent("b", 2, 1), "Use a:"),
        (agent("a", 14, 5) + agent("b", 7, 1), "Use a:"),
        (agent("a", 14, 5) + agent("b", 8, 1) + GOLD, "Use a:"),
        (agent("a", 11, 5) + agent("b", 10, 1), "Lean to b for"),
        (agent("a", 11, 1) + agent("b", 10, 5), "Lean to a for"),
        (agent("a", 12, 5) + agent("b", 10, 1), "Lean to a: it passes the most"),
        (agent("a", 13, 5) + agent("b", 10, 1), "Lean to a: it passes the most"),
        (agent("a", 11, 5) + agent("b", 10, 0), "Lean to b for"),
        (agent("a", 11, 5) + agent("b", 10), "No clear winner"),
        (agent("a", 11, 5) + agent("b", 10, 1, cost_basis="lower-bound"), "No clear winner"),
        (agent("a", 10, 1) + agent("b", 10, 1), "No clear winner"),
        (agent("a", 1, 5) + agent("b", 0, 0), "No clear winner"),
        (agent("a", 0) + agent("b", 0), "No candidate passed"),
        (agent("a", 5, 1) + GOLD, "No recommendation: a is the only candidate"),
        (GOLD, "No candidate was scored"),
        (rows("E E"), "No candidate was scored"),
    ],
)
def test_the_answer_claims_no_more_than_the_run_shows(results, start):
    answer = summarize(results).recommendation
    assert answer.sentence.startswith(start)
    assert answer.strength == {"Use": "clear", "Lean": "lean", "No": "none"}[start.split()[0]]
    assert (answer.agent is None) == (answer.strength == "none")


def test_tasks_that_one_agent_never_ran_do_not_count(recommended, command_on):
    answer = recommended(UNSHARED)
    assert (answer["agent"], answer["strength"]) == ("b", "lean")
    assert "a leads" not in command_on(UNSHARED, "report")[1]
    page = command_on(UNSHARED, "report", "--format=html")[1]
    marked = re.findall(r"<span>(\w)\W.*<small>(.*Pareto front)", page)
    assert marked == [("b", "recommended, Pareto front")]


@pytest.mark.parametrize("grid", ["PEE " * 30, "PPP " * 10 + "EEE " * 20])
def test_an_agent_with_errors_in_over_a_fifth_of_its_trials_is_not_recommended(recommended, grid):
    answer = recommended(rows(grid) + rows("PPF " * 30, agent="b"))
    assert answer["agent"] is None
    assert "a cannot be recommended: it has errors in 60 of its 90 trials" in answer["why"]


def test_errors_in_just_a_fifth_do_not_stop_a_wide_lead(recommended):
    answer = recommended(rows("PPPPE " * 20) + rows("PFFFF " * 20, agent="b"))
    assert (answer["agent"], answer["strength"]) == ("a", "clear")


def test_a_lead_that_may_come_from_dropped_failures_is_not_clear(recommended):
    answer = recommended(rows("PPPPE " * 20) + rows("PPPPF " * 20, agent="b"))
    assert answer["strength"] == "lean"
    assert "if its 20 errors would have been failures" in answer["why"]


def test_money_lost_to_errors_does_not_make_a_rival_clearly_cheaper(recommended):
    results = rows("PPPPE " * 100, cost_usd=1) + rows("PPPPP " * 100, agent="b", cost_usd=1)
    assert recommended(results)["strength"] != "clear"


@pytest.mark.parametrize("grid", ["P P", "P P P P P", "E " * 20])
def test_a_candidate_that_cannot_be_judged_leaves_the_others_a_lean(recommended, grid):
    answer = recommended(agent("a", 19) + agent("b", 2) + rows(grid, agent="c"))
    assert (answer["agent"], answer["strength"]) == ("a", "lean")
    assert re.search("Too few shared tasks .* recommend c|c cannot be recommended", answer["why"])


def test_two_tasks_are_too_few(recommended):
    answer = recommended(rows("PPP PPP") + rows("FFF FFF", agent="b"))
    assert (answer["agent"], "Too few shared tasks" in answer["why"]) == (None, True)


def test_agents_that_beat_each_other_in_a_circle_get_no_recommendation(recommended):
    results = []
    for winner, loser in ("ab", "bc", "ca"):
        for result in agent(winner, 20) + agent(loser, 0):
            result.task += winner
            results.append(result)
    assert recommended(results)["strength"] == "none"


@pytest.mark.parametrize(
    ("passes", "options", "expected"),
    [
        (160, [], ("cheap", "clear")),
        (155, [], ("cheap", "lean")),
        (140, [], ("dear", "clear")),
        (140, ["--margin=20"], ("cheap", "clear")),
        (160, ["--margin=0"], ("cheap", "lean")),
    ],
)
def test_the_cheapest_is_clear_once_shown_within_the_margin(recommended, passes, options, expected):
    cheap = agent("cheap", passes, 1, tasks=200)
    answer = recommended(agent("dear", 160, 5, tasks=200) + cheap, *options)
    assert (answer["agent"], answer["strength"]) == expected


@pytest.mark.parametrize("form", ["text", "markdown", "html"])
def test_every_format_gives_the_same_answer_and_counts_errors_by_wording(
    recommended, command_on, form
):
    results = UNSHARED + GOLD + rows("E", agent="c", error_evidence="structured")
    results += rows("E E", agent="d", error_evidence="wording") + rows("E", agent="e")
    out = command_on(results, "report", f"--format={form}")[1]
    words = " ".join(html.unescape(re.sub(r"<[^<>]+>|\*\*|\\", "", out)).split())
    assert recommended(results)["why"] in words
    assert "Errors that rest on wording alone: 2 of 4 (d: 2)." in words
    agents = json.loads(command_on(results, "report", "--format=json")[1])["agents"]
    assert [each["errors_by_wording"] for each in agents] == [0, 0, 0, 0, 2, 0]


def test_an_unknown_cost_is_neither_free_nor_on_the_front():
    agents = summarize(
        agent("best", 18, 5)
        + agent("beaten", 9, 3)
        + agent("cheap", 10, 1)
        + agent("unknown", 20)
        + agent("partly", 20, 0.1, cost_basis="lower-bound")
    ).agents
    front = pareto_front(agents)
    chart = cost_chart(agents, front)
    assert [each.name for each in front] == ["cheap", "best"]
    assert chart.series["best"][0].x < chart.divider < chart.series["unknown"][0].x


def test_a_tie_is_between_the_cheapest_of_those_that_are_close():
    results = agent("a", 10, 1) + agent("b", 10, 1) + agent("dear", 10, 5)
    answer = summarize(results).recommendation
    assert (answer.strength, answer.contenders) == ("none", ("a", "b"))
    assert answer.why.endswith("As close, but dearer: dear.")
