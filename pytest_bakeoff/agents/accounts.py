"""How an agent CLI reaches its provider: by a key or by a stored login, and at which address."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytest_bakeoff.agents.base import chosen_variables
from pytest_bakeoff.agents.clouds import VERTEX, Cloud
from pytest_bakeoff.agents.providers import Provider, base_url_hosts, host_of
from pytest_bakeoff.formats.agents import AgentConfig


@dataclass(frozen=True)
class Login:
    """Where a CLI stores its login: ``folder/file`` in the home folder."""

    folder: str
    file: str
    # Those that it uses instead of, or beside, its provider's.
    hosts: Sequence[str] = ()
    # A variable by which users move ``folder``.
    moved_by: str = ""
    # The one entry to take, if the file holds the logins of several providers.
    entry: str | None = None
    # The file to read instead of the usual one.
    source: str = ""

    def read(self) -> dict[str, Any] | None:
        folder = Path(os.environ.get(self.moved_by) or Path.home() / self.folder)
        try:
            stored = json.loads(Path(self.source or folder / self.file).read_bytes())
        except (OSError, ValueError):
            return None
        if not isinstance(stored, dict):
            return None
        return {name: stored[name] for name in stored if self.entry in (None, name)} or None

    def copy_to(self, home: Path) -> list[str]:
        """Copy the login into ``home``, and return its tokens for redaction."""
        stored = self.read()
        copy = home / self.folder / self.file
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.touch(0o600)
        copy.write_text(json.dumps(stored))
        return list(_tokens(stored))


class Account:
    """An agent's key or login and base URL, from the user's variables overridden by ``env``."""

    def __init__(self, config: AgentConfig, provider: Provider | None, login: Login | None) -> None:
        self.provider = provider
        self._login = login
        self._named = config.env or ()
        self.variables: dict[str, str] = {}
        for spellings in (provider.keys, provider.base_urls) if provider else ():
            # A key that is meant for one server must not travel beside one for another.
            if not any(name in self._named for name in spellings):
                self.variables |= chosen_variables(spellings)
        self.variables |= chosen_variables(self._named)
        self.variables = {name: value for name, value in self.variables.items() if value}

    @property
    def key(self) -> str | None:
        return _first(self.variables, self.provider.keys) if self.provider else None

    def base_url(self, *, versioned: bool) -> str | None:
        """Return the base URL, if one is set, with or without the API version at its end."""
        if not self.provider or not (url := _first(self.variables, self.provider.base_urls)):
            return None
        version = self.provider.version_path
        return url.rstrip("/").removesuffix(version) + (version if versioned else "")

    @property
    def is_openai(self) -> bool:
        """Whether the server is OpenAI's own. One that imitates it often has only the chat API."""
        return self.chat_url == "https://api.openai.com/v1"

    @property
    def chat_url(self) -> str | None:
        """The base URL for a client of OpenAI's chat API: the user's, or else the provider's."""
        if not self.provider:
            return None
        url = self.base_url(versioned=False)
        if url and not self.provider.version_path:
            return url
        return (url or f"https://{self.provider.host}") + self.provider.chat_path

    @property
    def login(self) -> Login | None:
        """The stored login, if there is no key. It is never sent to another server."""
        if self.key or self.base_url(versioned=False) or not self._login:
            return None
        return self._login if self._login.read() else None

    @property
    def hosts(self) -> list[str]:
        url = self.base_url(versioned=False)
        usual = [self.provider.host] if self.provider and not url else []
        usual += self.login.hosts if self.login else ()
        # The variable of the provider's own base URL may have any name.
        named = filter(None, [*base_url_hosts(self.variables), host_of(url or "")])
        return [*(f"{host}:443" for host in usual), *dict.fromkeys(named)]

    @property
    def switches(self) -> Mapping[str, str]:
        """The variables to set for the run, beside the user's."""
        return {}

    @property
    def problem(self) -> str | None:
        # With other variables or another server, the user may have other means, or need none.
        if not self.provider or self.key or self.login or self.variables:
            return None
        remedy = f"Set {self.provider.keys[0]}"
        if self._login:
            remedy += f", or log in so that ~/{self._login.folder}/{self._login.file} exists"
        return f"it has no key. {remedy}."


class CloudAccount(Account):
    """An account on a cloud platform. The model provider's own key and login are not passed."""

    def __init__(self, config: AgentConfig, cloud: Cloud, switch: Mapping[str, str]) -> None:
        super().__init__(config, None, None)
        self._cloud = cloud
        has_own_key = any(name in self._named for name in cloud.keys)
        wanted = [*cloud.settings, *(() if has_own_key else (*cloud.keys, *cloud.key_parts))]
        variables = {**switch, **chosen_variables(wanted), **chosen_variables(self._named)}
        if cloud is VERTEX:
            # The file is copied to where the SDKs look by default, so its path is not passed.
            name = "GOOGLE_APPLICATION_CREDENTIALS"
            source = variables.pop(name, os.environ.get(name, ""))
            file = "application_default_credentials.json"
            self._login = Login(".config/gcloud", file, moved_by="CLOUDSDK_CONFIG", source=source)
        self.variables = {name: value for name, value in variables.items() if value}

    @property
    def key(self) -> str | None:
        return _first(self.variables, self._cloud.keys)

    @property
    def login(self) -> Login | None:
        # Even beside Google's API key, which only Gemini CLI can use.
        return self._login if self._login and self._login.read() else None

    @property
    def hosts(self) -> list[str]:
        usual = (f"{host}:443" for host in self._cloud.hosts(self.variables))
        return [*usual, *base_url_hosts(self.variables)]

    @property
    def switches(self) -> Mapping[str, str]:
        return self._cloud.switches

    @property
    def problem(self) -> str | None:
        known = (*self._cloud.settings, *self._cloud.key_parts)
        # With other variables or another server, the user may have other means, or need none.
        other_means = base_url_hosts(self.variables) or any(
            name not in known and "_USE_" not in name for name in self._named
        )
        if not (self.key or self.login or other_means):
            return f"it has no credentials for its cloud. {self._cloud.remedy}."
        if not self.hosts and not other_means:
            return "it has no server. Set the variable that names your cloud's resource or URL."
        return None


def _first(variables: Mapping[str, str], names: Sequence[str]) -> str | None:
    return next((variables[name] for name in names if name in variables), None)


def _tokens(stored: Any) -> Iterator[str]:
    if isinstance(stored, dict):
        for name, value in stored.items():
            if not isinstance(value, str):
                yield from _tokens(value)
            elif name.lower().endswith(("token", "key", "secret")) or name in ("access", "refresh"):
                yield value
