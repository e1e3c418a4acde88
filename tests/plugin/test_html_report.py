import pytest

pytestmark = pytest.mark.usefixtures("quick_project")


def test_an_interrupted_run_leaves_a_page_of_what_finished(project):
    project.pytester.makepyfile(
        interrupt="""
        def pytest_runtest_logfinish():
            raise KeyboardInterrupt
        """
    )
    result = project.run("--bakeoff-html=out/page.html", "-p", "interrupt")
    page = (project.path / "out/page.html").read_text("utf-8")
    assert result.ret == pytest.ExitCode.INTERRUPTED
    assert "The report is in out/page.html." in result.outlines
    assert "The run is incomplete" in page
    assert "Controls are not candidates" in page
    assert '["Patch",' in page


@pytest.mark.parametrize("page", ["tasks.jsonl", "agents.json/page.html"])
def test_a_page_that_cannot_be_written_is_refused_before_the_run(project, page):
    assert project.run(f"--bakeoff-html={page}").ret == pytest.ExitCode.USAGE_ERROR
    assert not (project.path / "out.jsonl").exists()
