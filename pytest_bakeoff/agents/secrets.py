"""Recognises the secrets in variables, command lines and URLs."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from urllib.parse import unquote

from pytest_bakeoff.agents.providers import SECRET_NAME

_PLAIN_NAME = re.compile(
    r"(?i)(^|_)(URL|BASE|HOSTS?|ENDPOINT|PROXY|PATH|DIR|FILE|BUNDLE|CERTS|HOME|MODEL|MODE|REGION"
    r"|VERSION|LANG|TERM|SHELL|USER|LEVEL|LOCATION|PROJECT(_ID)?|(RESOURCE|REGION)(_NAME)?)$"
    r"|^LC_|^PYTHON"
)
# A path or a plain word is no key.
_INLINE_SECRET = re.compile(
    r"""(?i)(?:key|token|secret|password|bearer)(?:[=:] *| +)['"]?"""
    r"(?![/.-]|[a-z]+(?![\w./+=-]))([\w./+=-]+)"
)


def inline_secrets(command: str) -> list[str]:
    """Return the keys that are written straight into a command or a URL's query."""
    return _INLINE_SECRET.findall(command)


def url_passwords(text: str) -> list[str]:
    """Return the password of each URL in a text, as it is written."""
    return re.findall(r"://[^/:@\s]*:([^/@\s]+)@", text)


def secrets_in(variables: Mapping[str, str], *, by_name_only: bool = False) -> Iterator[str]:
    """Yield the values that may be secret: all but paths, single words, hosts and the like."""
    for name, value in variables.items():
        yield from map(unquote, url_passwords(value))
        is_path = value.startswith("/") and os.path.exists(value)
        is_word = re.fullmatch(r"[A-Z]?[a-z]{1,14}", value)
        may_be_secret = SECRET_NAME.search(name) or not (by_name_only or is_word)
        if may_be_secret and not (is_path or _PLAIN_NAME.search(name)):
            yield value
