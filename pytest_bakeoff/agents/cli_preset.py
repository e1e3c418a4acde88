"""The base class and helpers for presets that run an agent CLI."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pytest_bakeoff.agents.accounts import Account, CloudAccount, Login
from pytest_bakeoff.agents.base import Assignment, Failure, Launch, Preset, Usage, chosen_variables
from pytest_bakeoff.agents.clouds import Cloud
from pytest_bakeoff.agents.failures import classify, classify_final_error
from pytest_bakeoff.agents.list_prices import list_price
from pytest_bakeoff.agents.programs import find_program
from pytest_bakeoff.agents.providers import PROVIDERS, Provider
from pytest_bakeoff.agents.usage import text_at, total_at
from pytest_bakeoff.errors import InputError
from pytest_bakeoff.formats.agents import AgentConfig
from pytest_bakeoff.formats.flags import Flag
from pytest_bakeoff.formats.results import ErrorEvidence
from pytest_bakeoff.formats.text import last_lines, one_line
from pytest_bakeoff.sandbox.base import Finished
from pytest_bakeoff.sandbox.installations import installation_of, which

_LARGEST_FILE = 64 * 2**20


@dataclass(frozen=True)
class Transcript:
    """The usage and errors parsed from a CLI's output."""

    usage: Usage = field(default_factory=Usage)
    # Whether the model replied at least once.
    answered: bool = False
    # The error that ended the run, and its HTTP status.
    error: str = ""
    status: float | None = None
    # Whether some calls may be missing from the usage.
    partial: bool = False
    # Each model's share of the usage, by which it is priced if the CLI gives no cost.
    by_model: Mapping[str, Usage] = field(default_factory=dict)
    # The tools that the CLI did not let the model use.
    denied: Sequence[str] = ()
    # The MCP servers that the CLI says it could not start.
    failed_servers: Sequence[str] = ()


class CliPreset(Preset):
    """A preset for an agent CLI.

    A subclass names its program and provider, and overrides ``invoke`` and ``read``.
    """

    program: str
    # The command that installs it.
    install: str
    # None if the agent's model names it, as PROVIDER/MODEL.
    provider: Provider | None = None
    # What it calls a provider, where that differs from our name.
    provider_names: Mapping[str, str] = {}
    login: Login | None = None
    # The clouds that it can use, by the variable that turns each on or by the model's prefix.
    cloud_variables: Mapping[str, Cloud] = {}
    cloud_prefixes: Mapping[str, Cloud] = {}
    # Other programs that it starts, and how to install each.
    requires: Mapping[str, str] = {}
    # Environment variables that are set for every run of the program.
    switches: Mapping[str, str] = {}
    version_args: Sequence[str] = ("--version",)
    # "wording" if ``read`` finds the error in plain text, where the model's words also appear.
    error_evidence: ErrorEvidence = "structured"

    def invoke(self, assignment: Assignment, account: Account) -> Launch:
        """Return the launch. The caller adds the program and the user's ``args`` to ``argv``."""
        raise NotImplementedError

    def read(self, assignment: Assignment, finished: Finished) -> Transcript:
        """Parse the CLI's output. Called however the process ended."""
        raise NotImplementedError

    def account(self, config: AgentConfig) -> Account:
        provider = self.provider_of(config)
        return self.cloud_account(config) or Account(config, provider, self.login)

    def cloud_account(self, config: AgentConfig) -> CloudAccount | None:
        """Return the account on the cloud that the model or a variable chooses, if any."""
        if cloud := self.cloud_prefixes.get((config.model or "").partition("/")[0]):
            return CloudAccount(config, cloud, {})
        named = config.env or ()
        direct = (*self.provider.keys, *self.provider.base_urls) if self.provider else ()
        # What the entry chooses overrides what the user's shell happens to have set.
        has_chosen = any(name in named for name in (*direct, *self.cloud_variables))
        variables = chosen_variables(named if has_chosen else list(self.cloud_variables))
        for name, cloud in self.cloud_variables.items():
            if variables.get(name, "").lower() in ("1", "true", "yes", "on"):
                return CloudAccount(config, cloud, {name: variables[name]})
        return None

    def provider_of(self, config: AgentConfig) -> Provider | None:
        return self.provider or self._provider_named((config.model or "").partition("/")[0])

    def _provider_named(self, prefix: str) -> Provider | None:
        theirs = {self.provider_names.get(name, name): each for name, each in PROVIDERS.items()}
        return theirs.get(prefix)

    def check(self, config: AgentConfig) -> str | None:
        if config.command:
            return f"{self.name!r} runs no 'command'. Use 'program' and 'args', or drop the preset."
        if any("\0" in word for word in (*config.args, config.program or "", config.model or "")):
            return "an argument holds a NUL character. Remove it."
        arranged = config.model and (config.network is not None or self.hosts(config))
        if not (self.provider_of(config) or self.cloud_account(config) or arranged):
            names = (self.provider_names.get(name, name) for name in PROVIDERS)
            known = ", ".join([*names, *self.cloud_prefixes])
            return (
                f"{self.name!r} needs a 'model' written PROVIDER/MODEL, with one of: {known}. "
                "For another provider, add its key to 'env' and its host to 'network'."
            )
        return None

    def problem(self, config: AgentConfig, folder: Path) -> str | None:
        if self._command(config, folder):
            return self.account(config).problem or self._missing_requirement()
        if config.program:
            return f"its 'program', {config.program}, is missing or not executable. Correct it."
        return f"{self.program} is not on PATH. Run `{self.install}`, or name it in 'program'."

    def variables(self, config: AgentConfig) -> dict[str, str]:
        return self.account(config).variables

    def hosts(self, config: AgentConfig) -> list[str]:
        return self.account(config).hosts

    def version_query(self, config: AgentConfig, folder: Path) -> Launch | None:
        command = self._command(config, folder)
        return Launch([*command, *self.version_args], variables=self.switches) if command else None

    def paths(self, config: AgentConfig, folder: Path) -> list[Path]:
        programs = map(which, [*(self._command(config, folder) or ()), *self.requires])
        named = (Path(word.rpartition("=")[2]) for word in _args(config, folder))
        return [
            *(path for program in programs if program for path in installation_of(program)),
            *(path for path in named if path.is_absolute() and os.path.isfile(path)),
        ]

    def launch(self, assignment: Assignment) -> Launch:
        config, folder = assignment.config, assignment.config_folder
        if problem := self.problem(config, folder):
            raise InputError(f"the agent cannot be started: {problem}")
        account = self.account(config)
        own = self.invoke(assignment, account)
        return Launch(
            [*(self._command(config, folder) or ()), *own.argv, *_args(config, folder)],
            own.stdin,
            {**self.switches, **account.switches, **own.variables},
            [*own.secrets, *(account.login.copy_to(assignment.home) if account.login else ())],
        )

    def usage(self, assignment: Assignment, finished: Finished) -> Usage:
        transcript = self.read(assignment, finished)
        usage, config = transcript.usage, assignment.config
        if config.price_per_1k and usage.input_tokens is not None:
            # A CLI only knows list prices. The user knows what is paid.
            usage = replace(usage, cost_usd=None, cost_basis=None)
        elif usage.cost_usd is None:
            shares = transcript.by_model or {config.model or "": usage}
            costs = [list_price(share, model) for model, share in shares.items()]
            if None not in costs:
                cost = round(sum(filter(None, costs)), 10)
                usage = replace(usage, cost_usd=cost, cost_basis="estimate")
        return replace(usage, cost_basis="lower-bound") if transcript.partial else usage

    def failure(self, assignment: Assignment, finished: Finished) -> Failure | None:
        transcript = self.read(assignment, finished)
        if transcript.error or transcript.status:
            final = classify_final_error(transcript.error, transcript.status)
            # An error of no known kind may not be what ended a run that we stopped.
            ended_work = transcript.answered and not finished.exceeded
            if final and (ended_work or classify(transcript.error, transcript.status)):
                return replace(final, evidence=self.error_evidence)
        if transcript.answered or finished.exceeded or not (finished.exit_code or transcript.error):
            return None
        words = transcript.error or last_lines(finished.stderr.strip() or finished.stdout, 3)
        if known := classify(words):
            return replace(known, evidence="wording")
        words = one_line(words.replace(str(assignment.home.parent), "..."), 300)
        return Failure(
            f"{self.program} ended before the model answered ({words}). "
            "Check 'model' and 'args', and run `bakeoff doctor`."
        )

    def flags(self, assignment: Assignment, finished: Finished) -> list[Flag]:
        transcript, flags = self.read(assignment, finished), []
        if denied := ", ".join(dict.fromkeys(transcript.denied)):
            flags.append(Flag("tool-denied", f"{self.program} refused calls of {denied}"))
        if failed := ", ".join(dict.fromkeys(transcript.failed_servers)):
            flags.append(Flag("mcp-failed", f"{self.program} could not use {one_line(failed)}"))
        return flags

    def _missing_requirement(self) -> str | None:
        for name, remedy in self.requires.items():
            if not which(name):
                return f"{self.program} needs {name}, which is not on PATH. {remedy}"
        return None

    def _command(self, config: AgentConfig, folder: Path) -> list[str] | None:
        name = config.program or self.program
        return find_program(name.replace("{agents_dir}", str(folder)), folder)


def _args(config: AgentConfig, folder: Path) -> list[str]:
    return [word.replace("{agents_dir}", str(folder)) for word in config.args]


def option(flag: str, value: str | None) -> list[str]:
    return [flag, value] if value else []


def of_type(events: Iterable[Any], *types: str) -> list[Any]:
    return [event for event in events if text_at(event, "type") in types]


def count(documents: Sequence[Any], *paths: str, less: Sequence[str] = ()) -> int | None:
    """Sum the token counts at ``paths``, minus those at ``less``. None if ``paths`` have none."""
    totals = [total for path in paths if (total := total_at(documents, path)) is not None]
    included = sum(total_at(documents, path) or 0 for path in less)
    return max(round(sum(totals) - included), 0) if totals else None


def with_cost(usage: Usage, cost: float | None) -> Usage:
    """Add a reported cost to the usage.

    A cost of 0 with tokens spent is ignored: CLIs report that for a model they cannot price.
    """
    if cost is None or (cost == 0 and (usage.input_tokens or usage.output_tokens)):
        return usage
    return replace(usage, cost_usd=round(cost, 10), cost_basis="reported")


def write_file(path: Path, text: str) -> str:
    """Write a file, and return its path for use as an argument."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return str(path)


def read_file(folder: Path, name: str | Path) -> str:
    """Return the start of a file, or "" if the agent removed it or made it a link or a pipe."""
    path = folder.parent.resolve() / folder.name / name
    try:
        if Path(os.path.realpath(path)) != path or not path.is_file():
            return ""
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as stream:
            return stream.read(_LARGEST_FILE).decode(errors="replace")
    except OSError:
        return ""
