"""The checks of ``bakeoff doctor`` on agents. What a matrix's agents share is checked once."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from pytest_bakeoff.agents.agent import Agent, axis_values
from pytest_bakeoff.agents.base import Launch
from pytest_bakeoff.agents.cli_preset import CliPreset
from pytest_bakeoff.agents.command import ShellCommand, program_of
from pytest_bakeoff.agents.mcp_probe import has_answered, probe
from pytest_bakeoff.agents.versions import run_query, version_in
from pytest_bakeoff.formats.mcp import McpServer
from pytest_bakeoff.formats.text import counted, last_lines, listing, one_line
from pytest_bakeoff.preparation.access_policy import AccessPolicy
from pytest_bakeoff.sandbox.base import Access, Finished, Sandbox
from pytest_bakeoff.sandbox.hosts import parse_host
from pytest_bakeoff.trial.exposure import server_warnings
from pytest_bakeoff.trial.redaction import Redactor, secrets_of

State = Literal["ok", "note", "FAIL"]
_Finding = tuple[State, str]


class Check(NamedTuple):
    state: State
    subject: str
    message: str


def check_agents(agents: Sequence[Agent], sandbox: Sandbox) -> Iterator[Check]:
    """Check every agent. The agents of a matrix that have the same finding share a line."""
    checker = _AgentChecker(sandbox)
    for name, group in groupby(agents, lambda agent: agent.experiment or agent.name):
        grid = list(group)
        if grid[0].axes:
            yield Check("ok", name, _describe_grid(grid))
        found: dict[_Finding, list[Agent]] = {}
        for agent in grid:
            for finding in checker.findings(agent):
                found.setdefault(finding, []).append(agent)
        for (state, message), concerned in found.items():
            yield Check(state, _subject(concerned, grid), message)
    if any(agent.experiment for agent in agents):
        yield Check("ok", "agents", f"{len(agents):,} in all, and each runs every task")


def _describe_grid(grid: Sequence[Agent]) -> str:
    axes = (f"{axis} ({listing(values)})" for axis, values in axis_values(grid).items())
    return f"{counted(len(grid), 'agent')}: {' x '.join(axes)}"


def _subject(concerned: Sequence[Agent], grid: Sequence[Agent]) -> str:
    """Name some of a matrix's agents: by a pattern such as ``claude/*/tdd``, if one fits."""
    if len(concerned) == len(grid):
        return grid[0].experiment or grid[0].name
    shared = {
        axis: values[0] for axis, values in axis_values(concerned).items() if len(values) == 1
    }
    if sum(shared.items() <= (agent.axes or {}).items() for agent in grid) > len(concerned):
        return listing([agent.name for agent in concerned], 3)
    return "/".join(
        [grid[0].experiment or "", *(shared.get(axis, "*") for axis in axis_values(grid))]
    )


class _AgentChecker:
    """Checks agents one by one, and starts each program only once for the same ``read``."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._runs: dict[object, Finished] = {}

    def findings(self, agent: Agent) -> Iterator[_Finding]:
        yield self._check_program(agent)
        if isinstance(agent.config.env, list):
            for name in dict.fromkeys(agent.config.env):
                if not os.environ.get(name):
                    # It may be a key that was written where its name belongs.
                    shown = name if name.isidentifier() and name.isupper() else "a variable"
                    yield "FAIL", f"'env' names {shown}, which is not set. Set it."
        if skills := agent.skills:
            yield "ok", f"its files hold {counted(len(skills), 'skill')}: {listing(skills)}"
        for setup in agent.mcp:
            if setup.problem:
                yield "FAIL", setup.problem
            elif setup.server.command:
                yield self._check_server(agent, setup.server)
        for warning in server_warnings(agent):
            yield "note", warning

    def _check_program(self, agent: Agent) -> _Finding:
        if problem := agent.preset.problem(agent.config, agent.folder):
            return "FAIL", problem
        if query := agent.preset.version_query(agent.config, agent.folder):
            return _check_start(agent, self._run(agent, query))
        if isinstance(agent.preset, ShellCommand):
            return self._check_command(agent)
        return "ok", f"the {agent.preset.name} preset"

    def _check_command(self, agent: Agent) -> _Finding:
        """Look for the command's program without running it, which might cost money."""
        program = program_of(agent.config.command or "", agent.folder)
        if program is None:
            return "note", "its command starts with no plain program to look for"
        script = 'p=$(command -v "$0") && case $p in /*) test -x "$p"; esac'
        if self._run(agent, Launch(["/bin/sh", "-c", script, program])).exit_code:
            remedy = "Install it, make it executable, or correct the command."
            return "FAIL", f"{program} is not found in the sandbox. {remedy}"
        return "ok", f"{program} is found in the sandbox; the command was not run"

    def _check_server(self, agent: Agent, server: McpServer) -> _Finding:
        subject = f"the MCP server {server.name!r}"
        if not self._sandbox.confines:
            return "note", f"{subject} is found. It was not started, as it could reach any host"
        key = (server.command, *server.args, *server.env.items(), tuple(agent.read_paths))
        if key not in self._runs:
            self._runs[key] = probe(server, _access_of(agent), self._sandbox)
        finished = self._runs[key]
        if has_answered(finished):
            return "ok", f"{subject} starts in the sandbox, and answers"
        redactor = Redactor(secrets_of(agent))
        if finished.refused:
            needs = f"{subject} needs {redactor.text(listing(finished.refused))} in order to start"
            if all(_may_reach(agent, host) for host in finished.refused):
                return "note", f"{needs}, so it was not checked"
            return "FAIL", f"{needs}. Install it and name its program, or add that to 'network'."
        said = one_line(last_lines(redactor.text(finished.output), 3), 300)
        return "FAIL", (
            f"{subject} does not answer in the sandbox ({said or finished.ending}). "
            "Correct its command, or if the sandbox hides one of its files, add that to 'read'."
        )

    def _run(self, agent: Agent, launch: Launch) -> Finished:
        key = (*launch.argv, *launch.variables.items(), tuple(agent.read_paths))
        if key not in self._runs:
            self._runs[key] = run_query(launch, _access_of(agent), self._sandbox)
        return self._runs[key]


def _access_of(agent: Agent) -> Access:
    return AccessPolicy().grant(Access(), agent.wanted_paths)


def _may_reach(agent: Agent, host: str) -> bool:
    try:
        return any(parse_host(allowed).covers(parse_host(host)) for allowed in agent.hosts())
    except ValueError:
        return False


def _check_start(agent: Agent, answer: Finished) -> _Finding:
    if answer.exit_code or answer.exceeded:
        message = one_line(answer.exceeded or last_lines(answer.output, 3), 300)
        remedy = "Reinstall it, or if the sandbox hides one of its files, add that to 'read'."
        return "FAIL", f"it does not start in the sandbox ({message}). {remedy}"
    starts = f"version {version_in(answer) or 'unknown'} starts"
    hosts = f"hosts: {', '.join(agent.hosts()) or 'none'}"
    account = agent.preset.account(agent.config) if isinstance(agent.preset, CliPreset) else None
    if account and (account.key or account.login):
        means = "a key" if account.key else "your login"
        return "ok", f"{starts}, with {means}; {hosts}"
    return "note", f"{starts}, with no key that is known; {hosts}"
