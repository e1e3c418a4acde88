import os

import pytest

from pytest_bakeoff.errors import InputError
from tests.agents.stand_ins import script


def output(task_run, command, **agent):
    return task_run.run_trial(command, **agent).artifacts["output.txt"]


@pytest.mark.parametrize("program", ["./agent", "{agents_dir}/agent", "X=1 './agent'"])
def test_a_program_beside_agents_json_runs_in_the_checkout(task_run, program):
    script(task_run.folder / "agent", '#!/bin/sh\n[ "$1" = "$PWD" ] && echo "$2" && ls\n')
    assert output(task_run, program + " {repo} {model}", model="m 1") == "m 1\ncalc.py\ntests\n"


def test_the_program_is_the_users_and_inside_it_the_tasks_environment_goes_first(
    task_run, tmp_path, monkeypatch
):
    script(tmp_path / "bin/python", "#!/bin/sh\necho mine; python -c 'import calc; print(1)'\n")
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    assert output(task_run, "python agent.py") == "mine\n1\n"


def test_an_interpreters_script_is_found_beside_agents_json_unless_the_checkout_has_it(task_run):
    for name in ("mine.py", "calc.py"):
        (task_run.folder / name).write_text("print('mine')")
    assert output(task_run, "python3 -u mine.py") == "mine\n"
    assert output(task_run, "python3 calc.py") == ""


def test_a_changed_prompt_file_makes_another_agent(task_run):
    def digest(text):
        (task_run.folder / "system.md").write_text(text)
        return task_run.result("true {agents_dir}/system.md").agent_digest

    assert digest("Be brief.") != digest("Be thorough.")


def test_a_quote_within_a_programs_name_is_no_crash(task_run):
    assert task_run.result(r'"a\" b" x').outcome == "error"


def test_only_the_named_variables_are_passed(task_run, monkeypatch):
    for name in ("OPENAI_API_KEY", "MINE", "OTHER"):
        monkeypatch.setenv(name, name[:2])
    command = 'echo "$OPENAI_API_KEY,$MINE,$OTHER"; ls -A ~'
    assert output(task_run, command) == "OP,,\n"
    assert output(task_run, command, env=["MINE"]) == ",MI,\n"
    assert output(task_run, command, env={"MINE": "set"}) == ",set,\n"


def test_usage_is_priced_and_a_timeout_makes_it_a_lower_bound(task_run):
    agent = {
        "usage": {"input_tokens": "in", "output_tokens": "out"},
        "price_per_1k": {"input": 1, "output": 10},
    }
    command = """echo '{"in": 2000, "out": 100}'"""
    whole = task_run.result(command, **agent)
    assert (whole.input_tokens, whole.cost_usd, whole.cost_basis) == (2000, 3, "estimate")
    stopped = task_run.result(command + "; sleep 60", timeout=1, **agent)
    assert (stopped.cost_usd, stopped.cost_basis) == (3, "lower-bound")


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        ({"preset": "glod"}, "Did you mean 'gold'"),
        ({"command": "x", "read": ["~nobody-here"]}, "does not exist"),
        ({"command": "x {model}"}, "no 'model'"),
        ({"command": "x", "timout": 1}, "Did you mean 'timeout'"),
        ({"command": "x", "preset": "gold"}, "Remove one"),
    ],
)
def test_a_bad_agent_is_refused_with_its_line(task_run, agent, message):
    with pytest.raises(InputError, match=f"agents.json:1: .*{message}"):
        task_run.run_trial(**agent)
