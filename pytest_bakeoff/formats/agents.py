"""agents.json: the agents to compare."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import msgspec

from pytest_bakeoff.errors import InputError
from pytest_bakeoff.formats.dates import parse_date
from pytest_bakeoff.formats.limits import AgentLimits
from pytest_bakeoff.formats.reading import Place, read_list
from pytest_bakeoff.formats.records import convert
from pytest_bakeoff.formats.text import problem_with_name

Price = Annotated[float, msgspec.Meta(ge=0, le=1e6)]


class Prices(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """US dollars for 1,000 tokens. Cached tokens cost as much as input unless priced here."""

    input: Price
    output: Price
    cache_read: Price | None = None
    cache_write: Price | None = None


class UsagePaths(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """Dot-paths into the JSON or JSON Lines that an agent prints."""

    input_tokens: str | None = None
    output_tokens: str | None = None
    cache_read_tokens: str | None = None
    cache_write_tokens: str | None = None
    cost_usd: str | None = None


class AgentConfig(msgspec.Struct, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """One agent: a preset or a shell command."""

    format: int = 1
    name: Annotated[str, msgspec.Meta(pattern=r"\S")]
    preset: str | None = None
    command: str | None = None
    program: str | None = None
    args: list[str] = []
    model: str | None = None
    cutoff: str | None = None
    timeout: Annotated[float, msgspec.Meta(gt=0, le=1e6)] = 1800
    limits: AgentLimits = msgspec.field(default_factory=AgentLimits)
    usage: UsagePaths | None = None
    price_per_1k: Prices | None = None
    env: list[str] | dict[str, str] | None = None
    network: list[str] | None = None
    read: list[str] = []
    files: dict[str, str] = {}
    retries: Annotated[int, msgspec.Meta(ge=0, le=20)] = 3
    retry_wait: Annotated[float, msgspec.Meta(ge=0, le=3600)] = 10
    max_parallel: Annotated[int, msgspec.Meta(ge=1, le=10_000)] | None = None


def read_agents(path: Path) -> list[tuple[Place, AgentConfig]]:
    """Read and check agents.json. Return each agent with its place in the file."""
    agents: dict[str, tuple[Place, AgentConfig]] = {}
    for place, value in read_list(path, "agents"):
        agent = convert(value, AgentConfig, place)
        if problem := problem_with_name(agent.name):
            raise place.error(f"the name {agent.name!r} {problem}")
        if agent.name in agents:
            raise place.error(
                f"the name {agent.name!r} is already used on line {agents[agent.name][0].line}. "
                "Give each agent its own."
            )
        if not (agent.preset or (agent.command or "").strip()):
            raise place.error(f"agent {agent.name!r} has no 'preset' and no 'command'. Add one.")
        try:
            parse_date(agent.cutoff or "2000")
        except ValueError as error:
            raise place.error(f"cutoff: {error}") from None
        agents[agent.name] = place, agent
    if not agents:
        raise InputError(f'{path}: no agents. Add one, such as {{"name": "g", "preset": "gold"}}.')
    return list(agents.values())
