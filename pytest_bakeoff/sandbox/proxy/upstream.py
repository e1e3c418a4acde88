"""Choosing the user's own proxy, if any, for an allowed request."""

from __future__ import annotations

import os
from base64 import b64encode
from dataclasses import dataclass
from urllib.parse import unquote_to_bytes, urlsplit

from pytest_bakeoff.sandbox.hosts import Host

_NAMES = ("http_proxy", "https_proxy", "all_proxy", "no_proxy")


@dataclass(frozen=True)
class Upstream:
    host: Host
    secure: bool
    headers: dict[str, str]


def users_proxy_variables() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name.lower() in _NAMES}


def upstream_for(scheme: str, wanted: Host) -> Upstream | None:
    """Return the user's proxy for this host, or None to connect directly."""
    address = _setting(f"{scheme}_proxy") or _setting("all_proxy")
    if not address or wanted.is_loopback or _is_exempt(wanted):
        return None
    try:
        url = urlsplit(address if "://" in address else f"http://{address}")
        secure = {"http": False, "https": True}[url.scheme]
        host = Host(url.hostname or "", url.port or (443 if secure else 80))
    except (KeyError, ValueError):
        # The job reads this, so it must not quote the address: that may hold a password.
        raise ConnectionError(f"set {scheme.upper()}_PROXY to an http(s):// address") from None
    if url.username is None:
        return Upstream(host, secure, {})
    login = b64encode(unquote_to_bytes(f"{url.username}:{url.password or ''}")).decode()
    return Upstream(host, secure, {"Proxy-Authorization": f"Basic {login}"})


def _setting(name: str) -> str:
    return os.environ.get(name) or os.environ.get(name.upper(), "")


def _is_exempt(wanted: Host) -> bool:
    entries = _setting("no_proxy").lower().replace(",", " ").split()
    return "*" in entries or any(
        f".{spelling}".endswith(f".{entry.lstrip('*.')}")
        for entry in entries
        for spelling in (wanted.name, str(wanted))
    )
