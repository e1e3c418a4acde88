"""What an agent's own ``prompt``, ``files`` and ``mcp`` do to its trial."""

import json
import os
import re
import sys

import pytest

from pytest_bakeoff.agents.agent import load_agents
from pytest_bakeoff.agents.command import ShellCommand
from pytest_bakeoff.errors import InputError
from pytest_bakeoff.trial.prompt import prompt_for
from tests.agents.stand_ins import load, script
from tests.repositories import FIX_COMMAND, Repository, make_calculator
from tests.sandbox.servers import Server
from tests.trials import SingleTaskRun


def test_only_the_statement_is_filled_into_a_prompt(calculator):
    task = calculator.task(statement="{statement} {0} \\1")
    assert prompt_for(task, "fix", "{a} {{b}} {statement}") == "{a} {{b}} {statement} {0} \\1"
    rules = prompt_for(task, "reproduce").removesuffix(task.statement + "\n")
    assert prompt_for(task, "reproduce", "Mine: {statement}") == f"{rules}Mine: {task.statement}\n"


def test_files_are_laid_in_and_removed_without_a_trace_in_the_patch(tmp_path):
    own = {"AGENTS.md": "old", "docs/a.md": "old", "docs/b/c.md": "old", "rules": "a file"}
    fix = make_calculator(tmp_path / "project", own | {".claude/skills/own/SKILL.md": "own"})
    skills = tmp_path / "skills"
    Repository(skills).commit("Start", {"tdd/SKILL.md": "---\nname: test-first\n---\n"})
    script(skills / "tdd/run it", "#!/bin/sh\necho ran\n")
    script(skills / "deploy/SKILL.md", "")
    (skills / "link").symlink_to(skills / "tdd/run it")
    files = dict.fromkeys([".claude/skills", "rules"], str(skills))
    files |= dict.fromkeys(["AGENTS.md", "docs/", "absent", "tests", ".claude/skills/deploy"])
    command = f"""git status --short; cat {{prompt_file}}; .claude/skills/link
        git ls-files | grep -v ^rules/; git show HEAD:AGENTS.md 2>/dev/null
        echo new | tee AGENTS.md rules/new docs .claude/skills/tdd/SKILL.md >/dev/null
        mkdir tests; touch tests/test_calc.py; {FIX_COMMAND}"""
    with SingleTaskRun(fix, tmp_path) as run:
        trial = run.run_trial(command, files=files, prompt="Mine: {statement}\n")
        assert run.benchmark.agents[0].skills == ["deploy", "test-first"]
    assert trial.artifacts["output.txt"].splitlines() == [
        f"Mine: {fix.record['statement']}",
        "ran",
        ".claude/skills/link",
        ".claude/skills/own/SKILL.md",
        ".claude/skills/tdd/SKILL.md",
        ".claude/skills/tdd/run it",
        ".gitignore",
        "calc.py",
    ]
    assert trial.result.outcome == "resolved"
    assert trial.result.flags == ["left-out: tests/test_calc.py (set by 'files')"]
    assert re.findall(r"diff --git a/(\S+)", trial.artifacts["patch.diff"]) == ["calc.py"]


def test_nothing_is_spent_on_a_fix_that_files_would_hide(task_run, tmp_path):
    mine = str(script(tmp_path / "mine", ""))
    for files in ({"calc.py": None}, {"calc.py": mine}, {"calc.py/inside": mine}):
        result = task_run.result(FIX_COMMAND, files=files)
        assert (result.outcome, result.attempts) == ("error", 0)
        assert result.reason.startswith("the task needs an edit to calc.py")


@pytest.mark.parametrize(
    "keys", ['"files": {"b/": "absent"}', '"mcp": "absent"', '"read": ["absent"]']
)
def test_a_missing_path_is_refused_at_the_line_of_its_axis(tmp_path, keys):
    (tmp_path / "agents.json").write_text(f"""[{{"name": "a", "command": "true", "matrix": {{
        "first": {{"on": {{{keys}}}}},
        "second": {{"on": {{"files": {{"a": null}}, "read": ["."]}}}}}}}}]""")
    with pytest.raises(InputError, match=r"agents.json:2: .*absent"):
        load_agents(tmp_path / "agents.json", {})


def test_what_a_cli_rewrites_is_in_the_patch_only_if_the_fix_changes_it(task_run, monkeypatch):
    monkeypatch.setattr(ShellCommand, "rewritten", (".gitignore", "calc.py"))
    trial = task_run.run_trial(f"echo >> .gitignore; {FIX_COMMAND}")
    assert re.findall(r"diff --git a/(\S+)", trial.artifacts["patch.diff"]) == ["calc.py"]
    assert trial.result.flags == []


def sparse(path, size):
    path.touch()
    os.truncate(path, size)


@pytest.mark.parametrize(
    ("fill", "message"),
    [
        (lambda folder: folder.rmdir(), "No such file or directory"),
        (lambda folder: None, "holds no files"),
        (lambda folder: (folder / "up").symlink_to(".."), "a link that leaves its folder"),
        (lambda folder: os.mkfifo(folder / "pipe"), "not a regular file"),
        pytest.param(
            lambda folder: (folder / os.fsdecode(b"caf\xe9")).touch(),
            "not UTF-8",
            marks=pytest.mark.skipif(sys.platform == "darwin", reason="APFS refuses the name"),
        ),
        (lambda folder: sparse(folder / "large", 2**30), "Name a smaller folder"),
    ],
)
def test_a_folder_that_cannot_be_laid_in_is_refused(tmp_path, fill, message):
    (tmp_path / "skills").mkdir()
    fill(tmp_path / "skills")
    with pytest.raises(InputError, match=f"agents.json:1: .*{message}"):
        load(tmp_path, command="true", files={".claude/skills": "skills"})


def test_a_folder_or_a_server_may_not_show_the_answers(calculator, tmp_path):
    project = calculator.repo.path
    with SingleTaskRun(calculator, tmp_path) as run:
        (run.folder / "data").mkdir()
        run.tasks_file = run.tasks_file.rename(run.folder / "data/tasks.jsonl")
        for folder, shown in [
            (".", "agents.json"),
            ("data", "the tasks file"),
            (str(project), "the project's source or tests"),
        ]:
            with pytest.raises(InputError, match=f"which holds {shown}"):
                run.warnings("true", files={"notes": folder})
        for keys in ({"args": [str(project / "calc.py")]}, {"cwd": str(project)}):
            servers = {"mcpServers": {"index": {"command": "cat", **keys}}}
            (run.folder / "mcp.json").write_text(json.dumps(servers))
            with pytest.raises(InputError, match="would show the project's source"):
                run.warnings("cat {mcp_config}", mcp="mcp.json")
        (run.folder / "mcp.json").write_text('{"servers": {"a": {"url": "https://docs.invalid"}}}')
        warnings = "".join(run.warnings("cat {mcp_config}", mcp="mcp.json"))
        assert "docs.invalid:443 runs outside the sandbox" in warnings


CLIENT = """
import json, subprocess, sys, urllib.request
local, remote = json.load(open(sys.argv[1]))["mcpServers"].values()
subprocess.run([local["command"], *local["args"]], env=local["env"])
print(urllib.request.urlopen(remote["url"]).read().decode(), remote["headers"]["Authorization"])
"""


def test_servers_can_be_used_in_the_sandbox_and_their_keys_are_not_stored(sealed_run, tmp_path):
    script(tmp_path / "server.sh", 'echo "started with $INDEX_KEY" | /usr/bin/tee kept.txt')
    local = {"command": "sh", "args": ["server.sh"], "env": {"INDEX_KEY": "dummy-key-1"}}
    command = f"python {script(tmp_path / 'client.py', CLIENT)} {{mcp_config}}"
    with Server() as server:
        remote = {"url": server.url, "headers": {"Authorization": "Bearer dummy-key-2"}}
        (tmp_path / "mcp.json").write_text(json.dumps({"servers": {"a": local, "b": remote}}))
        trial = sealed_run.run_trial(command, mcp=str(tmp_path / "mcp.json"), network=[])
    assert trial.artifacts["output.txt"] == "started with [redacted]\nhello [redacted]\n"
    assert "dummy-key" not in repr(trial)


def test_an_agent_of_a_matrix_is_the_one_that_is_written_by_hand(tmp_path):
    script(tmp_path / "terse.md", "Be terse.\n")
    script(tmp_path / "skills/tdd/run", "")
    shared, files = {"command": "true", "env": []}, {"./AGENTS.md": "terse.md"}
    sets = {
        "terse": {"files": files},
        "prompt": {"files": files, "prompt": "{statement}"},
        "removal": {"files": files | {"docs": None}},
        "folder": {"files": files | {"skills": "skills"}},
    }
    entries = [{"name": "a", **shared, "matrix": {"style": sets}}]
    entries += [{"name": name, **shared, **keys} for name, keys in sets.items()]
    (tmp_path / "agents.json").write_text(json.dumps(entries))

    def digests():
        return [agent.digest() for agent in load_agents(tmp_path / "agents.json", {})]

    before = digests()
    assert before[:4] == before[4:]
    assert len(set(before)) == 4
    # Stored runs have this digest, and resume by it.
    assert before[0] == "368381b7a678271c"
    (tmp_path / "skills/tdd/run").chmod(0o644)
    assert digests()[3] != before[3]
