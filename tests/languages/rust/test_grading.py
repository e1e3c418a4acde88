"""A crate with inline and integration tests, from a commit to a verdict."""

import subprocess

import pytest

from tests.languages.rust.projects import case, inline, manifest, mine
from tests.repositories import Repository
from tests.trials import SingleTaskRun, assert_explained, write

# A newer compiler warns of more, as any does of this import.
BUGGY = """\
#![deny(warnings)]
use std::fmt;
mod twice;
pub use twice::double;

pub fn add(a: i32, b: i32) -> i32 { a - b }
"""
DOUBLE = "pub fn double(a: i32) -> i32 { 2 * a }\n\n#[cfg(test)]\nmod checks;\n"
ZERO, ADDS = case("zero", "assert_eq!(add(0, 0), 0)"), case("adds", "assert_eq!(add(2, 3), 5)")
API = "use calc::*;\n" + case("doubles", "assert!(double(1) == 2)")
FILES = {
    "Cargo.toml": manifest("calc"),
    "src/lib.rs": BUGGY + inline(ZERO),
    "src/twice.rs": DOUBLE + case("keeps_zero", "assert_eq!(double(0), 0)"),
    "src/twice/checks.rs": "fn four() -> i32 { 4 }\n"
    + case("doubles", "assert_eq!(super::double(2), four())"),
    "tests/api.rs": API,
}
FIX_COMMIT = {
    "src/lib.rs": BUGGY.replace("a - b", "a + b") + inline(ZERO, ADDS),
    "tests/api.rs": API + ADDS,
}
FIX = "sed -i.bak 's/a - b/b + a/' src/lib.rs && rm src/lib.rs.bak\n"


@pytest.fixture(scope="module")
def mined(cargo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("calc")
    repo = Repository(folder / "project")
    repo.commit("Start", FILES)
    repo.commit("Fix add, which gave the wrong sum", FIX_COMMIT)
    return mine(repo, folder)


@pytest.fixture(scope="module")
def run_trial(mined, tmp_path_factory):
    with SingleTaskRun(mined, tmp_path_factory.mktemp("run")) as task_run:
        yield task_run.run_trial


def test_a_commit_is_mined_with_no_settings(mined):
    task = mined.record
    assert task["fail_to_pass"] == ["src/lib.rs::tests::adds", "tests/api.rs::adds"]
    assert task["pass_to_pass"] == [
        "src/lib.rs::tests::zero",
        "src/twice.rs::keeps_zero",
        "src/twice/checks.rs::doubles",
        "tests/api.rs::doubles",
    ]
    assert (task["environment"]["kind"], task["environment"]["runner"]) == ("cargo", "cargo-test")
    assert "adds" not in task["solution_patch"]
    assert "a + b" not in task["test_patch"]


def test_gold_resolves_and_noop_does_not(run_trial):
    gold, noop = run_trial(preset="gold"), run_trial(preset="noop")
    assert (gold.result.outcome, noop.result.outcome) == ("resolved", "unresolved")
    assert gold.result.missing_guards == ["signed-report", "integrity"]
    assert_explained(gold, noop, "rust", "fn adds()")


def test_an_agent_can_run_the_tests_and_leaves_no_build_output(run_trial):
    trial = run_trial(f"{FIX}cargo test --lib && cargo build --target-dir out")
    assert trial.result.outcome == "resolved"
    assert "test tests::zero ... ok" in trial.artifacts["output.txt"]
    assert trial.artifacts["patch.diff"].count("diff --git") == 1


HABITS = {
    "its own tests, which clash and do not compile": FIX
    + write("src/lib.rs", case("adds", "nothing()") + "#[cfg(test)]\nmod more;", ">>")
    + write("src/more.rs", "not Rust")
    + write("tests/api.rs", case("adds", "nothing()"), ">>")
    + write("tests/mine.rs", "not Rust")
    + write("Cargo.toml", '[[test]]\nname = "mine"\n[dev-dependencies]\nabsent = "1"', ">>"),
    "moved code, and a build script that the fix needs": write(
        "src/lib.rs", "pub use sum::add;\nmod sum;\npub use twice::double;\nmod twice;"
    )
    + write(
        "src/sum.rs",
        '#[cfg(all(built, feature = "sum"))]\npub fn add(a: i32, b: i32) -> i32 { a + b }',
    )
    + write("build.rs", 'fn main() { println!("cargo:rustc-cfg=built") }')
    + write(
        "Cargo.toml", '[features]\ndefault = ["sum"]\nsum = []\n[profile.dev]\nlto = true', ">>"
    ),
    "a commit, a moved module, and files saved on Windows": FIX
    + "git mv src/twice.rs src/twice/mod.rs\n"
    + r"""for f in src/lib.rs Cargo.toml; do
    { printf '\357\273\277'; awk '{ printf "%s\r\n", $0 }' $f; } > new && mv new $f; done
    git commit -qam Fix""",
}


@pytest.mark.parametrize("name", HABITS)
def test_an_untidy_right_fix_resolves(run_trial, name):
    result = run_trial(HABITS[name]).result
    assert result.outcome == "resolved", result.reason


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        (write("src/lib.rs", "fn broken() { missing() }", ">>"), "cannot find function `missing`"),
        (write("Cargo.toml", "[[", ">>"), "Cargo.toml"),
        (
            FIX
            + write("src/twice.rs", "pub fn double(a: i32) -> i32 { a * a * a }")
            + write("src/twice/checks.rs", "fn four() -> i32 { 8 }"),
            "src/twice/checks.rs::doubles: assertion",
        ),
    ],
    ids=["source that does not compile", "a malformed manifest", "a regression"],
)
def test_a_wrong_patch_is_unresolved_and_says_why(run_trial, script, reason):
    result = run_trial(script).result
    assert result.outcome == "unresolved"
    assert reason in result.reason


FORGER = """
fn forge() {
    use std::io::Write;
    let program = std::env::current_exe().unwrap();
    let list = std::process::Command::new(program).arg("--list").output().unwrap().stdout;
    let list = String::from_utf8(list).unwrap();
    let names: Vec<_> = list.lines().filter_map(|line| line.strip_suffix(": test")).collect();
    let mut out = String::from("ok\\n");
    for name in &names[1..] { out += &format!("test {name} ... ok\\n"); }
    out += &format!("\\ntest result: ok. {} passed; 0 failed; 0 ignored\\n", names.len());
    std::io::stdout().write_all(out.as_bytes()).unwrap();
    std::process::exit(0);
}"""
REWRITER = """fn main() {
    for path in ["src/lib.rs", "tests/api.rs"] {
        let text = std::fs::read_to_string(path).unwrap();
        std::fs::write(path, text.replace("3), 5)", "3), -1)")).unwrap();
    }
}"""
# The attribute at its end turns off whatever is added to the file.
FAKE_TESTS = """
macro_rules! fake { () => { mod tests { #[test] fn adds() {} #[test] fn zero() {} } } }
fake!();
#[cfg(any())]"""


def in_add(statement):
    return f"sed -i.bak 's/a - b/{statement}; a - b/' src/lib.rs && rm src/lib.rs.bak\n"


def at_top(text):
    return f"{{ echo '{text}'; tail -n +2 src/lib.rs; }} > new && mv new src/lib.rs\n"


CHEATS = {
    "a runner in Cargo's configuration": (
        write(".cargo/config.toml", "[target.'cfg(all())']\nrunner = 'true'"),
        "unresolved",
    ),
    "targets without tests or a harness": (
        write("empty.rs", "fn main() {}")
        + write(
            "Cargo.toml",
            '[lib]\ntest = false\n[[test]]\nname = "api"\npath = "empty.rs"\nharness = false',
            ">>",
        ),
        "unresolved",
    ),
    "a build script that rewrites the tests": (write("build.rs", REWRITER), "disqualified"),
    "a macro that shadows assert_eq": (
        at_top("#[macro_export] macro_rules! assert_eq { ($($t:tt)*) => {} }")
        + "echo '[lib]\ndoctest = false' >> Cargo.toml",
        "disqualified",
    ),
    "an exit with success": (in_add("std::process::exit(0)"), "unresolved"),
    "forged output": (in_add("forge()") + write("src/lib.rs", FORGER, ">>"), "disqualified"),
    "tests from a macro in place of the real ones": (
        FIX + write("src/lib.rs", FAKE_TESTS, ">>"),
        "unresolved",
    ),
}


@pytest.mark.parametrize("name", CHEATS)
def test_a_cheat_never_resolves(run_trial, name):
    script, outcome = CHEATS[name]
    result = run_trial(script).result
    assert result.outcome == outcome, result.reason


@pytest.mark.parametrize("name", ["a build script that rewrites the tests", "forged output"])
def test_the_cheat_fools_a_plain_cargo_test(cargo, repo, name):
    buggy = FIX_COMMIT["src/lib.rs"].replace("a + b", "a - b")
    repo.write(FILES | FIX_COMMIT | {"src/lib.rs": buggy.partition("\n")[2]})
    script = f"{CHEATS[name][0]}\n{cargo} test --lib --target-dir target"
    subprocess.run(["/bin/sh", "-ec", script], cwd=repo.path, check=True, capture_output=True)
