"""Keeps keys out of everything that is stored or shown."""

from __future__ import annotations

import base64
import json
import os
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote

import msgspec

from pytest_bakeoff.agents.agent import Agent
from pytest_bakeoff.agents.providers import SECRET_NAME
from pytest_bakeoff.agents.secrets import inline_secrets, secrets_in
from pytest_bakeoff.workspace.objects import ObjectStore
from pytest_bakeoff.workspace.patches import split_patch
from pytest_bakeoff.workspace.scratch import scratch_folder

MARK = "[redacted]"
# A shorter value would match ordinary text.
_SHORTEST = 8


def secrets_of(agent: Agent) -> Iterator[str]:
    """Yield the values to redact: the agent's and its servers', and ours named like keys."""
    yield from inline_secrets(" ".join([agent.config.command or "", *agent.config.args]))
    yield from secrets_in(agent.variables())
    yield from secrets_in(os.environ, by_name_only=True)
    for setup in agent.mcp:
        yield from setup.secrets()


class Redactor:
    def __init__(self, secrets: Iterable[str]) -> None:
        kept = {secret for each in secrets if len(secret := each.strip()) >= _SHORTEST}
        spellings = {spelling for secret in kept for spelling in _spellings(secret)}
        self._spellings = sorted(spellings, key=len, reverse=True)

    def text(self, text: str) -> str:
        for spelling in self._spellings:
            text = text.replace(spelling, MARK)
        return text

    def patch(self, patch: str, store: ObjectStore, tree: str) -> str:
        """Redact a patch. A binary file is compressed, so one with a secret is left out whole."""
        if self._spellings and "\nGIT binary patch\n" in patch:
            with scratch_folder() as folder:
                store = store.fork(folder / "git")
                patched = store.apply(tree, patch)
                patch = "".join(
                    section.decode()
                    if b"\nGIT binary patch\n" not in section
                    or not self._is_in(store.read_text(patched, path))
                    else section.decode().partition("\n")[0] + f"\n{MARK}\n"
                    for path, section in split_patch(patch.encode())
                )
        return self.text(patch)

    def _is_in(self, text: str) -> bool:
        return any(spelling in text for spelling in self._spellings)


def public_config(agent: Agent) -> dict[str, Any]:
    """Return the agent's configuration without its secrets, for storing with results."""
    redactor = Redactor(secrets_of(agent))
    fields = msgspec.to_builtins(agent.config)
    if isinstance(env := fields.get("env"), dict):
        fields["env"] = {name: MARK if SECRET_NAME.search(name) else env[name] for name in env}
    return dict(json.loads(redactor.text(json.dumps(fields))))


def _spellings(secret: str) -> Iterator[str]:
    raw = secret.encode(errors="surrogateescape")
    yield from (secret, json.dumps(secret)[1:-1], quote(raw, safe=""))
    # Whole groups only, so that it matches whatever follows, such as echo's newline.
    yield base64.b64encode(raw[: len(raw) // 3 * 3][:57]).decode()
    # In a patch, each line of a key file has a + before it.
    yield from (line for line in secret.splitlines() if len(line) >= 2 * _SHORTEST)
