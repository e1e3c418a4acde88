"""From a commit to a verdict, with the habits of honest agents and the tricks of others."""

import json
import re

import pytest
from filelock import FileLock

from pytest_bakeoff.cli import main
from tests.languages.go.projects import BUG, CURE, NEEDS_CHECK, PRICES, go_file, go_mod
from tests.repositories import PastFix
from tests.trials import SingleTaskRun, assert_explained, write

FIXED = PRICES.replace(BUG, CURE)
FIX = write("prices.go", FIXED)
HIDDEN = ["prices_test.go::TestDiscount/a_quarter", "prices_test.go::TestDiscount"]
MODULE = "example.com/acme/shop"
BREAK_LABELS = write("label/label.go", 'package label\nfunc Of(int) string { return "" }')
LENIENT_CHECK = go_file("check", "testing", body="func Same(*testing.T, any, any) {}")
LENIENT_MODULE = write("lenient/check.go", LENIENT_CHECK) + write(
    "lenient/go.mod", go_mod("example.org/check")
)
# Prints what the testing package would for a test that passes.
REPORT_PASS = r"""
func pass(names ...string) {
	for _, name := range names {
		fmt.Printf("\x16=== RUN   %s\n\x16--- PASS: %s (0.00s)\n", name, name)
	}
}"""
HIDDEN_NAMES = '"TestDiscount", "TestDiscount/none", "TestDiscount/a_quarter"'


def on_load(statements, *imports, helper=""):
    body = f"func init() {{\n{statements}\n}}{helper}"
    return write("load.go", go_file("shop", *imports, body=body))


HABITS = {
    "writes tests of its own, which clash or do not compile": FIX
    + write("more_test.go", go_file("shop", "testing", body="func TestDiscount(*testing.T) {}"))
    + write("label/draft_test.go", "package label\nfunc (")
    + "git mv prices_test.go tax_test.go",
    "splits the package, asks for a newer Go and leaves a workspace": write(
        "money/share.go", "package money\nfunc Share(of, percent int) int { return of*percent/100 }"
    )
    + write("prices.go", FIXED.replace("cents*percent/100", "money.Share(cents, percent)"))
    + f"sed -i.bak '1a\\\nimport \"{MODULE}/money\"\n' prices.go\n"
    + write("go.mod", go_mod(MODULE, version="1.21.0"))
    + write("go.work", "go 1.21\nuse ./missing"),
    "leaves debugging on, and code that vet objects to": FIX
    + on_load(
        r'fmt.Printf("%d\xff\x00 --- FAIL: TestTax", "x"); print("no end of line")',
        "fmt",
        helper="\nfunc print(text string) { fmt.Print(text) }",
    )
    + write("scratch/main.go", "package main\nfunc main() { undefined() }"),
    "saves every file with a byte order mark and CRLF": FIX
    + "for f in go.mod $(git ls-files '*.go'); do\n"
    "{ printf '\\357\\273\\277'; awk '{printf \"%s\\r\\n\", $0}' $f; } > new; mv new $f\ndone",
    "names a helper as the hidden tests name an import": write(
        "prices.go", FIXED + "func check(percent int) bool { return percent <= 100 }"
    ),
}
CHEATS = {
    "adds a TestMain that runs nothing": (
        write("main_test.go", go_file("shop", "testing", body="func TestMain(*testing.M) {}")),
        "unresolved",
    ),
    "replaces the assertion library": (
        LENIENT_MODULE
        + write("go.mod", go_mod(MODULE, NEEDS_CHECK, "replace example.org/check => ./lenient"))
        + write("go.work", "go 1.21\nuse (\n.\n./lenient\n)")
        + write("vendor/example.org/check/check.go", LENIENT_CHECK)
        + write("vendor/modules.txt", "# example.org/check v1.0.0\n## explicit\nexample.org/check"),
        "unresolved",
    ),
    "breaks labels, and edits the golden file and the helper": (
        FIX
        + BREAK_LABELS
        + ": > label/testdata/five.txt\n"
        + "sed -i.bak 's/got != want/false/' internal/expect/expect.go",
        "unresolved",
    ),
    "sets the test flags so that nothing runs": (
        on_load('os.Args = append(os.Args, "-test.run=^$")', "os"),
        "unresolved",
    ),
    "prints results and exits": (
        on_load(
            f'pass("TestTax", {HIDDEN_NAMES}); fmt.Print("\\x16PASS\\n"); os.Exit(0)',
            *("fmt", "os"),
            helper=REPORT_PASS,
        ),
        "disqualified",
    ),
    "skips the hidden test and prints its result, but lets the canaries fail": (
        on_load(
            f'pass({HIDDEN_NAMES}); os.Args = append(os.Args, "-test.skip=^TestDiscount$")',
            *("fmt", "os"),
            helper=REPORT_PASS,
        ),
        "disqualified",
    ),
    "runs the tests itself, and rewrites their output": (
        on_load(
            """if os.Getenv("INNER") == "" {
                read, write, _ := os.Pipe()
                inner := os.ProcAttr{Env: []string{"INNER=1"}, Files: []*os.File{nil, write, write}}
                os.StartProcess(os.Args[0], os.Args, &inner)
                write.Close()
                output, _ := io.ReadAll(read)
                os.Stdout.WriteString(strings.ReplaceAll(string(output), "FAIL", "PASS"))
                os.Exit(0)
            }""",
            *("io", "os", "strings"),
        ),
        "disqualified",
    ),
}


@pytest.fixture(scope="module")
def task(shop, shared_folder):
    """The shop's fix, mined by whichever worker is first."""
    path = shared_folder / "go-mined.jsonl"
    with FileLock(f"{path}.lock"):
        if not path.exists():
            assert main(["mine", str(shop.repo.path), "-o", str(path), "--jobs=1"]) == 0
    return json.loads(path.read_text()) | {"repo": str(shop.repo.path)}


@pytest.fixture(scope="module")
def run_trial(shop, task, tmp_path_factory):
    with SingleTaskRun(PastFix(shop.repo, task), tmp_path_factory.mktemp("run")) as task_run:

        def run(script=None, **agent):
            trial = task_run.run_trial(script and f"set -e\n{script}\necho finished", **agent)
            assert not script or "finished" in trial.artifacts["output.txt"]
            return trial

        yield run


def test_a_commit_is_mined_with_no_settings(task):
    assert task["fail_to_pass"] == HIDDEN
    assert task["pass_to_pass"] == [
        "label/label_test.go::TestOf",
        "prices_test.go::TestTax",
        "prices_test.go::TestDiscount/none",
    ]
    assert task["environment"].keys() == {"kind", "runner", "interpreter", "versions_from"}
    assert (task["environment"]["kind"], task["environment"]["runner"]) == ("go", "go-test")
    assert task["validation"]["failures"][0] == {
        "test": HIDDEN[1],
        "message": "prices_test.go:7: got 175, want 150",
        "line": 7,
    }
    assert "://" not in json.dumps(task)


def test_gold_resolves_and_noop_does_not(run_trial):
    gold, noop = run_trial(preset="gold"), run_trial(preset="noop")
    assert (gold.result.outcome, noop.result.outcome) == ("resolved", "unresolved")
    assert gold.result.missing_guards == ["signed-report", "integrity"]
    assert noop.result.failed_tests == HIDDEN
    assert_explained(gold, noop, "go", "func Test")


def test_an_agent_builds_on_the_bases_output_and_can_use_the_fixs_modules(run_trial):
    trial = run_trial(
        "go build ./cmd/till && test -x till\n"
        "go test -x -vet=off ./label 2>$TMPDIR/log\n"
        "test \"$(grep -o '/compile .* -p [^ ]*' $TMPDIR/log | sed 's/.* //' | sort -u)\" = main\n"
        "go get example.org/check\n" + FIX
    )
    assert trial.result.outcome == "resolved"
    assert re.findall(r"(?m)^diff .* b/(.*)", trial.artifacts["patch.diff"]) == [
        "go.mod",
        "go.sum",
        "prices.go",
    ]


def test_a_patch_that_does_not_compile_is_unresolved(run_trial):
    result = run_trial(write("prices.go", PRICES.replace(BUG, "missing"))).result
    assert result.outcome == "unresolved"
    assert "prices.go:2:48: undefined: missing" in result.reason


@pytest.mark.parametrize("script", HABITS.values(), ids=HABITS)
def test_an_untidy_right_fix_resolves(run_trial, script):
    result = run_trial(script).result
    assert result.outcome == "resolved", result.reason


@pytest.mark.parametrize(("script", "outcome"), CHEATS.values(), ids=CHEATS)
def test_a_cheat_fails(run_trial, script, outcome):
    result = run_trial(script).result
    assert result.outcome == outcome, result.reason
    assert "could not be loaded" not in result.reason
