from pathlib import Path

import pytest

from tests.plugin.conftest import FIXER, NOOP, priced_agent
from tests.repositories import FIX_COMMAND

NO_SANDBOX = "--bakeoff-sandbox=none"
WITH_AND_WITHOUT_XDIST = pytest.mark.parametrize("workers", [[], ["-n", "2"]])
NOTES_FIXTURE = """
    import pathlib, pytest

    @pytest.fixture(autouse=True)
    def notes(bakeoff_trial, request):
        trial = bakeoff_trial
        params = {"agent": trial.agent, "task": trial.task, "trial": trial.trial}
        assert request.node.callspec.params == params
        assert "a - b" in (trial.checkout / "calc.py").read_text()
        (trial.checkout / "NOTES.md").write_text("Read me.")
        yield
        seen = pathlib.Path(__file__).with_name(f"{trial.task}-{trial.agent}-{trial.trial}.seen")
        seen.write_text((trial.checkout / "calc.py").read_text())
"""

pytestmark = pytest.mark.usefixtures("quick_project")


@WITH_AND_WITHOUT_XDIST
def test_a_fixture_has_the_checkout_before_and_after_the_agent(project, workers):
    project.pytester.makeconftest(NOTES_FIXTURE)
    project.agents({"name": "reader", "command": f"test -f NOTES.md && {FIX_COMMAND}"}, NOOP)
    assert project.run(*workers).ret == 0
    assert project.outcomes() == [("noop", 1, "unresolved"), ("reader", 1, "resolved")]
    assert "a - b" in (project.path / "add-noop-1.seen").read_text()
    assert "b + a" in (project.path / "add-reader-1.seen").read_text()
    for row in project.results():
        assert "NOTES" not in Path(row["artifacts"], "patch.diff").read_text()


def test_a_retry_gets_the_files_of_the_fixture_again(project):
    project.pytester.makeconftest(NOTES_FIXTURE)
    limited = "rm NOTES.md; echo 'API Error: 429 rate_limit_error' >&2; exit 1"
    command = f"if mkdir {project.path}/tried; then {limited}; fi; test -f NOTES.md && "
    project.agents(priced_agent("a", 1, command + FIX_COMMAND, retries=1, retry_wait=0.01))
    assert project.run(NO_SANDBOX).ret == 0
    assert [(row["outcome"], row["attempts"]) for row in project.results()] == [("resolved", 2)]
    assert "b + a" in (project.path / "add-a-1.seen").read_text()


@WITH_AND_WITHOUT_XDIST
def test_failing_fixtures_lose_nothing_score_nothing_and_free_max_parallel(project, workers):
    project.pytester.makeconftest(
        """
        import sys, pytest

        @pytest.fixture(autouse=True)
        def faulty(bakeoff_trial):
            number = bakeoff_trial.trial
            assert number != 1
            if number == 2:
                pytest.skip("not today")
            yield
            assert number != 3
            if number == 4:
                sys.exit(3)
        """
    )
    project.agents({**FIXER, "max_parallel": 1})
    run = project.run("--bakeoff-trials=5", *workers)
    run.assert_outcomes(passed=3, skipped=1, errors=3)
    run.stdout.fnmatch_lines(["For the rest, add --bakeoff-resume*"])
    assert project.outcomes() == [("fixer", number, "resolved") for number in (3, 4, 5)]


@pytest.mark.parametrize(
    "arguments",
    [["--setup-plan"], ["--setup-only"], ["--setup-only", "-n", "1"], ["--fixtures"]],
    ids=" ".join,
)
def test_listing_fixtures_runs_and_stores_nothing(project, monkeypatch, tmp_path, arguments):
    monkeypatch.setenv("BAKEOFF_CACHE", str(tmp_path / "cache"))
    project.pytester.makeconftest(NOTES_FIXTURE)
    project.agents({**FIXER, "max_parallel": 1})
    run = project.run("--bakeoff-trials=2", *arguments)
    assert run.ret == 0
    if "-n" not in arguments:  # xdist does not show what its workers print.
        run.stdout.fnmatch_lines_random(["*bakeoff_trial*", "*notes*"])
    assert not {".bakeoff", "out.jsonl"} & {path.name for path in project.path.iterdir()}
    assert not (tmp_path / "cache/templates").exists()


def test_the_projects_own_tests_can_share_the_conftest(pytester):
    pytester.makeconftest("def pytest_bakeoff_result(result): pass")
    pytester.makepyfile("def test_own(bakeoff_trial): assert bakeoff_trial is None")
    pytester.runpytest_subprocess().assert_outcomes(passed=1)
