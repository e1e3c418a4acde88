import pytest

from pytest_bakeoff.reports.html.charts import cost_chart, pareto_front
from pytest_bakeoff.reports.recommendation import recommend
from pytest_bakeoff.reports.summary import summarize
from tests.store.rows import rows


def agent(name, passes, cost=None, **fields):
    return rows("P " * passes + "F " * (20 - passes), agent=name, cost_usd=cost, **fields)


@pytest.mark.parametrize(
    ("results", "start"),
    [
        (agent("a", 19, 5) + agent("b", 2, 1), "Use a:"),
        (agent("a", 14, 5) + agent("b", 7, 1), "Use a:"),
        (agent("a", 11, 5) + agent("b", 10, 1), "Lean to b for"),
        (agent("a", 11, 1) + agent("b", 10, 5), "Lean to a for"),
        (agent("a", 12, 5) + agent("b", 10, 1), "Lean to b for"),
        (agent("a", 13, 5) + agent("b", 10, 1), "Lean to a: it passes the most"),
        (agent("a", 11, 5) + agent("b", 10, 0), "Lean to b for"),
        (agent("a", 11, 5) + agent("b", 10), "No clear winner"),
        (agent("a", 11, 5) + agent("b", 10, 1, cost_basis="lower-bound"), "No clear winner"),
        (agent("a", 10, 1) + agent("b", 10, 1), "No clear winner"),
        (agent("a", 1, 5) + agent("b", 0, 0), "No clear winner"),
        (agent("a", 0) + agent("b", 0), "No candidate passed"),
        (agent("a", 5, 1) + agent("g", 20, 0, agent_config={"preset": "gold"}), "a passes 25%"),
        (rows("E E"), "No candidate was scored"),
    ],
)
def test_the_answer_claims_no_more_than_the_run_shows(results, start):
    assert recommend(summarize(results), results).sentence.startswith(start)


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
