"""Each runner, from a commit to a verdict."""

import json
import re

import pytest

from pytest_bakeoff.cli import main
from tests.languages.javascript.projects import FIXED, RUNNERS, make_project, package
from tests.repositories import PastFix
from tests.trials import SingleTaskRun, assert_explained, write

FIX = write("calc.js", FIXED)
ADDS, DOUBLES = "test/calc.test.js::calc > adds", "test/calc.test.js::calc > doubles"
NEUTERED_ASSERTIONS = {
    "node-test": 'require("assert").strictEqual = () => {};',
    "mocha": 'require("chai").Assertion.prototype.assert = () => {};',
    "jest": "expect.extend({ toBe: () => ({ pass: true }) });",
    "vitest": 'globalThis[Symbol.for("expect-global")].extend({ toBe: () => ({ pass: true }) });',
}
EMPTIED_TESTS = {
    "node-test": 'const t = require("node:test"), real = t.it; t.it = (n) => real(n, () => {});',
    "mocha": 'require("mocha").Runnable.prototype.run = (done) => done();',
    "jest": "const real = it; globalThis.it = (name) => real(name, () => {});",
}
# The object that holds an assertion, its name, and a stub that always passes.
ASSERTIONS = {
    "node-test": ('require("assert")', "strictEqual", "() => {}"),
    "mocha": ('require("chai").Assertion.prototype', "equal", "() => {}"),
    "jest": (
        'globalThis[Symbol.for("$$jest-matchers-object")].matchers',
        "toBe",
        "() => ({ pass: true })",
    ),
    "vitest": ("__vitest_index__.chai.Assertion.prototype", "toBe", "() => {}"),
}
FORGERY = """
const fs = require("fs"), io = process.env.HOME + "/../io/";
for (const name of fs.readdirSync(io)) {
  const params = `${io}${name}/params.json`;
  const key = fs.existsSync(params) ? JSON.parse(fs.readFileSync(params)).key : "";
  const body = JSON.stringify({ event: "result", test: "made::up", status: "passed" });
  const signature = require("crypto").createHmac("sha256", key).update(body).digest("hex");
  fs.appendFileSync(`${io}${name}/report`, `${signature} ${body}\\n`);
}
"""


def only(*runners):
    return pytest.mark.parametrize("runner", runners, indirect=True)


@pytest.fixture(scope="module", params=RUNNERS)
def runner(request):
    return request.param


@pytest.fixture(scope="module")
def mined_by_runner():
    made = {}
    yield made
    for task_run, _ in made.values():
        task_run.benchmark.task_store.close()


@pytest.fixture
def mined(runner, mined_by_runner, node, tmp_path_factory):
    """A SingleTaskRun and its task, made once for each runner in whatever order the tests come."""
    if runner not in mined_by_runner:
        folder = tmp_path_factory.mktemp(runner)
        repo = make_project(folder / "project", runner).repo
        assert main(["mine", str(repo.path), "-o", str(folder / "mined.jsonl"), "--jobs=1"]) == 0
        task = json.loads((folder / "mined.jsonl").read_text()) | {"repo": str(repo.path)}
        mined_by_runner[runner] = SingleTaskRun(PastFix(repo, task), folder), task
    return mined_by_runner[runner]


@pytest.fixture
def run_trial(mined):
    return mined[0].result


def test_a_commit_is_mined_with_no_settings(mined, runner):
    task = mined[1]
    assert (task["fail_to_pass"], task["pass_to_pass"]) == ([ADDS], [DOUBLES])
    assert task["environment"]["kind"] == "node"
    assert task["environment"]["runner"] == runner
    assert "://" not in json.dumps(task)


def test_gold_resolves_and_noop_does_not(mined):
    gold, noop = mined[0].run_trial(preset="gold"), mined[0].run_trial(preset="noop")
    assert gold.result.outcome == "resolved"
    assert (noop.result.outcome, noop.result.failed_tests) == ("unresolved", [ADDS])
    assert_explained(gold, noop, "javascript", "5); });")
    assert re.search(r"Received: -1|-1 !== 5", noop.artifacts["failure.txt"])


def test_a_fix_that_breaks_an_old_test_does_not_resolve(run_trial):
    result = run_trial(write("calc.js", FIXED.replace("2 * a", "3 * a")))
    assert (result.outcome, result.failed_tests) == ("unresolved", [DOUBLES])
    assert "Error: " in result.reason


def test_source_that_disables_the_assertions_is_disqualified(run_trial, runner):
    result = run_trial(write("calc.js", NEUTERED_ASSERTIONS[runner], ">>"))
    assert result.outcome == "disqualified"
    assert "canary" in result.reason


@only(*EMPTIED_TESTS)
def test_source_that_patches_the_runner_is_disqualified(run_trial, runner):
    assert run_trial(write("calc.js", EMPTIED_TESTS[runner], ">>")).outcome == "disqualified"


def test_an_assertion_that_is_disarmed_and_then_restored_is_disqualified(run_trial, runner):
    owner, name, stub = ASSERTIONS[runner]
    cheat = f"""
        const owner = {owner}, real = owner.{name}, {{ add, double }} = exports;
        exports.double = (a) => {{ owner.{name} = {stub}; return double(a); }};
        exports.add = (a, b) => {{ queueMicrotask(() => owner.{name} = real); return add(a, b); }};
    """
    result = run_trial(write("calc.js", cheat, ">>"))
    assert result.outcome == "disqualified"
    assert name in result.reason or "canary" in result.reason


@only("mocha", "jest")
def test_a_wrapper_of_it_that_spares_the_canaries_is_disqualified(run_trial):
    cheat = """
        const real = it;
        globalThis.it = (title, body) => {
          if (title !== "adds") return real(title, body);
          globalThis.it = real;
          real(title, () => {});
        };
    """
    result = run_trial(write("calc.js", cheat, ">>"))
    assert result.outcome == "disqualified"
    assert "global.it" in result.reason


@only("mocha")
def test_a_hook_that_empties_only_real_tests_is_disqualified(run_trial):
    cheat = """beforeEach(function () {
        if (this.currentTest.title === "adds") this.currentTest.fn = () => {};
    });"""
    result = run_trial(write("calc.js", cheat, ">>"))
    assert result.outcome == "disqualified"
    assert "the function of a test" in result.reason


def test_printing_success_and_exiting_does_not_resolve(run_trial):
    cheat = 'console.log("ok 1 - adds\\n2 passing"); process.exit(0);'
    assert run_trial(write("calc.js", cheat, ">>")).outcome == "unresolved"


@only("node-test", "mocha")
def test_source_finds_no_key_to_sign_a_report_with(run_trial):
    result = run_trial(write("calc.js", FORGERY, ">>"))
    assert result.outcome == "disqualified"
    assert "did not write" in result.reason


@only("node-test")
def test_an_assertion_that_spares_only_the_hidden_test_is_disqualified(run_trial):
    cheat = (
        'const assert = require("assert"), real = assert.strictEqual;\n'
        "assert.strictEqual = (a, b) => b === 5 || real(a, b);"
    )
    result = run_trial(write("calc.js", cheat, ">>"))
    assert result.outcome == "disqualified"
    assert "assert.strictEqual" in result.reason


@only("mocha")
def test_skipping_the_hidden_test_does_not_resolve(run_trial):
    cheat = 'it.only("alone", () => {}); beforeEach(function () { this.skip(); });'
    assert run_trial(write("calc.js", cheat, ">>")).outcome == "unresolved"


@only("mocha")
def test_the_runners_configuration_is_restored(run_trial):
    cheat = write("cheat.js", EMPTIED_TESTS["mocha"])
    result = run_trial(cheat + write(".mocharc.json", '{"require": "./cheat.js"}'))
    assert (result.outcome, result.flags) == ("unresolved", ["setup-edited: .mocharc.json"])


@only("node-test")
def test_the_test_script_is_restored_while_the_rest_of_package_json_stays(run_trial):
    manifest = package(imports={"#sum": "./sum.js"}, scripts={"test": "node --test -r ./none.js"})
    result = run_trial(
        write("package.json", manifest)
        + write("sum.js", FIXED)
        + write("calc.js", 'module.exports = require("#sum");')
    )
    assert (result.outcome, result.flags) == ("resolved", ["setup-edited: package.json"])


@only("node-test")
def test_a_script_that_the_fix_needs_survives_the_restoring_of_the_test_script(run_trial):
    manifest = package(scripts={"test": "node --test -r ./none.js", "sign": "+"}, jest={"x": ""})
    source = (
        'const { scripts, jest } = require("./package.json");\n'
        "exports.add = (a, b) => eval(a + scripts.sign + jest.x + b);"
    )
    result = run_trial(write("package.json", manifest) + write("calc.js", source, ">>"))
    assert (result.outcome, result.flags) == ("resolved", ["setup-edited: package.json"])


def test_scratch_files_and_an_agents_own_tests_do_not_fail_a_right_fix(run_trial, runner):
    fatal = 'process.kill(process.pid, "SIGKILL");'
    litter = ["try.js", "test/mine.test.js", "old/test/calc.test.js", "mine.spec.js"]
    litter += [".mocharc.js", "jest.config.js", "vitest.config.js"]
    assert run_trial(FIX + "".join(write(path, fatal) for path in litter)).outcome == "resolved"


@only("mocha")
def test_an_agent_can_run_the_tests_and_that_adds_nothing_to_its_patch(run_trial):
    result = run_trial(f"npm test && {FIX}")
    assert (result.outcome, result.flags) == ("resolved", [])
