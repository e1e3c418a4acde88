"""Asking an agent's program for its version: with an empty home, no keys and no network."""

from __future__ import annotations

import os
import re
import site
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pytest_bakeoff.agents.base import Launch, chosen_variables
from pytest_bakeoff.sandbox import bubblewrap, landlock, unconfined
from pytest_bakeoff.sandbox.base import Access, Finished, Job, Sandbox
from pytest_bakeoff.workspace.scratch import scratch_folder

_VERSION = re.compile(r"\d+\.\d+[\w.+-]{0,40}(?<!\.)")
_TIMEOUT = 120
_version_cache: dict[tuple[str, ...], str | None] = {}


def look_up_version(query: Launch, readable: Sequence[Path]) -> str | None:
    """Return a program's version. It is queried once, in the strongest built-in sandbox."""
    command = tuple(query.argv)
    if command not in _version_cache:
        offers = (module.bakeoff_sandboxes() for module in (bubblewrap, landlock, unconfined))
        sandbox = next(each for offer in offers for each in offer if each.problem() is None)
        _version_cache[command] = version_in(run_query(query, Access(readable=readable), sandbox))
    return _version_cache[command]


def run_query(
    query: Launch, access: Access, sandbox: Sandbox, timeout: float = _TIMEOUT
) -> Finished:
    """Run a query in a sandbox, with an empty home folder and no keys."""
    with scratch_folder() as home:
        variables = {
            **chosen_variables(["PATH", "LD_LIBRARY_PATH"]),
            **dict.fromkeys(["HOME", "TMPDIR"], os.fspath(home)),
            "PYTHONUSERBASE": site.getuserbase(),
            **query.variables,
        }
        access = replace(access, writable=[home])
        return sandbox.run(Job(query.argv, home, variables, timeout, access=access))


def version_in(answer: Finished) -> str | None:
    found = _VERSION.search(answer.stdout) if answer.exit_code == 0 else None
    return found[0] if found else None
