"""Agents and assignments without a trial around them."""

import json

from pytest_bakeoff.agents.agent import load_agents
from pytest_bakeoff.agents.base import Assignment
from pytest_bakeoff.registry import Registry

PRESETS = Registry().presets


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return str(path)


def load(folder, **entry):
    (folder / "agents.json").write_text(json.dumps([{"name": "agent", **entry}]))
    return load_agents(folder / "agents.json", PRESETS)[0]


def assign(agent, prompt="Fix it."):
    job_folder = agent.folder / "job"
    for name in ("repo", "home", "io"):
        (job_folder / name).mkdir(parents=True, exist_ok=True)
    paths = (job_folder / "io/prompt.md", job_folder / "repo", job_folder / "home")
    return Assignment(
        agent.config, agent.folder, prompt, *paths, None, agent.mcp_servers, agent.files.paths
    )
