"""One browser, and the pages that the tests share."""

import pytest

from pytest_bakeoff.cli import main
from tests.benchmarks.reports import generate
from tests.browser import open_browser
from tests.reports.trajectories import step, write_trajectory
from tests.store.rows import rows, write_rows

FAILURE = "def test_total():\n>   assert total([1, 2]) == 3\nE   assert 4 == 3"


def write_page(folder, results, *options):
    source, page = write_rows(folder / "results.jsonl", results), folder / "page.html"
    assert main(["report", str(source), "--format=html", f"-o{page}", *options]) == 0
    return page


@pytest.fixture(scope="package")
def tab():
    with open_browser() as tab:
        yield tab


@pytest.fixture(scope="package")
def experiment(tmp_path_factory):
    """Two models, two prompts and skills on or off. Skills help, and one model costs more."""
    return write_page(tmp_path_factory.mktemp("experiment"), generate(1600))


@pytest.fixture(scope="package")
def crowded(tmp_path_factory):
    """Twenty-four agents with long names, and all but equal results."""
    results = [
        result
        for number in range(24)
        for result in rows(
            "PPPPF FFFFF " * 3,
            agent=f"claude/claude-sonnet-4-5-20250929/test-first/variant-{number}",
            cost_usd=1215.22 + number,
        )
    ]
    return write_page(tmp_path_factory.mktemp("crowded"), results)


@pytest.fixture(scope="package")
def drifted(tmp_path_factory):
    """Six agents with a few errors each. The fifth by name got worse on 30 tasks; f is the best."""
    folder = tmp_path_factory.mktemp("drifted")
    (folder / "failure.txt").write_text(FAILURE)
    (folder / "patch.diff").write_text("+added\n" * 300)
    (folder / "checks.log").write_text("E501 line too long")
    write_trajectory(folder, [step(1), step(2, "Done.", "Edit", "cart.py", "1 line changed")])
    kept = {"artifacts": str(folder), "cost_usd": 2.43}
    usual = "PE FE " + "PP " * 16 + "FF " * 14
    steady = dict.fromkeys("abcd", usual) | {"f": "PE " * 2 + "PP " * 30}
    results = [
        result
        for label, grids in (
            ("v1", steady | {"e": "PE PE " + "PP " * 30}),
            ("v2", steady | {"e": "PE PE PF " + "FF " * 29}),
        )
        for agent, grid in grids.items()
        for result in rows(grid, label=label, agent=agent, **kept)
    ]
    notable = next(
        each for each in results if (each.label, each.agent, each.task) == ("v2", "e", "t3")
    )
    notable.flags, notable.failure_kind = ["history-search: git log --all"], "wrong-place"
    notable.patch_lines, notable.patch_files, notable.solution_lines = 300, 2, 4
    notable.stray_files, notable.stray_paths, notable.checks = 1, ["notes.md"], {"lint": False}
    return write_page(folder, results, "--baseline=v1")
