"""The preset interface: how an agent is started, and what is read from it afterwards."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pytest_bakeoff.agents.providers import PROVIDER_HOSTS, PROVIDER_VARIABLES, base_url_hosts
from pytest_bakeoff.formats.agents import AgentConfig
from pytest_bakeoff.formats.flags import Flag
from pytest_bakeoff.formats.mcp import McpServer
from pytest_bakeoff.formats.results import CostBasis, ErrorEvidence
from pytest_bakeoff.formats.trajectory import Step
from pytest_bakeoff.sandbox.base import Finished


@dataclass(frozen=True)
class Assignment:
    """The inputs for one run of an agent on a task."""

    config: AgentConfig
    # The folder of agents.json.
    config_folder: Path
    prompt: str
    prompt_file: Path
    checkout: Path
    # Empty, and the agent's own. A preset may write files into it.
    home: Path
    # The held-out patch, for a preset that ``needs_solution``.
    solution: str | None = None
    # The servers of the agent's ``mcp``, for a preset that ``takes_mcp``.
    mcp_servers: Sequence[McpServer] = ()
    # The paths in the checkout that the agent's ``files`` supply.
    own_files: Collection[str] = ()


@dataclass(frozen=True)
class Launch:
    """The command line, input and variables that start an agent in its checkout."""

    argv: Sequence[str]
    stdin: str = ""
    variables: Mapping[str, str] = field(default_factory=dict)
    # Values to redact that are in no variable, such as the tokens of a login.
    secrets: Sequence[str] = ()


@dataclass(frozen=True)
class Usage:
    """An agent's tokens and cost. The four counts do not overlap. None means unknown."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    cost_usd: float | None = None
    cost_basis: CostBasis | None = None


@dataclass(frozen=True)
class Failure:
    """A failure that is not the agent's work, such as a refused key. It is not scored."""

    # What happened and how to mend it. The same words each time, so that repeats can be counted.
    reason: str
    # Whether a retry may succeed, as after a rate limit.
    transient: bool = False
    # With "wording", the agent may have printed it, so a patch that resolves the task still counts.
    evidence: ErrorEvidence = field(default="structured", compare=False)
    # Whether the agent's next trials would fail too, as at a weekly limit.
    stops_agent: bool = False


class Preset:
    """A kind of agent. A subclass sets ``name`` and overrides ``launch``."""

    name: str
    needs_solution = False
    # gitignore patterns for what its program leaves in the checkout.
    litter: Sequence[str] = ()
    # Files of a project that its program edits by itself. A patch has them only if the fix does.
    rewritten: Sequence[str] = ()
    # Hosts that its program tries by itself. Refusing them is no sign of cheating.
    idle_hosts: Sequence[str] = ()
    # Paths to remove from the checkout: a project's settings that its program cannot ignore.
    withheld: Sequence[str] = ()
    # Whether ``launch`` loads the assignment's MCP servers. If not, ``mcp`` is refused.
    takes_mcp = False
    # How the names of an MCP server's tools start in ``steps``.
    mcp_tool_prefix = "mcp__{server}__"
    # The tools that start a subagent whose steps are missing from ``steps``.
    opaque_tools: Sequence[str] = ()

    def check(self, config: AgentConfig) -> str | None:
        """Return what is wrong with a configuration, with the remedy.

        Called before any agent starts.
        """
        return None

    def problem(self, config: AgentConfig, folder: Path) -> str | None:
        """Return what this machine lacks to run the agent, with the remedy, or None."""
        return None

    def variables(self, config: AgentConfig) -> dict[str, str]:
        """Return the environment variables to give the agent, including those in ``env``."""
        return chosen_variables(PROVIDER_VARIABLES if config.env is None else config.env)

    def hosts(self, config: AgentConfig) -> list[str]:
        """Return the hosts that the agent may reach if its configuration has no ``network``."""
        return [*PROVIDER_HOSTS, *base_url_hosts(self.variables(config))]

    def version_query(self, config: AgentConfig, folder: Path) -> Launch | None:
        """Return a command that prints the program's version at no cost, or None."""
        return None

    def paths(self, config: AgentConfig, folder: Path) -> Sequence[Path]:
        """Return the paths that the agent must read: its installation and the files it is given."""
        return ()

    def launch(self, assignment: Assignment) -> Launch:
        """Return the command that runs the agent on an assignment."""
        raise NotImplementedError

    def usage(self, assignment: Assignment, finished: Finished) -> Usage:
        """Return the tokens and cost of a run. Called however the process ended."""
        return Usage()

    def steps(self, assignment: Assignment, finished: Finished) -> Sequence[Step] | None:
        """Return the model's replies in a run, or None if they are unknown.

        Called however the process ended. The caller adds the prompt and the totals, and redacts.
        """
        return None

    def flags(self, assignment: Assignment, finished: Finished) -> Sequence[Flag]:
        """Return remarks on a run, to store with its result."""
        return ()

    def failure(self, assignment: Assignment, finished: Finished) -> Failure | None:
        """Return the failure that makes a run unscorable, or None.

        Called however the process ended.
        """
        return None


def chosen_variables(wanted: Sequence[str] | Mapping[str, str]) -> dict[str, str]:
    """Return the named variables from the user's environment, or a mapping's own values."""
    if isinstance(wanted, Mapping):
        return dict(wanted)
    return {name: os.environ[name] for name in wanted if name in os.environ}
