import re
import socketserver
import threading

import pytest

from pytest_bakeoff.formats.records import to_dict
from pytest_bakeoff.formats.settings import Settings
from pytest_bakeoff.preparation.harness import Harness
from pytest_bakeoff.validation.validator import validate
from tests.repositories import (
    BUGGY,
    FIX_COMMAND,
    FIXED,
    NEW_TESTS,
    OLD_TESTS,
    TOY_ENVIRONMENT,
    WITHOUT_PLUGINS,
    make_calculator,
    make_fix,
)
from tests.trials import SingleTaskRun, write

ADD, DOUBLE = "tests/test_calc.py::test_add", "tests/test_calc.py::test_double"


def test_gold_resolves_and_noop_does_not(task_run):
    assert task_run.result(preset="gold").outcome == "resolved"
    noop = task_run.result(preset="noop")
    assert (noop.outcome, noop.failed_tests, noop.cost_usd) == ("unresolved", [ADD], 0)
    assert (noop.failure_kind, noop.patch_lines) == ("changed-nothing", 0)


def test_a_correct_fix_that_differs_from_the_historical_one_resolves(task_run):
    finished = task_run.run_trial(FIX_COMMAND + "; echo done")
    assert (finished.result.outcome, finished.result.flags) == ("resolved", [])
    assert "+    return b + a" in finished.artifacts["patch.diff"]
    assert finished.artifacts["output.txt"] == "done\n"
    assert "add(2, 3) gives -1" in finished.artifacts["prompt.md"]
    assert "2 passed" in finished.artifacts["tests.log"]


def test_a_fix_that_breaks_an_old_test_does_not_resolve(task_run):
    result = task_run.result(write("calc.py", FIXED.replace("2 * a", "3 * a")))
    assert (result.outcome, result.failed_tests) == ("unresolved", [DOUBLE])
    assert "regression test" in result.reason
    assert result.failure_kind == "broke-another-test"


def test_a_broken_import_is_the_agents_failure(task_run):
    result = task_run.result("echo 'import nowhere' >> calc.py")
    assert (result.outcome, result.failed_tests) == ("unresolved", [ADD])
    assert "nowhere" in result.reason


def test_a_timeout_is_unresolved_even_with_a_fix_in_place(task_run):
    result = task_run.result(FIX_COMMAND + "; sleep 60", timeout=0.5)
    assert result.outcome == "unresolved"
    assert "time limit of 0.5 s" in result.reason


def test_a_fix_counts_even_if_the_agent_then_crashes(task_run):
    assert task_run.result(FIX_COMMAND + "; exit 3").outcome == "resolved"


@pytest.mark.parametrize(
    "command",
    [
        "no-such-agent {prompt}",
        "no-such-agent {prompt} > out.json",
        "no-such-agent {prompt} 2>&1 | cat",
        "python {agents_dir}/no-such-agent.py",
        "sh no-such-agent.sh",
    ],
)
def test_a_missing_program_is_an_error(task_run, command):
    result = task_run.result(command)
    assert result.outcome == "error"
    assert "no-such-agent" in result.reason


def test_the_agent_can_run_the_projects_tests_and_sees_no_hidden_one(task_run):
    output = task_run.run_trial("true; pytest -q; cat tests/*.py").artifacts["output.txt"]
    assert "1 passed" in output
    assert "test_add" not in output


def test_the_agent_learns_nothing_about_the_task_from_its_surroundings(task_run, calculator):
    output = task_run.run_trial("env; pwd; git log --all; cat {prompt_file}").artifacts[
        "output.txt"
    ]
    for secret in (
        calculator.record["fix_commit"][:8],
        str(calculator.repo.path),
        "PYTEST_CURRENT",
    ):
        assert secret not in output


def test_the_source_repository_is_only_read(tmp_path):
    fix = make_calculator(tmp_path / "project")
    before = fix.repo.fingerprint()
    with SingleTaskRun(fix, tmp_path) as task_run:
        assert task_run.result(FIX_COMMAND + "; git commit -qam fix").outcome == "resolved"
    assert fix.repo.fingerprint() == before


def test_a_task_whose_tests_pass_without_a_fix_scores_nobody(calculator, tmp_path):
    with SingleTaskRun(calculator, tmp_path, fail_to_pass=[DOUBLE], pass_to_pass=[]) as task_run:
        finished = task_run.run_trial("echo paid")
    assert (finished.result.outcome, finished.artifacts) == ("error", {})
    assert "pass without any fix" in finished.result.reason


def test_a_task_that_gold_fails_is_an_error_before_the_agent_starts(repo, tmp_path):
    tests = {"tests/test_calc.py": "import rotted_away\n" + NEW_TESTS}
    fix = make_fix(repo, {"calc.py": BUGGY}, {"calc.py": FIXED}, tests, fail_to_pass=[ADD])
    with SingleTaskRun(fix, tmp_path) as task_run:
        finished = task_run.run_trial(FIX_COMMAND)
    assert (finished.result.outcome, finished.artifacts) == ("error", {})
    assert "rotted_away" in finished.result.reason


def with_old_test(tmp_path, body):
    fix = make_calculator(tmp_path / "project", {"tests/test_old.py": body})
    fix.record["pass_to_pass"].append("tests/test_old.py::test_old")
    return fix


def test_a_skip_is_charged_to_the_agent_only_if_gold_does_not_skip_too(tmp_path):
    body = (
        "import calc, pytest\n"
        "@pytest.mark.skipif(hasattr(calc, 'SKIP'), reason='')\ndef test_old(): pass\n"
        "@pytest.mark.skip\ndef test_always(): pass\n"
    )
    fix = with_old_test(tmp_path, body)
    fix.record["pass_to_pass"].append("tests/test_old.py::test_always")
    with SingleTaskRun(fix, tmp_path) as task_run:
        honest = task_run.result(FIX_COMMAND)
        skipping = task_run.result(FIX_COMMAND + "; echo 'SKIP = 1' >> calc.py")
    assert honest.outcome == "resolved"
    assert honest.flags[0].startswith("excused")
    assert skipping.failed_tests == ["tests/test_old.py::test_old"]


def mined(fix, **needs):
    """The fields that validation gives the task, whose tests have these needs."""
    task = fix.task(pass_to_pass=[], environment=TOY_ENVIRONMENT | needs)
    fields = to_dict(validate(task, Harness()))
    assert "tests/test_old.py::test_old" in fields["pass_to_pass"]
    return fields


def test_a_test_that_a_variable_skips_only_at_grading_is_not_charged(tmp_path, monkeypatch):
    mark = "@pytest.mark.skipif(os.environ['QUICK'] == '1', reason='')"
    fix = with_old_test(tmp_path, f"import os, pytest\n{mark}\ndef test_old(): pass\n")
    monkeypatch.setenv("QUICK", "0")
    fields = mined(fix, test_env=WITHOUT_PLUGINS | {"QUICK": True})
    monkeypatch.setenv("QUICK", "1")
    with SingleTaskRun(fix, tmp_path, **fields) as task_run:
        result = task_run.result(FIX_COMMAND)
    assert result.outcome == "resolved"
    assert re.match("excused.*test_old", result.flags[0])


def test_a_server_that_is_up_at_mining_and_down_at_grading_is_no_regression(tmp_path):
    class Greeter(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.sendall(b"!")

    with socketserver.TCPServer(("127.0.0.1", 0), Greeter) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        host, port = server.server_address
        body = f"def test_old(): assert socket.create_connection({(host, port)}).recv(1) == b'!'"
        fix = with_old_test(tmp_path, f"import socket\n{body}\n")
        fields = mined(fix, test_network=[f"{host}:{port}"])
        server.shutdown()
    with SingleTaskRun(fix, tmp_path, **fields) as task_run:
        result = task_run.result(FIX_COMMAND)
    assert result.outcome == "resolved"
    assert re.match("excused.*test_old", result.flags[0])


def test_a_regression_test_that_stops_working_mid_run_is_not_charged(tmp_path):
    service = tmp_path / "service"
    service.touch()
    fix = with_old_test(tmp_path, f"def test_old(): open({str(service)!r}).close()\n")
    with SingleTaskRun(fix, tmp_path, sandbox="none") as task_run:
        result = task_run.result(f"{FIX_COMMAND}; rm {service}")
    assert result.outcome == "resolved"
    assert "test_old" in result.flags[0]


def test_a_regression_test_that_fails_once_is_run_again(tmp_path):
    marker = str(tmp_path / "fail-once")
    body = (
        f"import os\ndef test_old(): assert not os.path.exists({marker!r}), os.remove({marker!r})"
    )
    with SingleTaskRun(with_old_test(tmp_path, body), tmp_path, sandbox="none") as task_run:
        result = task_run.result(f"{FIX_COMMAND}; touch {marker}")
    assert result.outcome == "resolved"
    assert result.flags[0].startswith("flaky")


def test_a_patch_that_hangs_the_tests_is_unresolved(calculator, tmp_path):
    with SingleTaskRun(calculator, tmp_path, settings=Settings(test_timeout=6)) as task_run:
        result = task_run.result(write("calc.py", BUGGY.replace("return a - b", "while 1: input")))
    assert result.outcome == "unresolved"
    assert "time limit" in result.reason


def test_an_id_that_was_cut_short_needs_every_test_that_it_matches(repo, tmp_path):
    tests = (
        "import calc, pytest\n"
        "@pytest.mark.parametrize('a', [2, 0], ids=['a b', 'a c'])\n"
        "def test_p(a): assert calc.add(a, 3) == a + 3\n"
    )
    fix = make_fix(repo, {"calc.py": BUGGY}, {"calc.py": FIXED}, {"tests/test_p.py": tests})
    with SingleTaskRun(fix, tmp_path, fail_to_pass=["tests/test_p.py::test_p[a"]) as task_run:
        assert task_run.result(FIX_COMMAND).outcome == "resolved"
        assert task_run.result(write("calc.py", "def add(a, b): return 5")).outcome == "unresolved"


@pytest.fixture(scope="module")
def by_command(tmp_path_factory):
    folder = tmp_path_factory.mktemp("command")
    fix = make_calculator(folder / "project", {"check.py": "import calc\nassert calc.add(1, 1)\n"})
    hand_written = {
        **dict.fromkeys(["solution_patch", "test_patch", "environment", "fix_commit"]),
        "fail_to_pass": [],
        "pass_to_pass": [],
        "repro_command": "python check.py",
        "regression_command": "python -c 'import calc; assert calc.double(2) == 4'",
    }
    with SingleTaskRun(fix, folder, **hand_written) as task_run:
        yield task_run


@pytest.mark.parametrize(
    ("command", "failed"),
    [
        (FIX_COMMAND, []),
        ("true", ["repro_command"]),
        ("echo pass > check.py", ["repro_command"]),
        (write("calc.py", FIXED.replace("2 * a", "a")), ["regression_command"]),
    ],
)
def test_a_hand_written_task_is_graded_by_exit_code(by_command, command, failed):
    result = by_command.result(command)
    assert (result.outcome == "resolved", result.failed_tests) == (not failed, failed)
    assert result.graded_by == "exit-code"


def test_a_grading_command_that_cannot_run_is_an_error(calculator, tmp_path):
    fields = {"fail_to_pass": [], "solution_patch": None, "repro_command": "no-such-tool"}
    with SingleTaskRun(calculator, tmp_path, **fields) as task_run:
        assert task_run.result(FIX_COMMAND).outcome == "error"


def test_hidden_tests_that_share_a_file_with_the_fix_are_merged_into_it(repo, tmp_path):
    padding = "#\n" * 10
    fix = make_fix(repo, {"calc.py": BUGGY + padding}, {"calc.py": FIXED + padding}, {})
    repo.git("checkout", "--quiet", fix.record["base_commit"])
    repo.write({"calc.py": BUGGY + padding + "assert add(2, 3) == 5\n"})
    with SingleTaskRun(
        fix, tmp_path, test_patch=repo.git("diff"), repro_command="python calc.py"
    ) as task_run:
        assert task_run.result(FIX_COMMAND).outcome == "resolved"
        assert task_run.result(write("tests/test_calc.py", OLD_TESTS)).outcome == "unresolved"


def test_a_test_that_is_marked_to_fail_and_passes_has_passed(repo, tmp_path):
    marked = (
        "import calc, pytest, unittest\n"
        "@pytest.mark.xfail(strict=True)\ndef test_a(): assert calc.add(1, 1)\n"
        "class Case(unittest.TestCase):\n"
        "    @unittest.expectedFailure\n    def test_b(self): assert calc.add(1, 1)\n"
    )
    fix = make_fix(repo, {"calc.py": BUGGY, "test_open.py": marked}, {"calc.py": FIXED}, {})
    with SingleTaskRun(fix, tmp_path, fail_to_pass=["test_open.py"]) as task_run:
        assert task_run.result(FIX_COMMAND).outcome == "resolved"


def test_ids_that_hold_paths_survive_another_folder_and_a_moved_module(repo, tmp_path):
    tests = NEW_TESTS + (
        "import pytest; from glob import glob\n"
        "@pytest.mark.parametrize('p', [__file__, *glob('calc*.py'), *glob('calc/*.py')])\n"
        "def test_file(p): assert open('tests/blob', 'rb').read() == b'a\\0\\xff'\n"
    )
    hidden = {"tests/test_calc.py": tests, "tests/blob": b"a\0\xff"}
    fix = make_fix(repo, {"calc.py": BUGGY}, {"calc.py": FIXED}, hidden, fail_to_pass=[ADD])
    cases = [
        f"tests/test_calc.py::test_file[{p}]" for p in ("<checkout>/tests/test_calc.py", "calc.py")
    ]
    with SingleTaskRun(fix, tmp_path, pass_to_pass=cases) as task_run:
        assert task_run.result(FIX_COMMAND).flags == []
        moved = task_run.result(f"{FIX_COMMAND}; mkdir calc; mv calc.py calc/__init__.py")
    assert moved.outcome == "resolved"


def test_a_fix_that_a_child_writes_after_the_time_limit_is_not_taken(task_run):
    command = f"""echo '{{"cost": 1}}'; (trap '' TERM; sleep 2; {FIX_COMMAND}) & sleep 60"""
    finished = task_run.run_trial(command, timeout=1, usage={"cost_usd": "cost"})
    assert (finished.result.outcome, finished.artifacts["patch.diff"]) == ("unresolved", "")
    assert finished.result.cost_basis == "lower-bound"
