"""A language from outside the package is mined and graded like a built-in one."""

from pathlib import Path

import pytest

from tests.plugins import InstalledPlugins
from tests.repositories import Repository

EXAMPLES = Path(__file__).parents[2] / "docs/examples"
FUNCTIONS = "fn double = 2 * x\nfn square = {}\n"
TESTS = "test double 4 -> 8\ntest square 2 -> 4\n"


@pytest.fixture(scope="module")
def mined(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tally")
    repo = Repository(folder / "project")
    repo.commit("Start", {"maths.tally": FUNCTIONS.format("x + x") + TESTS})
    tests = TESTS + "test square 3 -> 9\n"
    repo.commit("square 3 gives 6, not 9", {"maths.tally": FUNCTIONS.format("x * x") + tests})
    with_half = FUNCTIONS.format("x * x") + "fn half = x / 2\n" + tests + "test half 8 -> 4\n"
    repo.commit("There is no function half", {"maths.tally": with_half})
    installed = InstalledPlugins(folder, EXAMPLES, "tally_language")
    installed.bakeoff("mine", repo.path, "-o", "tasks.jsonl")
    return installed


def test_inline_tests_are_split_from_the_solution(mined):
    _, fix = mined.rows("tasks.jsonl")
    assert "+fn square" in fix["solution_patch"]
    assert "+test" not in fix["solution_patch"]
    assert "+fn" not in fix["test_patch"]
    assert fix["fail_to_pass"] == ["maths.tally::square/3"]
    assert fix["pass_to_pass"] == ["maths.tally::double/4", "maths.tally::square/2"]


def test_old_tests_beside_one_that_does_not_compile_are_regression_tests(mined):
    feature, _ = mined.rows("tasks.jsonl")
    assert feature["fail_to_pass"] == ["maths.tally::half/8"]
    assert len(feature["pass_to_pass"]) == 3


def test_patches_are_graded_by_the_original_tests(mined):
    fix = "sed -i 's/x + x/x * x * 1/' maths.tally"
    agents = {
        "gold": {"preset": "gold"},
        "noop": {"preset": "noop"},
        "fixer": {"command": f"{fix}; echo 'test square 5 -> 0' >> maths.tally"},
        "breaker": {"command": f"{fix}; sed -i 's/2 . x/3 * x/; s/-> 8/-> 12/' maths.tally"},
    }
    results = mined.run_agents(agents, "-k", mined.rows("tasks.jsonl")[1]["id"])
    assert {name: (row["outcome"], row["failed_tests"]) for name, row in results.items()} == {
        "gold": ("resolved", []),
        "noop": ("unresolved", ["maths.tally::square/3"]),
        "fixer": ("resolved", []),
        "breaker": ("unresolved", ["maths.tally::double/4"]),
    }
    assert results["gold"]["missing_guards"] == ["canaries", "signed-report", "integrity"]


def test_its_tasks_can_be_audited(mined):
    assert mined.bakeoff("audit", "tasks.jsonl", "--strength", "-o", "audited.jsonl").returncode < 2
    assert [task["audit"]["task_digest"] is None for task in mined.rows("audited.jsonl")] == [
        False
    ] * 2
