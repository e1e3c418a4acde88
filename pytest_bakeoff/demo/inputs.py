"""Writing the repository, agents and scripts that the demo's commands use."""

from __future__ import annotations

import json
from importlib.resources import files
from pathlib import Path

from pytest_bakeoff.demo.counted_command import CountedCommand
from pytest_bakeoff.demo.history import BUGS, source_of
from pytest_bakeoff.demo.repository import make_repository

# Through env, so that it is the task's Python and not the first on the user's PATH.
# With -IS it starts faster.
_COMMAND = "env python -IS {agents_dir}/agent.py {agents_dir}/playbook.json {model} {prompt}"


def write_inputs(folder: Path) -> None:
    make_repository(folder / "wording")
    # Keeps pytest from taking up the configuration of a folder above.
    (folder / "pytest.ini").write_text("[pytest]\n")
    (folder / "agent.py").write_bytes(files(__package__).joinpath("agent.py").read_bytes())
    documents = {
        "playbook.json": [
            {
                "symptom": bug.message.partition("\n")[0],
                "path": source_of(bug.module),
                "fault": bug.fault,
                "fix": bug.fix,
            }
            for bug in BUGS
        ],
        "agents.json": [
            _agent("reliable", model="careful", price=0.03),
            _agent("erratic", model="hasty", price=0.02) | {"preset": CountedCommand.name},
            _agent("idle", model="idle", price=0.01),
        ],
        "cheaper.json": [_agent("reliable", model="careful-mini", price=0.01)],
    }
    for name, document in documents.items():
        (folder / name).write_text(json.dumps(document, indent=2) + "\n")


def _agent(name: str, *, model: str, price: float) -> dict[str, object]:
    return {
        "name": name,
        "command": _COMMAND,
        "model": model,
        "usage": {"input_tokens": "usage.input", "output_tokens": "usage.output"},
        "price_per_1k": {"input": price, "output": round(5 * price, 2)},
        "env": [],
        "network": [],
    }
