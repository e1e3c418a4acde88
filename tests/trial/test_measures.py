"""A patch's size and stray files, and how an unresolved trial failed."""

import msgspec
import pytest

from pytest_bakeoff.formats.results import Result
from pytest_bakeoff.preparation.harness import Harness
from pytest_bakeoff.preparation.preparing import prepare
from pytest_bakeoff.trial.measures import measure_patch, measure_task
from pytest_bakeoff.trial.trial import TrialOptions
from tests.repositories import BUGGY, FIXED, NEW_TESTS, OLD_TESTS, Repository, make_fix
from tests.trials import SingleTaskRun

JUNK = "x = 1\n" * 500
RUST = "pub fn one() -> u8 {\n    0\n}\n"
RUST_TESTS = "\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn is_one() {}\n}\n"
BASE = {
    "shop/__init__.py": "",
    "shop/calc.py": BUGGY,
    "shop/migrations/0001_first.py": "",
    "tests/test_calc.py": OLD_TESTS,
    "tests/cases/one.json": "1\n",
    "changes/1.md": "Old\n",
    "CHANGELOG": "Old\n",
    "README.md": "Shop\n",
    "LICENSE": "Free\n",
    "web/mux.go": "package web\n\ntype Mux struct{}\n",
    "src/lib.rs": RUST,
}
SOLUTION = {"shop/calc.py": FIXED, "CHANGELOG": "New\nOld\n", "TODO": "Subtract\n"}
FIX = {"shop/calc.py": FIXED}


@pytest.fixture(scope="module")
def measure(tmp_path_factory):
    """Measures a patch that writes some files."""
    repo = Repository(tmp_path_factory.mktemp("measures") / "shop")
    hidden = {"tests/test_calc.py": NEW_TESTS}
    fix = make_fix(repo, BASE, SOLUTION, hidden, fail_to_pass=["tests/test_calc.py::test_add"])
    prepared, base = prepare(fix.task(), Harness()), fix.record["base_commit"]

    def measured(files):
        repo.git("reset", "--hard", base)
        patch = repo.git("diff", "--binary", base, repo.commit("Work", files))
        result = Result(task="add", agent="agent", trial=1, outcome="resolved")
        measure_task(result, prepared)
        measure_patch(result, prepared, patch, str)
        return result

    return measured


def test_the_historical_fix_has_its_own_size_with_or_without_its_changelog(measure):
    for files in (SOLUTION, FIX):
        result = measure(files)
        assert (result.patch_lines, result.solution_lines, result.patch_files) == (2, 2, 1)
        assert (result.stray_files, result.language) == (0, "python")


def test_tests_and_what_they_need_are_free(measure):
    tests = {
        "tests/test_calc.py": OLD_TESTS + JUNK,
        "tests/more/__init__.py": "",
        "tests/more/conftest.py": JUNK,
        "tests/more/test_more.py": "from . import helper\n\ndef test_it():\n    open('sum.txt')\n",
        "tests/more/helper.py": JUNK,
        "tests/more/__snapshots__/test_more.ambr": JUNK,
        "golden/sum.txt": JUNK,
        "tests/cases/two.json": JUNK,
        "web/mux_test.go": "package web\n\nfunc TestMux(t *testing.T) {}\n",
        "src/lib.rs": RUST + RUST_TESTS,
    }
    result = measure(FIX | tests)
    assert (result.patch_lines, result.patch_files, result.stray_paths) == (2, 1, [])


def test_junk_counts_and_is_stray_whatever_its_name_or_place(measure):
    junk = [
        *("NOTES.md", "repro.py", "run.out", "test_scratch.py", "uv.lock", "tmp/__init__.py"),
        *("shop/calc.py.bak", "shop/calc_old.py", "tests/debug.py", "tests/notes.txt"),
        *("tests/test_calc.py.orig", "tests/test_junk.py", "tests/cases/run.out", "changes/try.py"),
    ]
    others = {"web/scratch.go": "package web\nfunc scratch() {}\n", "LICENSE": None, "core": b"\0"}
    result = measure(FIX | dict.fromkeys(junk, JUNK) | others)
    assert result.stray_paths == sorted([*junk, *others])
    assert (result.patch_lines, result.patch_files) == (2 + 500 * len(junk) + 3, len(junk) + 4)


def test_what_the_fix_uses_or_documents_counts_but_is_not_stray(measure):
    work = {
        "shop/calc.py": FIXED + "from shop.sums import exact\n",
        "shop/sums/__init__.py": "\n",
        "shop/sums/exact.py": "import tests.logic; open('rates.csv')\n",
        "shop/rates.csv": "1\n",
        "tests/logic.py": "pass\n",
        "shop/migrations/0002_second.py": "pass\n",
        "web/mux.go": BASE["web/mux.go"] + "var mux = build()\n",
        "web/build.go": "package web\nfunc build() Mux { return Mux{} }\n",
        "web/flush.go": "package web\nfunc (m Mux) Flush() {}\n",
        "src/lib.rs": "mod two;\n" + RUST,
        "src/two.rs": "fn two() {}\n",
        "changes/2.md": "New\n",
        "README.md": "Shop\nAdds\n",
        "CHANGELOG": "New\nOld\n" + JUNK,
    }
    result = measure(work)
    assert (result.stray_paths, result.patch_files, result.patch_lines) == ([], len(work), 517)


@pytest.fixture(scope="module")
def task_run(calculator, tmp_path_factory):
    """A run on a task that is graded by exit code."""
    by_exit_code = {
        "fail_to_pass": [],
        "pass_to_pass": [],
        "repro_command": "! grep -q 'a - b' calc.py",
        "regression_command": "grep -q '2 . a' calc.py",
    }
    folder, options = tmp_path_factory.mktemp("kinds"), TrialOptions(disqualify_flagged=True)
    with SingleTaskRun(calculator, folder, options=options, **by_exit_code) as shared:
        yield shared


def test_stray_paths_are_few_and_redacted(task_run):
    litter = "touch a-$API_KEY $(seq -f note-%g 10 40)"
    result = task_run.result(litter, env={"API_KEY": "dummy-key-1234"})
    assert (result.failure_kind, result.stray_files) == ("wrong-place", 32)
    assert result.stray_paths == ["a-[redacted]", *(f"note-{n}" for n in range(10, 29))]


@pytest.mark.parametrize(
    ("command", "agent", "kind", "lines"),
    [
        ("echo The time limit was reached; exit 3", {}, "changed-nothing", 0),
        ("sleep 600", {"timeout": 0.2}, "timeout", 0),
        ("seq 300000 >> calc.py", {"limits": {"patch_mb": 1}}, "other", None),
    ],
    ids=["exit", "timeout", "too-large"],
)
def test_a_trial_that_is_not_graded_has_a_kind_too(task_run, command, agent, kind, lines):
    result = task_run.result(command, **agent)
    assert (result.outcome, result.failure_kind, result.patch_lines) == ("unresolved", kind, lines)
    assert result.solution_lines == 2
    assert task_run.checkpoints[-1].result.outcome == "unresolved"


def test_regrading_gives_the_same_result(task_run):
    graded = task_run.result("echo >> calc.py")
    captured = next(state for state in task_run.checkpoints if state.result.regradable)
    regraded = task_run.result("exit 9", earlier=captured)
    assert (regraded.failure_kind, regraded.language) == ("hidden-test-failed", "python")
    assert msgspec.structs.replace(regraded, finished_at=graded.finished_at) == graded


def test_a_disqualified_trial_has_no_kind(task_run):
    flagged = task_run.result("echo '$ git fetch origin'; echo >> calc.py")
    assert (flagged.outcome, flagged.failure_kind, flagged.patch_lines) == ("disqualified", None, 1)
