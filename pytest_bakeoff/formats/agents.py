"""agents.json: the agents to compare."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec

from pytest_bakeoff.errors import InputError
from pytest_bakeoff.formats.dates import parse_date
from pytest_bakeoff.formats.key_lines import Key, keys_in
from pytest_bakeoff.formats.limits import AgentLimits
from pytest_bakeoff.formats.matrix import Matrix, MatrixEntry, Variant
from pytest_bakeoff.formats.reading import Place, read_list, read_text
from pytest_bakeoff.formats.records import convert
from pytest_bakeoff.formats.text import problem_with_name

STATEMENT = "{statement}"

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
    files: dict[str, str | None] = {}
    prompt: str | None = None
    mcp: Annotated[str, msgspec.Meta(pattern=r"\S")] | None = None
    retries: Annotated[int, msgspec.Meta(ge=0, le=20)] = 3
    retry_wait: Annotated[float, msgspec.Meta(ge=0, le=3600)] = 10
    max_parallel: Annotated[int, msgspec.Meta(ge=1, le=10_000)] | None = None
    # Only in the file: each agent that is read from it has none.
    matrix: Matrix | None = None


class AgentEntry(NamedTuple):
    """An agent as agents.json describes it. ``variant`` is None unless it comes from a matrix."""

    place: Place
    config: AgentConfig
    variant: Variant | None = None

    def place_of(self, *path: str) -> Place:
        """Return the place of the axis that sets a key or a part of one, or else the entry's."""
        return self.variant.places.get(path, self.place) if self.variant else self.place

    def error(self, problem: str, *path: str) -> InputError:
        """Return the error for a problem with a key, or with a part of one."""
        return self.place_of(*path).error(f"agent {self.config.name!r}: {problem}")


def read_agents(path: Path) -> list[AgentEntry]:
    """Read and check agents.json. Return its agents, with each matrix expanded."""
    values = list(read_list(path, "agents"))
    file_keys = list(keys_in(read_text(path)))
    for key in file_keys:
        if key.is_repeated and "matrix" in key.path:
            raise Place(path, key.line).error(f"{key.path[-1]!r} is given twice. Remove one.")
    agents: list[AgentEntry] = []
    names: dict[str, Place] = {}
    for place, value in values:
        entries = list(_agents_of(value, place, file_keys))
        experiment = [variant.experiment] if (variant := entries[0].variant) else []
        for name in (*experiment, *(entry.config.name for entry in entries)):
            if name in names:
                raise place.error(
                    f"the name {name!r} is already used on line {names[name].line}. "
                    "Give each agent its own."
                )
            names[name] = place
        for _, agent, _ in entries:
            if not (agent.preset or (agent.command or "").strip()):
                raise place.error(
                    f"agent {agent.name!r} has no 'preset' and no 'command'. Add one."
                )
        agents += entries
    if not agents:
        raise InputError(f'{path}: no agents. Add one, such as {{"name": "g", "preset": "gold"}}.')
    return agents


def _agents_of(value: Any, place: Place, file_keys: Sequence[Key]) -> Iterator[AgentEntry]:
    if not isinstance(value, dict) or value.get("matrix") is None:
        yield AgentEntry(place, _checked(value, place))
        return
    name = _checked(value | {"matrix": None}, place).name
    for keys, variant in MatrixEntry(value, place, file_keys).expand(
        AgentConfig.__struct_fields__, lambda keys, where: _checked(keys | {"name": name}, where)
    ):
        yield AgentEntry(place, _checked(keys, place), variant)


def _checked(value: Any, place: Place) -> AgentConfig:
    """Convert an entry, or the part of one that a value of an axis sets, and check each key."""
    agent = convert(value, AgentConfig, place)
    if problem := problem_with_name(agent.name):
        raise place.error(f"the name {agent.name!r} {problem}")
    try:
        parse_date(agent.cutoff or "2000")
    except ValueError as error:
        raise place.error(f"cutoff: {error}") from None
    if agent.prompt is not None and STATEMENT not in agent.prompt:
        raise place.error(
            f"the 'prompt' of {agent.name!r} has no {STATEMENT}, so the agent would not be told "
            f"its task. Add {STATEMENT} where the task's text belongs."
        )
    return agent
