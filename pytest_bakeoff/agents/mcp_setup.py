"""Makes the servers of an MCP file ready for the sandbox: their programs, hosts and secrets."""

from __future__ import annotations

import io
import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import unquote, urlsplit

import msgspec

from pytest_bakeoff.agents.programs import find_program
from pytest_bakeoff.agents.providers import SECRET_NAME, host_of
from pytest_bakeoff.agents.secrets import inline_secrets, secrets_in, url_passwords
from pytest_bakeoff.formats.mcp import McpEntry, McpServer, read_mcp_file
from pytest_bakeoff.formats.reading import Place, read_text, resolve_path
from pytest_bakeoff.sandbox.hosts import parse_host
from pytest_bakeoff.sandbox.installations import installation_of, which

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+|/)(?::-([^}]*))?\}")
# What editors fill in. A server starts in the checkout, so that is its workspace.
_EDITOR_VARIABLES = {
    "workspaceFolder": ".",
    "CLAUDE_PROJECT_DIR": ".",
    "workspaceFolderBasename": "repo",
    "userHome": "~",
    "pathSeparator": "/",
    "/": "/",
}
_EDITOR_FOLDERS = (".vscode", ".cursor")
_CREDENTIAL_NAME = re.compile(r"(?i)(^|_)(AUTH|AUTHORIZATION|COOKIE|PAT)($|_)")
# Some hosted servers have the key in their path.
_KEY_IN_PATH = re.compile(r"(?<=/)(?=[^/]*\d)[\w=-]{24,}(?=/|$)")


class McpSetup:
    """One server of an MCP file, with its variables filled in and its program found."""

    def __init__(self, name: str, entry: McpEntry, place: Place) -> None:
        self.place = place
        # What it must read in order to start, and those of them that its entry names.
        self.paths: list[Path] = []
        self.named_paths: list[Path] = []
        # Folders that it is pointed at by an absolute path. They are not made readable.
        self.named_folders: list[Path] = []
        self.host: str | None = None
        # What this machine lacks to start it, with the remedy.
        self.problem: str | None = None
        self._name = name
        self._entry = entry
        self._used_variables: dict[str, str] = {}
        folder = place.path.parent
        self._folder = folder.parent if folder.name in _EDITOR_FOLDERS else folder
        self.server = self._remote(entry.url) if entry.url else self._local(entry.command or "")

    def secrets(self) -> Iterator[str]:
        """Yield the values to redact."""
        server = self.server
        yield from secrets_in({**self._used_variables, **server.env})
        for secret in _credentials(
            [*server.args, server.url or ""], {**server.env, **server.headers}
        ):
            yield from (secret, unquote(secret))
        # A header of the server's own may be a key under any name.
        yield from secrets_in(
            {
                name.replace("-", "_"): value
                for name, value in server.headers.items()
                if name.lower() not in ("accept", "content-type", "user-agent")
            }
        )

    def public_entry(self) -> str:
        """Return the entry as it is written, without its credentials."""
        entry = self._entry
        named = {name: _as_text(value) for name, value in {**entry.env, **entry.headers}.items()}
        words = [*map(_as_text, entry.args), entry.url or ""]
        fields = msgspec.to_builtins(entry)
        for key in fields.keys() & {"env", "headers"}:
            fields[key] = {
                name: None if _is_credential(name) else value for name, value in fields[key].items()
            }
        text = json.dumps(fields, sort_keys=True)
        others = {name: value for name, value in named.items() if not _is_credential(name)}
        for secret in sorted(_credentials(words, others), key=len, reverse=True):
            text = text.replace(json.dumps(secret)[1:-1], "")
        return text

    def _remote(self, written_url: str) -> McpServer:
        url = self._fill(written_url)
        headers = self._fill_all(self._entry.headers)
        host = host_of(url)
        try:
            is_web = urlsplit(url).scheme in ("http", "https")
            is_valid = host is not None and is_web and "*" not in parse_host(host).name
        except ValueError:
            is_valid = False
        if is_valid:
            self.host = host
        elif not self.problem:
            raise self.place.error(
                f"the 'url' of the server {self._name!r} is not valid. "
                "Write it like https://example.com/mcp."
            )
        return McpServer(self._name, self._entry.transport, url=url, headers=headers)

    def _local(self, written_command: str) -> McpServer:
        entry = self._entry
        cwd = self._fill(entry.cwd or ".")
        folder = resolve_path(cwd, self._folder)
        name = self._fill(written_command)
        argv = find_program(name, folder)
        if argv is None:
            remedy = "Put its arguments in 'args'" if " " in name else "Install it, or correct it"
            self._lacks(
                f"runs {name.split(' ')[0]}, which is not found or not executable. {remedy}."
            )
        argv = argv or [name]
        programs = [program for word in argv if (program := which(word))]
        self.named_paths += programs[-1:]
        argv += [self._with_file(self._fill(_as_text(word)), folder) for word in entry.args]
        env = self._env_file() | self._fill_all(entry.env)
        values = [*(word.rpartition("=")[2] for word in argv), *env.values()]
        absolute = [Path(value) for value in values if value.startswith("/")]
        self.named_paths += filter(os.path.isfile, absolute)
        self.named_folders += filter(os.path.isdir, absolute)
        self.paths = [
            path
            for named in dict.fromkeys([*programs, *self.named_paths])
            for path in installation_of(named)
        ]
        if os.path.normpath(cwd) != ".":
            if not folder.is_dir():
                self._lacks(f"has the 'cwd' {folder}, which is no folder. Correct it.")
            self.named_paths.append(folder)
            self.paths.append(folder)
            # Not every client can start a server in another folder.
            argv = ["/bin/sh", "-c", 'cd "$0" && exec "$@"', str(folder), *argv]
        return McpServer(self._name, command=argv[0], args=argv[1:], env=env)

    def _with_file(self, word: str, folder: Path) -> str:
        """Return an argument with an absolute path if it names a file, and note that file."""
        option, equals, value = word.partition("=") if word.startswith("-") else ("", "", word)
        path = Path(os.path.abspath(folder / os.path.expanduser(value)))
        if not os.path.isfile(path):
            return word
        self.named_paths.append(path)
        return f"{option}{equals}{path}"

    def _env_file(self) -> dict[str, str]:
        from dotenv import dotenv_values

        if not self._entry.env_file:
            return {}
        path = resolve_path(self._fill(self._entry.env_file), self._folder)
        if not path.is_file():
            self._lacks(f"has the 'envFile' {path}, which is no file. Correct it.")
            return {}
        values = dotenv_values(stream=io.StringIO(read_text(path)))
        return {name: value for name, value in values.items() if value is not None}

    def _fill(self, text: str) -> str:
        return _VARIABLE.sub(self._value_of, text)

    def _fill_all(self, written: Mapping[str, object]) -> dict[str, str]:
        given = {name: value for name, value in written.items() if value is not None}
        return {name: self._fill(_as_text(value)) for name, value in given.items()}

    def _value_of(self, variable: re.Match[str]) -> str:
        name, default = variable.groups()
        if name in _EDITOR_VARIABLES:
            return os.path.expanduser(_EDITOR_VARIABLES[name])
        value = os.environ.get(name) or default
        if value is None:
            self._lacks(f"needs the variable {name}, which is not set. Set it.")
        self._used_variables[name] = value or ""
        return value or ""

    def _lacks(self, problem: str) -> None:
        self.problem = self.problem or f"its MCP server {self._name!r} ({self.place}) {problem}"


def set_up_servers(path: Path) -> list[McpSetup]:
    """Read an MCP file, and return each of its servers. Nothing is started."""
    return [McpSetup(name, entry, place) for name, (place, entry) in read_mcp_file(path).items()]


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _is_credential(name: str) -> bool:
    name = name.replace("-", "_")
    return bool(SECRET_NAME.search(name) or _CREDENTIAL_NAME.search(name))


def _credentials(words: list[str], named: Mapping[str, str]) -> Iterator[str]:
    """Yield what is surely secret in a command line or URL, and in variables or headers."""
    yield from inline_secrets(" ".join(words))
    for name, value in named.items():
        if _is_credential(name):
            yield from (value, value.rpartition(" ")[2])
    for text in (*words, *named.values()):
        yield from url_passwords(text)
        for url in re.findall(r"https?://[^?#\s]+", text):
            yield from _KEY_IN_PATH.findall(url)
