"""How an agent is started, and what is read from it afterwards."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pytest_bakeoff.agents.providers import PROVIDER_HOSTS, PROVIDER_VARIABLES, base_url_hosts
from pytest_bakeoff.formats.agents import AgentConfig
from pytest_bakeoff.formats.results import CostBasis
from pytest_bakeoff.sandbox.base import Finished


@dataclass(frozen=True)
class Assignment:
    """One agent's turn at one task."""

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


@dataclass(frozen=True)
class Launch:
    """The process that does an assignment. It starts in the checkout."""

    argv: Sequence[str]
    stdin: str = ""
    variables: Mapping[str, str] = field(default_factory=dict)
    # Values to redact that are in no variable, such as the tokens of a login.
    secrets: Sequence[str] = ()


@dataclass(frozen=True)
class Usage:
    """What an agent used. The four counts do not overlap. None is unknown, which is not 0."""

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
    # Whether it may pass by itself, as a rate limit does.
    transient: bool = False


class Preset:
    """A kind of agent. A subclass sets ``name`` and overrides ``launch``."""

    name: str
    needs_solution = False
    # gitignore patterns for what its program leaves in the checkout.
    litter: Sequence[str] = ()
    # Hosts that its program tries by itself. Refusing them is no sign of cheating.
    idle_hosts: Sequence[str] = ()

    def check(self, config: AgentConfig) -> str | None:
        """What is wrong with a configuration, and the remedy. Asked before any agent starts."""
        return None

    def problem(self, config: AgentConfig, folder: Path) -> str | None:
        """What this machine lacks to run it, such as its program or its key, and the remedy."""
        return None

    def variables(self, config: AgentConfig) -> dict[str, str]:
        """What it is given of the user's environment, with the values of ``env``."""
        return chosen_variables(PROVIDER_VARIABLES if config.env is None else config.env)

    def hosts(self, config: AgentConfig) -> list[str]:
        """What it may reach when the configuration has no ``network``."""
        return [*PROVIDER_HOSTS, *base_url_hosts(self.variables(config))]

    def version_query(self, config: AgentConfig, folder: Path) -> Launch | None:
        """A process that prints its program's version and spends nothing."""
        return None

    def paths(self, config: AgentConfig, folder: Path) -> Sequence[Path]:
        """What it must be able to read: its program's installation, and files that it is given."""
        return ()

    def launch(self, assignment: Assignment) -> Launch:
        raise NotImplementedError

    def usage(self, assignment: Assignment, finished: Finished) -> Usage:
        """Asked however the process ended."""
        return Usage()

    def failure(self, assignment: Assignment, finished: Finished) -> Failure | None:
        """Asked however the process ended."""
        return None


def chosen_variables(wanted: Sequence[str] | Mapping[str, str]) -> dict[str, str]:
    """Names take their values from the user's environment, and a mapping has its own."""
    if isinstance(wanted, Mapping):
        return dict(wanted)
    return {name: os.environ[name] for name in wanted if name in os.environ}
