"""Translates the user's pip settings for uv, which does not read them itself."""

from __future__ import annotations

import configparser
import os
import sys
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pytest_bakeoff.errors import InputError
from pytest_bakeoff.formats.settings import parse_toml

INDEX_VARIABLES = (
    "UV_INDEX",
    "UV_DEFAULT_INDEX",
    "UV_INDEX_URL",
    "UV_EXTRA_INDEX_URL",
    "UV_FIND_LINKS",
)
_INDEX_KEYS = {"index", "index-url", "extra-index-url", "find-links", "no-index"}


def translate_pip_settings() -> tuple[dict[str, str], list[str]]:
    """Return variables and options for uv. URLs go in variables, which `ps` does not show."""
    pip = _read_pip_settings()
    variables = {
        "SSL_CERT_FILE": _absolute(pip.get("cert", "")),
        "SSL_CLIENT_CERT": _absolute(pip.get("client-cert", "")),
        "UV_INSECURE_HOST": " ".join(pip.get("trusted-host", "").split()),
        "UV_HTTP_TIMEOUT": pip.get("timeout", pip.get("default-timeout", "")).partition(".")[0],
        "ALL_PROXY": pip.get("proxy", ""),
    }
    options = []
    if not _uv_has_an_index():
        extra = _locations(pip.get("extra-index-url", ""))
        variables |= {
            "UV_INDEX_URL": _absolute(pip.get("index-url", "")),
            "UV_EXTRA_INDEX_URL": " ".join(extra),
            "UV_FIND_LINKS": ",".join(_locations(pip.get("find-links", ""))),
            # pip looks in every index, where uv stops at the first that knows the name.
            "UV_INDEX_STRATEGY": "unsafe-best-match" if extra else "",
        }
        if pip.get("no-index", "").lower() in ("1", "true", "yes", "on"):
            options.append("--no-index")
    unset = {name: value for name, value in variables.items() if not os.environ.get(name)}
    return {name: value for name, value in unset.items() if value}, options


def _read_pip_settings() -> dict[str, str]:
    parser = configparser.RawConfigParser(strict=False)
    parser.optionxform = _key  # type: ignore[method-assign, assignment]
    for path in _pip_files():
        try:
            parser.read(path, encoding="utf-8-sig")
        except (configparser.Error, UnicodeDecodeError):
            # The parser's own message quotes the line, which may hold a password.
            raise InputError(f"{path}: not a valid pip.conf. `pip config list` says why.") from None
    settings: dict[str, str] = {}
    for section in filter(parser.has_section, ("global", "install")):
        settings.update(parser.items(section))
    for name, value in os.environ.items():
        if name.startswith("PIP_") and value:
            settings[_key(name.removeprefix("PIP_"))] = value
    return settings


def _key(name: str) -> str:
    return name.lower().replace("_", "-").removeprefix("--")


def _pip_files() -> list[Path]:
    """Return pip's configuration files in its order: a later one overrides an earlier one."""
    chosen = os.environ.get("PIP_CONFIG_FILE", "")
    if chosen == os.devnull:
        return []
    system = [*(folder / "pip" for folder in _system_config_folders()), Path("/etc")]
    user = [Path.home() / ".pip", _user_config_folder() / "pip"]
    if sys.platform == "darwin":
        system.append(Path("/Library/Application Support/pip"))
        user.append(Path.home() / "Library/Application Support/pip")
    folders = [*system, *([] if os.path.exists(chosen) else user), Path(sys.prefix)]
    return [folder / "pip.conf" for folder in folders] + ([Path(chosen)] if chosen else [])


def _uv_has_an_index() -> bool:
    if any(os.environ.get(name) for name in INDEX_VARIABLES):
        return True
    folders = [_user_config_folder(), *_system_config_folders(), Path("/etc")]
    chosen = os.environ.get("UV_CONFIG_FILE")
    for path in [Path(chosen)] if chosen else [folder / "uv/uv.toml" for folder in folders]:
        with suppress(OSError, ValueError):
            document = parse_toml(path.read_text(encoding="utf-8"))
            if _INDEX_KEYS & {*document, *document.get("pip", ())}:
                return True
    return False


def _user_config_folder() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")


def _system_config_folders() -> list[Path]:
    return list(map(Path, (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(os.pathsep)))


def _locations(listed: str) -> list[str]:
    """Split a list of URLs and folders. Drop missing folders, which pip skips and uv fails on."""
    return [
        location
        for location in map(_absolute, listed.split())
        if location.startswith("http") or os.path.exists(unquote(urlsplit(location).path))
    ]


def _absolute(location: str) -> str:
    if not location or "://" in location:
        return location
    return os.path.abspath(os.path.expanduser(location))
