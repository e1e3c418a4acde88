"""Leaving tests out, and going on after one that ends the process."""

import pytest

from pytest_bakeoff.grading.running import run_tests
from pytest_bakeoff.languages.runner import Selection
from pytest_bakeoff.preparation.harness import Harness
from pytest_bakeoff.preparation.preparing import prepare
from tests.languages.javascript.projects import RUNNERS, make_project

pytestmark = pytest.mark.usefixtures("node")

FILE = "test/fatal.test.js"
KILL = 'process.kill(process.pid, "SIGKILL");'


def run_file(tmp_path, runner, body, idle_timeout=60, **selection):
    project = make_project(tmp_path / "calc", runner, {FILE: RUNNERS[runner][0] + body})
    prepared = prepare(project.task(), Harness())
    run = run_tests(
        prepared, prepared.trees.base, Selection([FILE], **selection), idle_timeout=idle_timeout
    )
    assert (run.completed, run.unloadable, run.altered) == (True, [], {})
    return {test.partition("::")[2]: status for test, status in run.statuses.items()}


@pytest.mark.parametrize("runner", RUNNERS)
def test_the_tests_around_one_that_ends_the_process_get_their_own_status(tmp_path, runner):
    body = f"""describe("s", () => {{
        it("before", () => {{}});
        it("fatal", () => {{ {KILL} }});
        it("fails", () => {{ null.x; }});
        it("passes", () => {{}});
    }});"""
    assert run_file(tmp_path, runner, body) == {
        "s > before": "passed",
        "s > fatal": "failed",
        "s > fails": "failed",
        "s > passes": "passed",
    }


@pytest.mark.parametrize("hang", ["for (;;);", "return new Promise(() => {});"])
def test_a_run_goes_on_after_a_test_that_hangs(tmp_path, hang):
    body = f'it("hangs", () => {{ {hang} }}); it("passes", () => {{}});'
    statuses = run_file(tmp_path, "node-test", body, idle_timeout=4)
    assert statuses == {"hangs": "failed", "passes": "passed"}


def test_each_subtest_gets_its_own_status(tmp_path):
    body = f"""it("outer", async (t) => {{
        await t.test("fatal", () => {{ {KILL} }});
        await t.test("skips", (t) => t.skip());
        await t.test("passes", () => {{}});
    }});"""
    assert run_file(tmp_path, "node-test", body) == {
        "outer": "failed",
        "outer > fatal": "failed",
        "outer > skips": "skipped",
        "outer > passes": "passed",
    }


@pytest.mark.parametrize("runner", RUNNERS)
def test_only_the_chosen_tests_run(tmp_path, runner):
    body = f'it("fatal", () => {{ {KILL} }}); it("chosen", () => {{}});'
    assert run_file(tmp_path, runner, body, tests=[f"{FILE}::chosen"]) == {"chosen": "passed"}


def test_a_stub_that_a_failing_test_leaves_behind_is_not_tampering(tmp_path):
    body = 'it("fails", () => { assert.ifError = () => {}; null.x; }); it("passes", () => {});'
    assert run_file(tmp_path, "node-test", body) == {"fails": "failed", "passes": "passed"}
