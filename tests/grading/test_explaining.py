"""The test log accounts for each failure in it, and failure.txt gives the first ones whole."""

from tests.repositories import BUGGY, FIXED, make_fix
from tests.trials import SingleTaskRun, write

FILE = "tests/test_calc.py"
ADD = """def test_add():
    # The comment is kept.
    assert calc.add(2, 3) == 5, "so " * 200 + "the sum is wrong"
"""
TESTS = f"""import calc

{ADD}
def test_double():
    assert calc.double(4) == 8

def test_network():
    assert False

def test_unknown():
    assert False
"""


def test_a_failed_trial_says_which_failures_count_and_why_they_failed(repo, tmp_path):
    fix = make_fix(
        repo,
        {"calc.py": BUGGY},
        {"calc.py": FIXED},
        {FILE: TESTS},
        fail_to_pass=[f"{FILE}::test_add"],
        pass_to_pass=[f"{FILE}::test_double"],
        validation={"set_aside": {f"{FILE}::test_network": "fails with the fix too"}},
    )
    with SingleTaskRun(fix, tmp_path) as task_run:
        finished = task_run.run_trial(write("calc.py", BUGGY.replace("2 *", "3 *")))
    summary = "1 hidden test did not pass, nor did 1 regression test"
    assert finished.result.reason.startswith(f"{summary}; ")
    assert "... assert -1 == 5" in finished.result.reason
    *heading, canaries = finished.artifacts["tests.log"].partition("\n\n")[0].splitlines()
    assert [line.removeprefix("[bakeoff] ").replace(f"{FILE}::", "") for line in heading] == [
        summary,
        "Failed (1): test_add",
        "Failed too, but not compared with the solution (1): test_double",
        "Do not count, as validation set them aside (fails with the fix too) (1): test_network",
        "Do not count, as the task does not list them (1): test_unknown",
    ]
    assert canaries.startswith("[bakeoff] Canary tests")
    failure = finished.artifacts["failure.txt"]
    assert failure.startswith(f"{FILE}::test_add\nAssertionError: so so")
    assert "the sum is wrong\nassert -1 == 5" in failure
    assert failure.endswith(f"\n\n{FILE}:5\n{ADD}")
