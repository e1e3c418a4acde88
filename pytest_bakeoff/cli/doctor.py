"""Check git, the sandboxes, interpreters and servers, and that each agent starts and has its key.

That includes every agent of a matrix, and their local MCP servers.
It spends nothing and reaches no host, so it cannot tell whether a key is valid.

example:
  bakeoff doctor --agents agents.json
"""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from pathlib import Path

from pytest_bakeoff.agents.agent import Agent, load_agents
from pytest_bakeoff.cli.arguments import file_path
from pytest_bakeoff.cli.doctor_agents import Check, check_agents
from pytest_bakeoff.errors import BakeoffError
from pytest_bakeoff.formats.settings import read_settings
from pytest_bakeoff.formats.text import printable
from pytest_bakeoff.git import Git, to_text
from pytest_bakeoff.registry import Registry, look_up
from pytest_bakeoff.sandbox.base import Sandbox
from pytest_bakeoff.services.servers import SERVERS, install_command

_DEFAULT_AGENTS = Path("agents.json")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--agents", type=file_path, metavar="FILE", help="the agents (default: agents.json, if any)"
    )
    parser.add_argument(
        "--sandbox", default="auto", metavar="NAME", help="the sandbox to use (default: auto)"
    )


def run(arguments: argparse.Namespace) -> int:
    registry = Registry()
    path = arguments.agents or (_DEFAULT_AGENTS if _DEFAULT_AGENTS.exists() else None)
    agents = load_agents(path, registry.presets) if path else []
    failed = False
    for check in _checks(registry, arguments.sandbox, agents):
        print(printable(f"{check.state:<4}  {check.subject:<14}  {check.message}"), flush=True)
        failed = failed or check.state == "FAIL"
    return int(failed)


def _checks(registry: Registry, wanted: str, agents: list[Agent]) -> Iterator[Check]:
    sandbox = (
        registry.choose_sandbox()
        if wanted == "auto"
        else look_up("sandbox", wanted, registry.sandboxes)
    )
    yield _check_git()
    for each in registry.sandboxes.values():
        if each is sandbox or each.confines:
            yield _check_sandbox(each, chosen=each is sandbox)
    for language in registry.languages:
        if toolchain := language.packaging.check_toolchain():
            yield Check("ok" if toolchain.usable else "FAIL", language.name, toolchain.message)
    yield from _check_services()
    if not agents:
        yield Check("note", "agents", "there is no agents.json here. Run `bakeoff init`.")
    elif sandbox.problem() is None:
        yield from check_agents(agents, sandbox)


def _check_git() -> Check:
    try:
        version = to_text(Git.with_user_settings().run("--version"))
    except (BakeoffError, OSError):
        return Check("FAIL", "git", "it is not on PATH, or does not start. Install it.")
    return Check("ok", "git", version.strip().removeprefix("git version "))


def _check_sandbox(sandbox: Sandbox, *, chosen: bool) -> Check:
    if problem := sandbox.problem():
        return Check("FAIL" if chosen else "note", sandbox.name, problem)
    message = "the sandbox in use" if chosen else "also works"
    gaps = f" ({sandbox.gaps})" if sandbox.gaps else ""
    return Check("ok" if sandbox.confines else "note", sandbox.name, message + gaps)


def _check_services() -> Iterator[Check]:
    """Look for each kind of server. A missing one fails only if the settings here ask for it."""
    wanted = {service.kind for service in read_settings(Path.cwd()).services.values()}
    for kind, server in SERVERS.items():
        if program := server.find():
            yield Check("ok", kind, str(program))
        elif kind in wanted:
            remedy = f"Run `{install_command(kind)}`."
            yield Check(
                "FAIL", kind, f"your settings need {server.title}, which is not installed. {remedy}"
            )
        else:
            yield Check(
                "note", kind, f"not installed. If tests need it, run `{install_command(kind)}`."
            )
