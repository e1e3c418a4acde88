"""Trials that were really graded, as the page shows them."""

import pytest

from tests.reports.page.conftest import write_page
from tests.repositories import BUGGY, FIXED
from tests.trials import write


@pytest.fixture(scope="module")
def page(task_run, tmp_path_factory):
    """One right patch, and one that breaks an old test and leaves the bug."""
    folder, results = tmp_path_factory.mktemp("graded"), []
    for name, source in (("right", FIXED), ("wrong", BUGGY.replace("2 *", "3 *"))):
        finished = task_run.run_trial(write("calc.py", source), name=name)
        (folder / name).mkdir()
        for artifact, text in finished.artifacts.items():
            (folder / name / artifact).write_text(text)
        finished.result.artifacts = str(folder / name)
        results.append(finished.result)
    return write_page(folder, results)


def section(tab, title):
    summaries = "[...document.querySelectorAll('dialog summary')]"
    return tab.evaluate(
        f"{summaries}.find(e => e.textContent == {title!r}).nextSibling.textContent"
    )


def test_the_log_of_a_resolved_trial_says_why_its_failures_do_not_count(tab, page):
    tab.open(page, address="#trial=add[right-1]")
    heading, _, output = section(tab, "Test results").partition("\n\n")
    assert tab.texts(".verdict") == ["resolved"]
    assert " failed" in output
    assert "Every test that counts passed" in heading
    assert "Canary tests, which the grader adds and which are meant to fail" in heading


def test_a_failed_trial_counts_its_failures_and_shows_the_assertion_and_its_test(tab, page):
    tab.open(page, address="#trial=add[wrong-1]")
    assert "1 hidden test did not pass, nor did 1 regression test" in tab.texts(".verdict")[0]
    first = tab.texts("dialog pre")[0]
    assert "assert -1 == 5" in first
    assert "def test_add(): assert calc.add(2, 3) == 5" in first
