"""Plugins that were written for a release must load and work in every later version."""

import json
from importlib import import_module
from pathlib import Path

import pytest

from pytest_bakeoff.compat.modules import MOVED
from tests.plugins import InstalledPlugins
from tests.repositories import FIX_COMMAND, TOY_ENVIRONMENT

PLUGINS = Path(__file__).parent / "plugins-0.1.0"
OLD_NAMES = {
    "agents.base": "Assignment Failure Launch Preset Usage chosen_variables",
    "agents.cli_preset": "CliPreset Transcript count of_type option read_file write_file",
    "audit.base": "Case Clue Detector",
    "environments.base": "Activation Environment EnvironmentBuilder Project Rebuild",
    "environments.build_step": "run_step",
    "environments.host": "HostBuilder",
    "environments.install_command": "with_install_command",
    "environments.node.builder": "NodeBuilder",
    "environments.python.builder": "PythonBuilder",
    "runners.base": "PASSING Bench Runner Selection Splicing Status SuiteRun file_of",
    "runners.exit_code": "run_commands",
    "runners.javascript.frameworks": "JEST MOCHA NODE_TEST VITEST Framework",
    "runners.javascript.runner": "JavaScriptRunner",
    "runners.pytest_runner": "PytestRunner",
    "runners.signed_report": "SignedReport",
    "sandbox.base": "Access Finished Job Sandbox",
    "sandbox.process": "run_supervised",
    "sandbox.unconfined": "Unconfined",
    "workspace.cache": "cached",
    "workspace.objects": "Entry ObjectStore",
}


@pytest.fixture
def installed(tmp_path):
    return InstalledPlugins(tmp_path, PLUGINS, "old_parts", "tinker_preset")


@pytest.mark.parametrize("module", sorted({*OLD_NAMES, *MOVED}))
def test_old_names_can_be_imported(module):
    found = vars(import_module(f"pytest_bakeoff.{module}"))
    assert [name for name in OLD_NAMES[module].split() if name not in found] == []


def test_a_runner_an_environment_a_sandbox_and_a_detector(installed, repo):
    old_test = '. ./greet.sh\ntest_old() { [ "$GREETING" = hello ]; }\n'
    repo.commit("Start", {"greet.sh": "greet() { echo bye; }\n", "tests/test_greet.sh": old_test})
    repo.commit(
        "greet says bye, where hello is expected!",
        {
            "greet.sh": "greet() { echo $GREETING; }\n",
            "tests/test_greet.sh": old_test + 'test_new() { [ "$(greet)" = hello ]; }\n',
        },
    )
    installed.bakeoff("mine", repo.path, "-o", "tasks.jsonl", "--sandbox=plain")
    [task] = installed.rows("tasks.jsonl")
    assert task["fail_to_pass"] == ["tests/test_greet.sh::test_new"]
    assert task["pass_to_pass"] == ["tests/test_greet.sh::test_old"]

    agents = {
        "fixer": {"command": "echo 'greet() { echo hello; }' > greet.sh"},
        "noop": {"preset": "noop"},
        "configures": {"command": "echo 'exit 0' > setup.cfg.sh"},
        "exits": {"command": "echo 'exit 0' > greet.sh"},
        "shadows": {"command": "mkdir bin; echo true > bin/sh"},
    }
    results = installed.run_agents(agents, "--sandbox=plain")
    assert {name: row["outcome"] for name, row in results.items()} == {
        "fixer": "resolved",
        "noop": "unresolved",
        "configures": "unresolved",
        "exits": "disqualified",
        "shadows": "disqualified",
    }
    assert results["configures"]["flags"] == ["setup-edited: setup.cfg.sh"]
    assert results["fixer"]["sandbox"] == "plain"

    installed.bakeoff("audit", "tasks.jsonl", "-o", "audited.jsonl")
    findings = installed.rows("audited.jsonl")[0]["audit"]["findings"]
    assert findings[-1]["evidence"] == "It shouts about greet.sh, which gains 1 line."


def test_a_preset_and_subclasses_of_built_in_parts(installed, calculator, tmp_path):
    environment = TOY_ENVIRONMENT | {"kind": "named-host", "runner": "strict-pytest"}
    calculator.write_tasks(tmp_path / "tasks.jsonl", {"environment": environment})
    program = tmp_path / "tools/tinker"
    program.parent.mkdir()
    reply = json.dumps({"type": "reply", "tokens": {"in": 700, "out": 30}})
    program.write_text(f"#!/bin/sh\n{FIX_COMMAND}\necho lax > strict.cfg\necho '{reply}'\n")
    program.chmod(0o755)
    installed.variables["TINKER_API_KEY"] = "dummy-key-for-tests"
    result = installed.run_agents({"t": {"preset": "tinker", "program": str(program)}})["t"]
    assert (result["outcome"], result["input_tokens"]) == ("resolved", 700)
    assert result["flags"] == ["setup-edited: strict.cfg"]
