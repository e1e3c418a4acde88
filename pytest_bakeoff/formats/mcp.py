"""The file of an agent's MCP servers, as Claude Code, Cursor and VS Code keep it."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal

import msgspec

from pytest_bakeoff.errors import suggest
from pytest_bakeoff.formats.key_lines import STRING, keys_in
from pytest_bakeoff.formats.reading import Place, read_text
from pytest_bakeoff.formats.records import convert

Transport = Literal["stdio", "http", "sse"]
_Scalar = str | int | float | bool | None

_WRAPPERS = ("mcpServers", "servers")
_TRANSPORTS: dict[str, Transport] = {
    "stdio": "stdio",
    "local": "stdio",
    "http": "http",
    "streamable-http": "http",
    "streamableHttp": "http",
    "sse": "sse",
}
# What other clients call these keys.
_SYNONYMS = {"serverUrl": "url", "httpUrl": "url", "transport": "type"}
_COMMENT = re.compile(rf"({STRING})|//.*|/\*(?s:.*?)\*/")
_TRAILING_COMMA = re.compile(rf"({STRING})|,(?=\s*[\]}}])")


@dataclass(frozen=True)
class McpServer:
    """A program that the agent starts (``stdio``), or a remote server (``http`` or ``sse``)."""

    name: str
    transport: Transport = "stdio"
    command: str | None = None
    args: Sequence[str] = field(default=(), repr=False)
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    url: str | None = field(default=None, repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)


class McpEntry(msgspec.Struct, omit_defaults=True, rename="camel"):
    """A server as it is written, with its variables and relative paths."""

    type: str | None = None
    command: str | None = None
    args: list[str | int | float] = []
    env: dict[str, _Scalar] = {}
    env_file: str | None = None
    cwd: str | None = None
    url: str | None = None
    headers: dict[str, _Scalar] = {}
    disabled: bool = False

    @property
    def transport(self) -> Transport:
        if self.type:
            return _TRANSPORTS[self.type]
        if self.url is None:
            return "stdio"
        return "sse" if re.search(r"/sse/?(\?|$)", self.url) else "http"


def read_mcp_file(path: Path) -> dict[str, tuple[Place, McpEntry]]:
    """Read and check the file. Return each server that is not disabled, by its name."""
    text = without_comments(read_text(path))
    document = _parse(text, path)
    wrapper = next((key for key in _WRAPPERS if key in document), None)
    if wrapper is None or not isinstance(document[wrapper], dict):
        raise Place(path, 1).error(
            'it has no object of servers. Write {"mcpServers": {"NAME": {"command": "..."}}}.'
        )
    servers = {}
    for key in keys_in(text):
        if key.path[:-1] == (wrapper,):
            name, place = key.path[-1], Place(path, key.line)
            if key.is_repeated:
                raise place.error(f"there are two servers named {name!r}. Rename or remove one.")
            if not (name.strip() and name.isprintable()):
                raise place.error(f"{name!r} cannot be a server's name. Use letters and digits.")
            entry = _entry(name, document[wrapper].get(name), place)
            if not entry.disabled:
                servers[name] = place, entry
    return servers


def without_comments(text: str) -> str:
    """Remove the comments and trailing commas that VS Code allows, and keep the lines."""
    text = _COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    return _TRAILING_COMMA.sub(lambda found: found[1] or "", text)


def _parse(text: str, path: Path) -> dict[str, Any]:
    try:
        document = json.loads(text.lstrip("\ufeff"))
        msgspec.json.encode(document)
    except json.JSONDecodeError as error:
        # The line is not quoted, since it may hold a key.
        raise Place(path, error.lineno).error(
            f"not valid JSON at column {error.colno}: {error.msg}. Mend the line."
        ) from None
    except (ValueError, RecursionError):
        raise Place(path, 1).error("it holds a value that cannot be read. Mend it.") from None
    return document if isinstance(document, dict) else {}


def _entry(name: str, written: Any, place: Place) -> McpEntry:
    if not isinstance(written, dict):
        raise place.error(f"the server {name!r} must be an object with a 'command' or a 'url'.")
    fields = {
        _SYNONYMS.get(key) or key: value for key, value in written.items() if value is not None
    }
    if fields.pop("enabled", True) is False:
        fields["disabled"] = True
    known = McpEntry.__struct_encode_fields__
    # Each client has keys of its own, so only what looks like a misspelling is refused.
    for key in fields:
        if key not in known and get_close_matches(key, known, cutoff=0.85):
            raise place.error(f"unknown key {key!r} in the server {name!r}. {suggest(key, known)}")
    # Checked here, since the message of ``convert`` would quote a value that may hold a key.
    for key, kind in (("args", list), ("env", dict), ("headers", dict)):
        if not _is_flat(fields.get(key, kind()), kind):
            form = "a list" if kind is list else "an object"
            raise place.error(f"{key!r} of the server {name!r} must be {form} of texts. Mend it.")
    entry = convert(fields, McpEntry, place)
    if problem := None if entry.disabled else _problem_with(entry):
        raise place.error(f"the server {name!r} {problem}")
    return entry


def _is_flat(value: Any, kind: type) -> bool:
    items = value.values() if isinstance(value, dict) else value
    return isinstance(value, kind) and not any(isinstance(item, list | dict) for item in items)


def _problem_with(entry: McpEntry) -> str | None:
    if entry.type and entry.type not in _TRANSPORTS:
        return f"has the unknown 'type' {entry.type!r}. Use stdio, http or sse."
    if bool(entry.command) == bool(entry.url):
        return "must have either a 'command' or a 'url'. Give it one of the two."
    if bool(entry.command) != (entry.transport == "stdio"):
        return f"has the 'type' {entry.type!r}, which does not go with its other keys. Remove it."
    if not all(name and "=" not in name for name in entry.env):
        return "has a name in 'env' that is empty or holds '='. Write {\"NAME\": \"value\"}."
    text = msgspec.json.encode(entry).decode()
    if re.search(r"(?<!\\)(\\\\)*\\u0000", text):
        return "holds a NUL character. Remove it."
    if asked := re.search(r"\$\{(input|command|config):[^}]*\}", text):
        return f"uses {asked[0]}, which only an editor can fill in. Use a variable: ${{NAME}}."
    return None
