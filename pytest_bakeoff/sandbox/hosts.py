"""Parsing and matching the hosts that a job may reach."""

from __future__ import annotations

import ipaddress
import re
from contextlib import suppress
from typing import NamedTuple

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")

_ENTRY = re.compile(r"(?:\[(?P<address>[^\]%]+)\]|(?P<name>[^:]+))(?::(?P<port>[^:]*))?")
_NAME = re.compile(r"(\*\.)?[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*")
_LONGEST_NAME = 253


class Host(NamedTuple):
    name: str
    # None is any port.
    port: int | None = None

    def __str__(self) -> str:
        name = f"[{self.name}]" if ":" in self.name else self.name
        return name if self.port is None else f"{name}:{self.port}"

    @property
    def is_loopback(self) -> bool:
        with suppress(ValueError):
            return ipaddress.ip_address(self.name).is_loopback
        return self.name == "localhost"

    def covers(self, wanted: Host) -> bool:
        if self.port not in (None, wanted.port):
            return False
        if self.name.startswith("*."):
            return wanted.name.endswith(self.name[1:])
        return self.name == wanted.name or {self.name, wanted.name} <= set(LOOPBACK_NAMES)


def parse_host(entry: str) -> Host:
    """Read ``host``, ``host:port`` or ``*.domain``. A ValueError says what to write instead."""
    if "://" in entry:
        host = re.split(r"[/?#]", entry.partition("://")[2])[0].rpartition("@")[2]
        raise ValueError(f"Found a URL where a host belongs. Write only its host: {host!r}.")
    parts = _ENTRY.fullmatch(entry)
    if not parts or not (name := _name(parts)):
        raise ValueError(
            f"{entry!r} is not a host. Write it like 'api.example.com', '*.example.com', "
            "'127.0.0.1:8000' or '[::1]:8000'."
        )
    port = parts["port"]
    if port is None:
        return Host(name)
    if not re.fullmatch(r"[0-9]{1,5}", port) or not 0 < int(port) < 2**16:
        raise ValueError(f"{entry!r} has a bad port. Use 1 to 65535, or leave it out for any port.")
    return Host(name, int(port))


def _name(parts: re.Match[str]) -> str | None:
    if parts["address"]:
        with suppress(ValueError):
            return str(ipaddress.IPv6Address(parts["address"]))
        return None
    name = parts["name"].lower().removesuffix(".")
    return name if len(name) <= _LONGEST_NAME and _NAME.fullmatch(name) else None
