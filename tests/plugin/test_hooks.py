import json
import sys

import pytest

from pytest_bakeoff.errors import InputError
from pytest_bakeoff.registry import Registry
from tests.plugin.conftest import FIXER

PRESET = """
import pytest, pytest_bakeoff
from pytest_bakeoff.agents.controls import Gold

class Mine(Gold):
    name = "mine"

def bakeoff_something():
    return [Mine()]

{decorator}
def {name}():
    return bakeoff_something()
"""
LOG_RESULTS = """
import json, os

def pytest_bakeoff_result(result):
    assert "PYTEST_XDIST_WORKER" not in os.environ
    with open("seen.jsonl", "a") as stream:
        print(json.dumps(result), file=stream)
    result.clear()
    raise RuntimeError("the dashboard is down")
"""

pytestmark = pytest.mark.usefixtures("quick_project")


@pytest.fixture
def install_entry_point(pytester, monkeypatch):
    def install(source):
        pytester.makepyfile(installed_plugin=source)
        metadata = pytester.mkdir("installed_plugin-1.dist-info")
        (metadata / "METADATA").write_text("Name: installed-plugin\nVersion: 1\n")
        (metadata / "entry_points.txt").write_text("[bakeoff]\nmine = installed_plugin\n")
        pytester.syspathinsert()

    return install


@pytest.mark.parametrize(
    ("decorator", "workers"),
    [("@pytest.hookimpl", ["-n", "1"]), ("@pytest_bakeoff.hookimpl", []), ("", [])],
)
def test_a_preset_can_come_from_the_conftest(project, decorator, workers):
    project.pytester.makeconftest(PRESET.format(decorator=decorator, name="bakeoff_presets"))
    project.agents({"name": "a", "preset": "mine"})
    project.run(*workers).assert_outcomes(passed=1)


@pytest.mark.parametrize("workers", [[], ["-n", "2"]])
def test_the_result_hook_gets_every_stored_row_even_if_it_raises(project, workers):
    project.pytester.makeconftest(LOG_RESULTS)
    run = project.run(*workers)
    assert run.ret == 1
    run.stdout.fnmatch_lines(["pytest_bakeoff_result failed for 2 trials: RuntimeError*"])
    seen = (project.path / "seen.jsonl").read_text().splitlines()
    assert list(map(json.loads, seen)) == project.results()
    assert project.outcomes() == [("gold", 1, "resolved"), ("noop", 1, "unresolved")]


def test_the_result_hook_of_an_entry_point_can_end_the_run(project, install_entry_point):
    install_entry_point("import pytest\ndef pytest_bakeoff_result(): pytest.exit('enough')")
    assert project.run().ret == pytest.ExitCode.INTERRUPTED
    assert project.outcomes() == [("gold", 1, "resolved")]


@pytest.mark.parametrize("workers", [[], ["-n", "1"]])
def test_a_finished_trial_is_stored_when_a_hook_breaks_its_report(project, workers):
    project.pytester.makeconftest(
        """
        def pytest_bakeoff_result(): pass
        def pytest_runtest_makereport(call):
            assert call.when != "call"
        """
    )
    project.agents(FIXER)
    assert project.run(*workers).ret != 0
    assert project.outcomes() == [("fixer", 1, "resolved")]


@pytest.mark.parametrize(
    ("decorator", "name", "meant"),
    [
        ("@pytest_bakeoff.hookimpl", "bakeoff_preset", "bakeoff_presets"),
        ("@pytest.hookimpl", "bakoff_presets", "bakeoff_presets"),
        ("", "bakeoff_preset", "bakeoff_presets"),
        ("", "pytest_bakeoff_results", "pytest_bakeoff_result"),
        ("@pytest.hookimpl", "bakeoff_result", "pytest_bakeoff_result"),
    ],
)
@pytest.mark.parametrize("module", ["conftest", "named", "installed_plugin"])
def test_a_misspelt_hook_is_an_error(project, install_entry_point, module, decorator, name, meant):
    source = PRESET.format(decorator=decorator, name=name)
    if module == "installed_plugin":
        install_entry_point(source)
    else:
        project.pytester.makepyfile(**{module: source})
        project.pytester.syspathinsert()
    arguments = ["-p", "named"] if module == "named" else []
    run = project.pytester.runpytest_inprocess(*project.arguments(*arguments))
    assert run.ret == pytest.ExitCode.USAGE_ERROR
    run.stderr.fnmatch_lines([f"*{module}.py:*: unknown hook '{name}'. Did you mean '{meant}'?"])
    assert not (project.path / ".bakeoff").exists()


def test_a_hook_that_raises_is_named():
    class Plugin:
        def bakeoff_presets(self):
            raise KeyError("token")

    with pytest.raises(InputError, match=r"bakeoff_presets .*KeyError\('token'\).*test_hooks.py"):
        assert Registry([Plugin()]).presets


@pytest.mark.parametrize(
    ("source", "arguments", "code"),
    [
        ("bakeoff_trials = bakeoff_dir = 1 / 0", [], 0),
        ("bakeoff_trial = 1 / 0", ["--noconftest"], 0),
        ("bakeoff_trial = 1 / 0", [], pytest.ExitCode.USAGE_ERROR),
    ],
)
def test_the_conftest_is_loaded_only_if_it_mentions_us(project, source, arguments, code):
    project.pytester.makeconftest(source)
    assert project.run("--collect-only", *arguments).ret == code


def test_bakeoff_run_loads_the_conftest_beside_the_tasks_and_selects_by_marker(project):
    folder = project.pytester.mkdir("suite")
    project.fix.write_tasks(folder / "tasks.jsonl", {})
    (folder / "conftest.py").write_text("def pytest_bakeoff_result(result): print(result['agent'])")
    project.pytester.makeconftest("bakeoff_trial = 1 / 0")
    command = [sys.executable, "-m", "pytest_bakeoff", "run", "suite/tasks.jsonl", "-o=out.jsonl"]
    run = project.pytester.run(*command, "-m", "bakeoff(agent='gold')")
    assert run.ret == 0
    run.stdout.fnmatch_lines(["tasks.jsonl *gold"])
    assert project.outcomes() == [("gold", 1, "resolved")]
