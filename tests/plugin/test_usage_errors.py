import pytest


def usage_error(project, *arguments):
    run = project.pytester.runpytest_inprocess(*project.arguments(*arguments))
    assert run.ret == pytest.ExitCode.USAGE_ERROR
    assert project.results() == []
    return run.stderr.str()


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({}, "already used on line 1"),
        ({"id": "b", "base_commit": "0" * 40}, "is not in"),
        ({"id": "b", "repo": "."}, "not a git repository"),
        ({"id": "b", "fail_to_pass": []}, "bakeoff validate"),
        ({"id": "b", "statement": None}, "'statement' is missing"),
        ({"id": "b", "environment": {"runner": "pytets"}}, "Did you mean 'pytest'"),
        ({"id": "b", "environment": {"services": {"db": {}}}}, "services.db: give it a 'kind'"),
    ],
)
def test_a_bad_task_is_refused_with_its_line_before_any_trial(project, second, message):
    project.tasks({}, second)
    error = usage_error(project)
    assert "tasks.jsonl:2: " in error
    assert message in error


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--bakeoff-trials=0"], "1 or more"),
        (["--bakeoff-sandbox=nome"], "Did you mean 'none'"),
        (["--bakeoff-fail-on-regression"], "--bakeoff-baseline"),
        (["--bakeoff-margin=101"], "--bakeoff-margin: '101' is not a percentage from 0 to 100"),
        (["--bakeoff-baseline=v0"], "'v0'"),
        (["--bakeoff-results=tasks.jsonl"], "not a results file"),
        (["--agents=absent.json"], "absent.json"),
        (["-n", "2", "--dist=each"], "once on each worker"),
        (["tasks.jsonl::other"], "is not a trial"),
    ],
)
def test_a_bad_option_is_refused(project, arguments, message):
    assert message in usage_error(project, *arguments)


def test_too_many_trials_are_blamed_on_a_matrix_only_if_it_is_the_cause(project):
    matrix = {"model": ["a", "b", "c"], "timeout": [1, 2]}
    project.agents({"name": "grid", "command": "true {model}", "matrix": matrix})
    error = usage_error(project, "--bakeoff-trials=50000")
    assert "agents.json:1: that is 300,000 trials (1 task x 6 agents x 50,000 trials)" in error
    assert "'grid' makes 6 agents (3 of 'model' x 2 of 'timeout'). Remove an axis" in error
    assert "matrix" not in usage_error(project, "--bakeoff-trials=300000")


def test_a_misspelt_field_is_pointed_out(project):
    project.tasks({"regresion_command": "true"})
    said = " ".join(project.run("-k", "nothing").outlines)
    assert "tasks.jsonl:1: the field 'regresion_command' is ignored. Did you mean" in said


def test_workers_that_share_a_host_are_warned_of(project):
    project.tasks({"environment": {"test_network": ["db.example.com:5432"]}})
    arguments = project.arguments("-k", "nothing")
    for workers in (1, 2):
        run = project.pytester.runpytest_inprocess(*arguments, *["--tx=popen"] * workers)
        assert ("share db.example.com:5432" in " ".join(run.outlines)) == (workers > 1)


def test_an_empty_tasks_file_is_refused(project):
    (project.path / "tasks.jsonl").write_text("\n")
    assert "no tasks" in usage_error(project)


def test_a_check_whose_program_is_missing_is_refused(project):
    (project.path / "bakeoff.toml").write_text('checks = { lint = "no-such-linter ." }')
    error = usage_error(project)
    assert error.startswith("bakeoff: trying the checks")
    assert "the check 'lint' cannot start" in error
