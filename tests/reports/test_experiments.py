import json
import re

import pytest
from rich.cells import cell_len

from pytest_bakeoff.reports.markdown import markdown_lines
from pytest_bakeoff.reports.redaction import without_code
from pytest_bakeoff.reports.summary import summarize
from pytest_bakeoff.reports.summary_json import summary_json
from pytest_bakeoff.reports.text import summary_lines
from tests.store.rows import row, rows

PASSES, FAILS = "P " * 10, "F " * 10


def grid(cells, experiment="x", axes=("model", "prompt"), **fields):
    """Results by ``"model/prompt"``, in the order of the matrix. A large model costs double."""
    return [
        result
        for index, (cell, outcomes) in enumerate(cells.items())
        for result in rows(
            outcomes,
            agent=f"{experiment}/{cell}",
            experiment=experiment,
            axes=dict(zip(axes, cell.split("/"), strict=True)),
            matrix_index=index,
            **{"cost_usd": 1 + cell.startswith("large")} | fields,
        )
    ]


def report(results):
    return json.loads(json.dumps(summary_json(summarize(results))))


def texts(results):
    """The terminal's words, and Markdown's."""
    summary = summarize(results)
    return [
        " ".join(" ".join(lines).replace("|", " ").replace("\\", "").split())
        for lines in (summary_lines(summary), markdown_lines(summary, None))
    ]


MODEL_MATTERS = {
    "small/plain": FAILS,
    "small/tdd": FAILS,
    "large/plain": PASSES,
    "large/tdd": PASSES,
}


def test_each_value_is_compared_with_the_first_whatever_order_trials_ended_in():
    results = without_code(reversed(grid(MODEL_MATTERS)))
    model, prompt = report(results)["effects"]
    expected = {"axis": "model", "value": "large", "reference": "small", "difference": 1}
    assert model.items() >= {**expected, "significant": True, "time": None}.items()
    assert model["cost"] == {"ratio": 2, "interval": [2, 2]}
    assert (prompt["difference"], prompt["significant"]) == (0, False)
    for text in texts(results):
        assert "With model=large, the pass rate is 100 points higher than with model=small" in text
        assert "No effect on the pass rate is shown for prompt." in text
        assert "large costs 2.0x as much as small" in text


def test_trials_missing_from_one_cell_do_not_make_another_axis_look_effective():
    results = grid(MODEL_MATTERS | {"small/tdd": "F F"})
    assert [each["difference"] for each in report(results)["effects"]] == [1, 0]


def test_many_trials_of_few_tasks_show_no_effect():
    results = grid({"small/plain": "FFFFFFFFFF " * 3, "large/plain": "PPPPPPPPPP " * 3})
    assert [each["significant"] for each in report(results)["effects"]] == [False]
    assert "On 3 tasks, no effect on the pass rate is shown for model." in texts(results)[0]


def test_an_agent_whose_failures_are_errors_gives_its_axis_no_effect():
    cells = dict.fromkeys(MODEL_MATTERS, "PF " * 10) | {"large/tdd": "PE " * 10}
    assert [each["difference"] for each in report(grid(cells))["effects"]] == [0, 0]


def test_the_reference_is_the_first_value_even_if_the_first_agent_is_left_out():
    effects = report(grid(MODEL_MATTERS | {"small/plain": "E " * 10}))["effects"]
    assert [(each["reference"], each["difference"]) for each in effects] == [
        ("small", 1),
        ("plain", 0),
    ]


def test_an_axis_that_errors_kept_from_being_compared_is_not_said_to_have_no_effect():
    results = grid(MODEL_MATTERS | dict.fromkeys(["large/plain", "large/tdd"], "E " * 10))
    assert report(results)["left_out_of_effects"] == ["x/large/plain", "x/large/tdd"]
    for text in texts(results):
        assert "no effect on the pass rate is shown for prompt." in text
        assert "Left out of the effects, for too many errors: x/large/plain" in text


def test_with_three_values_no_effect_is_claimed_only_against_the_first():
    results = grid({"medium": "P F " * 5, "small": FAILS, "large": PASSES}, axes=["model"])
    assert "is shown for model (against medium)." in texts(results)[0]


def test_a_matrix_that_gained_an_axis_on_resuming_is_told_from_the_earlier_one():
    results = grid({"small": PASSES, "large": FAILS}, axes=["model"]) + grid(MODEL_MATTERS)
    text = texts(results)[0]
    assert "x(model)/model: large vs small -100" in text
    assert "x(model,prompt)/model: large vs small +100" in text


@pytest.mark.parametrize(("cost", "claims"), [(0.001, ["<0.01x"]), (1.001, []), (1e-320, [])])
def test_a_cost_is_never_said_to_be_nothing_or_the_same_as_another(cost, claims):
    results = grid({"large": PASSES, "small": PASSES}, axes=["model"], cost_usd=1)
    for result in results[10:]:
        result.cost_usd = cost
    assert re.findall(r"model=small costs (\S+)", texts(results)[0]) == claims


def test_experiments_are_kept_apart_and_other_agents_stay_out():
    results = [
        *grid({"small": FAILS, "large": PASSES}, "x", ["model"]),
        *grid({"small": PASSES, "large": FAILS}, "y", ["model"]),
        *rows(PASSES, agent="x/medium"),
    ]
    effects = report(results)["effects"]
    assert [(each["experiment"], each["difference"]) for each in effects] == [("x", 1), ("y", -1)]
    assert "y/model=large, the pass rate is 100 points lower" in texts(results)[0]


def test_a_value_that_only_makes_patches_worse_is_named_for_that():
    results = grid(dict.fromkeys(MODEL_MATTERS, PASSES), patch_lines=4, solution_lines=4)
    for result in results:
        result.checks = {"lint": result.axes["prompt"] == "plain"}
    assert [each["faulty_patches"]["difference"] for each in report(results)["effects"]] == [0, 1]
    for text in texts(results):
        assert text.count("patches are oversized") == 1
        assert "With prompt=tdd, more patches are oversized" in text
        assert "Checks that failed: lint (20)." in text


def test_a_cost_that_is_a_lower_bound_gives_no_ratio():
    effects = report(grid(MODEL_MATTERS, cost_basis="lower-bound"))["effects"]
    assert [each["cost"] for each in effects] == [None, None]


def test_results_are_given_by_repository_kind_size_and_language():
    results = [
        row(task="a", repo="shop", kind="fix", language="go", solution_lines=10),
        row("unresolved", task="b", repo="api", kind="feature", language="go", solution_lines=51),
        row("unresolved", task="b", trial=2),
        row(task="c"),
    ]
    groups = report(results)["groups"]
    rates = {
        by: {group["name"]: group["agents"][0]["pass_rate"] for group in each}
        for by, each in groups.items()
    }
    assert rates == {
        "repo": {"api": 0, "shop": 1, None: 1},
        "kind": {"feature": 0, "fix": 1, None: 1},
        "size": {"small": 1, "large": 0, None: 1},
        "language": {"go": 0.5, None: 1},
    }
    for text in texts(results):
        assert "3 tasks from 2 repositories" in text
        assert "by repo (tasks) api (1) shop (1) unknown (1)" in text


@pytest.mark.parametrize("name", ["repository", "名前" * 30, "\x1b[2J\n[bold]"])
def test_any_number_of_repositories_fits_the_terminal(name):
    results = [row(task=str(n), repo=f"{n}-{name}", skill_uses={name: 1}) for n in range(12)]
    lines = summary_lines(summarize(results))
    assert max(map(cell_len, lines)) <= 80
    assert "\x1b" not in "".join(lines)
    assert all(f" {n}-" in "".join(lines) for n in range(12))


def test_a_right_fix_full_of_junk_is_told_from_a_clean_one():
    clean = {"patch_lines": 4, "stray_files": 0, "checks": {"lint": True, "types": None}}
    junk = {"patch_lines": 504, "stray_files": 2, "checks": {"lint": False, "types": None}}
    results = [
        *rows(PASSES, agent="clean", cost_usd=2, agent_seconds=9, solution_lines=1, **clean),
        *rows(PASSES, agent="junk", cost_usd=1, agent_seconds=8, solution_lines=4, **junk),
    ]
    first, second = (agent["patches"] for agent in report(results)["agents"])
    assert (first["size_ratio"], first["oversized"], first["failing_checks"]) == (4, 0, 0)
    assert (second["size_ratio"], second["failures_by_check"]) == (126, {"lint": 10, "types": None})
    for text in texts(results):
        assert "junk $1.00 8.0 s 126x 10/10 10/10 10/10" in text
        assert "Review the resolved patches of junk: 10 of 10 are oversized, 10 of 10" in text


def test_a_check_that_never_counts_is_neither_passed_nor_failed():
    results = rows("P", patch_lines=1, checks={"lint": None})
    assert report(results)["agents"][0]["patches"]["checked"] == 0
    assert "fail checks" not in texts(results)[0]
    assert "1 check counted for no patch (lint)" in texts(results)[0]


def test_the_use_of_tools_and_the_kinds_of_failure_are_counted():
    results = [
        row(steps=4, tool_calls=6, mcp_calls={"docs": 3}, skill_uses={"debug": 0}),
        row("unresolved", task="b", steps=2, mcp_calls={"docs": 0}, failure_kind="wrong-place"),
        row("unresolved", task="c", flags=["mcp-failed: docs"]),
        row("error", task="d", steps=99, mcp_calls={"docs": 0}),
    ]
    (agent,) = report(results)["agents"]
    assert agent["mcp_servers"] == {"docs": {"offered": 2, "used": 1, "calls": 3}}
    assert agent["failures"] == {"wrong-place": 1, "unknown": 1}
    for text in texts(results):
        assert "MCP docs skill debug" in text
        assert "an MCP server did not start in 1 trial" in text
        assert "a 3.0 6.0 1/2 0/1" in text
        assert "how it failed wrong place unknown" in text


def test_results_without_the_new_fields_get_no_empty_tables():
    results = rows("P F")
    assert report(results)["groups"] == {"repo": [], "kind": [], "size": [], "language": []}
    for title in ("effect points", "each trial", "what it did", "how it failed", "(tasks)"):
        assert title not in texts(results)[0]
