"""Writing the repository, agents and scripts that the demo's commands use."""

from __future__ import annotations

import json
from importlib.resources import files
from pathlib import Path

from pytest_bakeoff.demo.history import BUGS, HISTORY, source_of
from pytest_bakeoff.demo.repository import make_repository

# Through env, so that it is the task's Python and not the first on the user's PATH.
# With -IS it starts faster.
_COMMAND = (
    "env python -IS {agents_dir}/agent.py {agents_dir}/playbook.json "
    "{model} {trajectory_file} {prompt}"
)
_SHORT_SKILL = """\
---
name: debugging
description: Use this to fix a bug.
---
Change as little as you can.
"""
_SKILL = _SHORT_SKILL + "Reproduce the bug before you edit anything.\n"


def write_inputs(folder: Path) -> None:
    make_repository(folder / "wording", HISTORY)
    playbook = [
        {
            "symptom": bug.message.partition("\n")[0],
            "path": source_of(bug.module),
            "fault": bug.fault,
            "fix": bug.fix,
            "easy_for": bug.easy_for,
        }
        for bug in BUGS
    ]
    texts = {
        # Keeps pytest from taking up the configuration of a folder above.
        "pytest.ini": "[pytest]\n",
        "agent.py": files(__package__).joinpath("agent.py").read_text("utf-8"),
        "playbook.json": json.dumps(playbook, indent=2) + "\n",
        "skills/debugging/SKILL.md": _SKILL,
        "short-skills/debugging/SKILL.md": _SHORT_SKILL,
        "agents.json": _agents("skills"),
        "shortened.json": _agents("short-skills"),
    }
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")


def _agents(skills: str) -> str:
    matrix = {
        "model": {
            "small": {"model": "small", "price_per_1k": {"input": 0.03, "output": 0.15}},
            "large": {"model": "large", "price_per_1k": {"input": 0.15, "output": 0.75}},
        },
        "skill": {"off": {}, "on": {"files": {".claude/skills": skills}}},
    }
    entry = {"name": "script", "command": _COMMAND, "env": [], "network": [], "matrix": matrix}
    return json.dumps([entry], indent=2) + "\n"
