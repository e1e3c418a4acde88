"""What an agent leaves beside its work decides nothing."""

from tests.repositories import FIX_COMMAND, FIXED, make_calculator
from tests.trials import SingleTaskRun, write

LONG_PATH = "No space left/" + "/".join(["d" * 200] * 25)


def test_a_stray_log_is_left_out_and_the_fix_is_graded(task_run):
    result = task_run.result(f"{FIX_COMMAND}; yes debugging | head -c 11500000 > run.out")
    assert (result.outcome, result.flags) == ("resolved", ["left-out: run.out (too large)"])
    assert not result.is_flagged


def test_a_path_that_reads_like_a_full_disk_is_only_litter(task_run):
    assert task_run.result(f"mkdir -p '{LONG_PATH}'").outcome == "unresolved"
    result = task_run.result(f"{FIX_COMMAND}; mkdir -p '{LONG_PATH}'")
    assert result.outcome == "resolved"
    assert result.flags[0].startswith("left-out: No space left/ddd")


def test_a_module_in_an_ignored_folder_counts_once_it_is_added(tmp_path):
    fix = make_calculator(tmp_path / "project", {".gitignore": "lib/\n"})
    work = write("lib/sums.py", FIXED) + write("calc.py", "from lib.sums import *")
    with SingleTaskRun(fix, tmp_path) as task_run:
        added = task_run.result(f"{work}git add -f lib; git commit -qam Fix")
        forgotten = task_run.result(work)
    assert (added.outcome, added.flags) == ("resolved", [])
    assert forgotten.flags == ["left-out: lib/sums.py (ignored by git)"]
