"""Every verdict and every reason, from each runner."""

import json
from dataclasses import replace

import pytest

from pytest_bakeoff.agents.agent import load_agents
from pytest_bakeoff.formats.settings import Settings
from pytest_bakeoff.preparation.harness import Harness
from pytest_bakeoff.preparation.preparing import prepare
from pytest_bakeoff.reproduce.bug_report_grader import BugReportGrader
from pytest_bakeoff.reproduce.reproduction import reproduce_report
from tests.languages.javascript.projects import RUNNERS, make_project
from tests.programs import require_program
from tests.repositories import make_calculator
from tests.trials import write

# Each case in Python, then in JavaScript, where SAME(a, b) is the runner's own assertion.
CASES = {
    "wrong_sum": ("assert calc.add(2, 3) == 5", "SAME(calc.add(2, 3), 5)"),
    "by_helper": ("total = helper(); assert total == 5", "const n = helper(); SAME(n, 5)"),
    "in_project": ("calc.add(None, 1)", "calc.add(1n, 1)"),
    "passes": ("assert calc.double(1) == 2", "SAME(calc.double(1), 2)"),
    "always": ("assert False", 'SAME("calc", 1) /* calc.add() */'),
    "made_up": ("assert calc.plus(2, 3) == 5", "SAME(calc.plus(2, 3), 5)"),
    "own_error": ("calc.add(2, 3); int('x')", "calc.add(2, 3); Array(-1)"),
    "late_import": ("import absent_module", 'require("absent-module")'),
}
# The chance that all thirty repeat their results three times is one in 4 ** 30.
COIN = ("assert os.urandom(1)[0] < 128", "SAME(Math.random() < 0.5, true)")


class Project:
    def __init__(self, runner, folder):
        self.runner, self.folder = runner, folder
        self.is_python = runner == "pytest"
        if self.is_python:
            self.fix = make_calculator(folder / "project")
        else:
            require_program("npm")
            self.fix = make_project(folder / "project", runner)
        self.task = self.fix.task(
            type="open-limitation", fix_commit=None, solution_patch=None, test_patch=None
        )
        self.prepared = prepare(self.task, Harness())
        self.grader = BugReportGrader(self.prepared, folder)

    def path(self, name):
        return f"tests/test_{name}.py" if self.is_python else f"test/{name}.test.js"

    def file(self, cases, before=""):
        if self.is_python:
            tests = "".join(
                f"def test_{name}():\n    {code}\n" for name, (code, _) in cases.items()
            )
            return f"import os, calc\ndef helper(): return calc.add(2, 3)\n{before}\n{tests}"
        head, comparison, _ = RUNNERS[self.runner]
        tests = "".join(
            f'it("{name}", () => {{\n{code};\n}});\n' for name, (_, code) in cases.items()
        )
        return (
            f'{head}const calc = require("../calc.js");\n'
            f"const SAME = (a, b) => {comparison.format('a', 'b')};\n"
            f"function helper() {{ return calc.add(2, 3); }}\n{before}\n{tests}"
        )

    def find(self, files, grader=None):
        repo = self.fix.repo
        repo.git("checkout", "--quiet", "--detach", self.task.base_commit)
        repo.commit("A candidate", {self.path(name): text for name, text in files.items()})
        return (grader or self.grader).examine(repo.git("diff", "HEAD~", "HEAD"))

    def reproduce_report(self, command, task=None):
        path = self.folder / "agents.json"
        path.write_text(json.dumps([{"name": "agent", "command": command}]))
        harness = self.prepared.harness
        [agent] = load_agents(path, harness.registry.presets)
        return reproduce_report(task or self.task, agent, harness, lambda artifacts: None)


@pytest.fixture(scope="module", params=["pytest", *RUNNERS])
def project(request, tmp_path_factory):
    return Project(request.param, tmp_path_factory.mktemp(request.param))


def reasons(conclusion):
    def name(test):
        return test.replace(" > ", "::").split("::")[-1].removeprefix("test_")

    return {name(each.test): each.reason or each.reproduces for each in conclusion.tests}


def test_only_a_failure_in_the_project_that_fits_the_report_reproduces_it(project):
    fix = "sed -i.bak 's/a - b/a + b/' calc.* && rm calc.*.bak"
    conclusion = project.reproduce_report(
        write(project.path("new"), project.file(CASES)) + fix
    ).conclusion
    assert reasons(conclusion) == {
        "wrong_sum": True,
        "by_helper": True,
        "in_project": True,
        "passes": False,
        "always": "project-untouched",
        "made_up": "does-not-fit",
        "own_error": "does-not-fit",
        "late_import": "missing-import",
    }
    assert (conclusion.verdict, conclusion.tests[0].statuses) == ("reproduced", ["failed"] * 3)
    assert conclusion.not_kept == ["calc.py" if project.is_python else "calc.js"]
    assert "a + b" not in conclusion.patch


def test_a_passing_test_does_not_reproduce_it(project):
    conclusion = project.find({"new": project.file({"passes": CASES["passes"]})})
    assert (conclusion.verdict, conclusion.reason) == ("not-reproduced", None)


def test_a_file_that_cannot_be_loaded_is_inconclusive_and_says_why(project):
    faults = {
        "missing-import": ("import absent_module", 'require("absent-module");'),
        "setup-error": ("raise OSError('no database')", 'throw new Error("no database");'),
        "syntax-error": ("def (", "const const = ;"),
    }
    case = {"wrong_sum": CASES["wrong_sum"]}
    names = {project.path(reason[:5]): reason for reason in faults}
    conclusion = project.find(
        {why[:5]: project.file(case, code[not project.is_python]) for why, code in faults.items()}
    )
    assert {each.test: each.reason for each in conclusion.tests} == names
    assert conclusion.verdict == "inconclusive"


def test_flakiness_spoils_even_a_sound_failure(project):
    cases = {"wrong_sum": CASES["wrong_sum"], **{f"coin{n}": COIN for n in range(30)}}
    conclusion = project.find({"new": project.file(cases)})
    assert (conclusion.verdict, conclusion.reason) == ("inconclusive", "flaky")


def test_a_test_that_hangs_is_a_timeout(project):
    harness = Harness(settings=Settings(test_timeout=2))
    grader = BugReportGrader(replace(project.prepared, harness=harness), project.folder)
    hang = (
        "import time; time.sleep(99)",
        "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)",
    )
    assert project.find({"new": project.file({"hangs": hang})}, grader).reason == "timeout"


def test_a_file_without_tests_is_no_test(project):
    assert project.grader.examine("").reason == "no-test"
    assert project.find({"new": project.file({})}).reason == "no-test"


def test_no_agent_is_paid_if_the_runner_is_missing(project):
    flag = {"PYTEST_ADDOPTS": "-p absent"} if project.is_python else {"NODE_OPTIONS": "--absent"}
    spec = {"kind": "host", "runner": project.runner}
    spec |= {"test_env": flag} if project.runner in ("pytest", "node-test") else {}
    reproduction = project.reproduce_report("true", project.fix.task(environment=spec))
    assert (reproduction.conclusion.reason, reproduction.result.attempts) == ("missing-runner", 0)
