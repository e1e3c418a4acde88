"""The agents of a run: each configuration joined with the preset that carries it out."""

from __future__ import annotations

import os
import re
import shutil
import site
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice
from pathlib import Path

import msgspec

from pytest_bakeoff.agents.base import Preset, chosen_variables
from pytest_bakeoff.agents.command import ShellCommand
from pytest_bakeoff.agents.instruction_files import FilesError, InstructionFiles
from pytest_bakeoff.agents.mcp_setup import McpSetup, set_up_servers
from pytest_bakeoff.agents.providers import CA_BUNDLE_VARIABLES, SECRET_NAME, searches_the_web
from pytest_bakeoff.agents.versions import look_up_version
from pytest_bakeoff.errors import suggest
from pytest_bakeoff.formats.agents import AgentConfig, read_agents
from pytest_bakeoff.formats.matrix import Variant
from pytest_bakeoff.formats.mcp import McpServer
from pytest_bakeoff.formats.reading import Place, resolve_path
from pytest_bakeoff.formats.records import digest
from pytest_bakeoff.sandbox.hosts import parse_host
from pytest_bakeoff.sandbox.installations import installation_of, shebang

_SCRIPTS = (".py", ".sh", ".js", ".mjs", ".ts", ".md", ".j2", ".toml", ".yaml", ".yml")
_MAX_FILES = 500
_CODE_HOST = re.compile(
    r"(^|\.)((github|githubcopilot|gitlab|deepwiki|sourcegraph)\.com"
    r"|bitbucket\.org|gitmcp\.io|grep\.app):"
)


@dataclass(frozen=True)
class Agent:
    """An agent of agents.json, with the preset that runs it."""

    config: AgentConfig
    preset: Preset
    place: Place
    files: InstructionFiles
    mcp: Sequence[McpSetup]
    variant: Variant | None

    @property
    def name(self) -> str:
        return self.config.name

    @cached_property
    def folder(self) -> Path:
        """The folder of agents.json."""
        return self.place.path.resolve().parent

    @property
    def experiment(self) -> str | None:
        """The name of the entry whose matrix it comes from."""
        return self.variant.experiment if self.variant else None

    @property
    def axes(self) -> dict[str, str] | None:
        """The name of its value on each axis of that matrix, in the file's order."""
        return self.variant.axes if self.variant else None

    @property
    def matrix_index(self) -> int | None:
        return self.variant.index if self.variant else None

    @property
    def parallel_group(self) -> str:
        """A name for the agents whose trials count together against their ``max_parallel``."""
        return self.variant.parallel_group if self.variant else self.name

    @property
    def skills(self) -> list[str]:
        """The names of the skills that its ``files`` lay in."""
        return sorted(set(self.files.skill_names.values()))

    @property
    def mcp_servers(self) -> list[McpServer]:
        """Its MCP servers, ready to start in the sandbox with the checkout as their folder."""
        return [setup.server for setup in self.mcp]

    def digest(self) -> str:
        """Return a hash of what can affect the agent's work.

        Keys and retry settings are left out.
        """
        return self._digest

    @cached_property
    def _digest(self) -> str:
        fields = msgspec.to_builtins(self.config)
        for key in ("name", "cutoff", "retries", "retry_wait", "max_parallel"):
            fields.pop(key, None)
        if isinstance(self.config.env, dict):
            fields["env"] = {
                name: None if SECRET_NAME.search(name) else value
                for name, value in self.config.env.items()
            }
        if self.config.mcp:
            fields["mcp"] = {setup.server.name: setup.public_entry() for setup in self.mcp}
        models = {name: value for name, value in self.variables().items() if "MODEL" in name}
        contents = [path.read_bytes() for path in islice(self._own_files(), _MAX_FILES)]
        return digest(fields, self.files.for_digest(), models, contents)

    def _own_files(self) -> Iterator[Path]:
        """Yield the agent's scripts and prompts beside agents.json, but not its data files."""
        for wanted in dict.fromkeys(self.wanted_paths):
            if self.folder in wanted.parents:
                is_folder = wanted in self.read_paths and wanted.is_dir()
                for path in sorted(wanted.rglob("*")) if is_folder else [wanted]:
                    is_small = path.is_file() and path.stat().st_size < 2**20
                    if is_small and (
                        path in self.read_paths or path.suffix in _SCRIPTS or shebang(path)
                    ):
                        yield path

    def variables(self) -> dict[str, str]:
        """Return the environment variables that the agent is given."""
        return {
            **chosen_variables(CA_BUNDLE_VARIABLES),
            # So that a program installed with `pip --user` finds its packages without the home.
            "PYTHONUSERBASE": site.getuserbase(),
            **self.preset.variables(self.config),
        }

    def hosts(self) -> list[str]:
        """Return the hosts that the agent may reach, which include its remote MCP servers."""
        network = self.config.network
        own = self.preset.hosts(self.config) if network is None else network
        return [*own, *dict.fromkeys(s.host for s in self.mcp if s.host and s.host not in own)]

    def problem(self) -> str | None:
        """Return what this machine lacks to run the agent, with the remedy, or None."""
        of_servers = (setup.problem for setup in self.mcp if setup.problem)
        return self.preset.problem(self.config, self.folder) or next(of_servers, None)

    def version(self) -> str | None:
        """Return the version of the agent's program, if its preset can query it."""
        return self._version

    @cached_property
    def _version(self) -> str | None:
        query = self.preset.version_query(self.config, self.folder)
        return None if query is None else look_up_version(query, self.wanted_paths)

    @cached_property
    def read_paths(self) -> list[Path]:
        return [resolve_path(path, self.folder) for path in self.config.read]

    @cached_property
    def wanted_paths(self) -> list[Path]:
        """The paths that the agent asks to read. The run's access policy may refuse some."""
        programs = [path for path in self.read_paths if shutil.which(path)]
        return [
            *self.preset.paths(self.config, self.folder),
            *self.read_paths,
            *(path for setup in self.mcp for path in setup.paths),
            *(path for program in programs for path in installation_of(program)),
            *(Path(os.environ[name]) for name in CA_BUNDLE_VARIABLES if os.environ.get(name)),
        ]


def axis_values(agents: Sequence[Agent]) -> dict[str, list[str]]:
    """Return the values that these agents of one matrix have on each axis."""
    rows = [agent.axes or {} for agent in agents]
    return {axis: list(dict.fromkeys(row[axis] for row in rows)) for axis in rows[0]}


def load_agents(path: Path, presets: Mapping[str, Preset]) -> list[Agent]:
    """Read agents.json and the files that it names. Raise InputError for any fault in them."""
    folder = path.resolve().parent
    # The agents of a matrix mostly name the same files.
    files_of = cache(lambda pairs, withheld: InstructionFiles(dict(pairs), folder, withheld))
    servers_of = cache(lambda name: _read_servers(name, folder))
    agents = []
    for entry in read_agents(path):
        place, config, variant = entry
        if config.preset is not None and config.preset not in presets:
            remedy = suggest(config.preset, presets)
            raise entry.place_of("preset").error(f"unknown preset {config.preset!r}. {remedy}")
        preset = ShellCommand() if config.preset is None else presets[config.preset]
        if config.mcp and not preset.takes_mcp:
            remedy = "Remove 'mcp', or choose another preset."
            raise entry.error(f"the preset {preset.name!r} cannot use MCP servers. {remedy}", "mcp")
        try:
            files = files_of(tuple(config.files.items()), tuple(preset.withheld))
        except FilesError as error:
            raise entry.error(str(error), "files", error.target) from None
        try:
            servers = servers_of(config.mcp)
        except ValueError as error:
            raise entry.error(str(error), "mcp") from None
        agent = Agent(config, preset, place, files, servers, variant)
        if problem := preset.check(config) or _problem_with_access(agent):
            raise entry.error(problem)
        for written, found in zip(config.read, agent.read_paths, strict=True):
            if not found.exists():
                problem = f"'read' names {found}, which does not exist. Correct the path."
                raise entry.error(problem, "read", written)
        agents.append(agent)
    return agents


def _read_servers(name: str | None, folder: Path) -> list[McpSetup]:
    if name is None:
        return []
    if not os.path.isfile(path := resolve_path(name, folder)):
        raise ValueError(f"'mcp' names {path}, which is no file. Correct the path.")
    return set_up_servers(path)


def _problem_with_access(agent: Agent) -> str | None:
    if (model := agent.config.model) and searches_the_web(model):
        return (
            f"the model {model!r} searches the web from its provider's servers, where no sandbox "
            "can keep it from finding the fix. Choose a model without search."
        )
    for source, folder in agent.files.found_in_folders:
        if source.name == agent.place.path.name and source.parent == agent.folder:
            return f"'files' names {folder}, which holds {source.name}. Name a narrower folder."
    for setup in agent.mcp:
        if setup.host and _CODE_HOST.search(setup.host) and agent.config.network is None:
            return (
                f"the MCP server {setup.server.name!r} is at {setup.host}, which serves source "
                "code, so the agent could read the fix. Remove it, or if your repository is not "
                "there, list the agent's hosts in 'network'."
            )
    for entry in agent.config.network or []:
        try:
            parse_host(entry)
        except ValueError as error:
            return f"in 'network': {error}"
    return None
