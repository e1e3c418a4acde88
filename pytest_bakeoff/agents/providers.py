"""The well-known model providers: what an agent gets when its configuration names no others."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit


class Provider(NamedTuple):
    host: str
    keys: tuple[str, ...]
    base_urls: tuple[str, ...] = ()
    # What some programs add to a base URL by themselves, and others expect to find in it.
    version_path: str = ""
    # Where on its host it serves OpenAI's chat API.
    chat_path: str = "/v1"


PROVIDERS = {
    "anthropic": Provider(
        "api.anthropic.com",
        ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
        ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE"),
        "/v1",
    ),
    "openai": Provider(
        "api.openai.com", ("OPENAI_API_KEY",), ("OPENAI_BASE_URL", "OPENAI_API_BASE")
    ),
    "gemini": Provider(
        "generativelanguage.googleapis.com",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        ("GOOGLE_GEMINI_BASE_URL", "GEMINI_API_BASE"),
        "/v1beta",
        "/v1beta/openai",
    ),
    "openrouter": Provider(
        "openrouter.ai", ("OPENROUTER_API_KEY",), ("OPENROUTER_API_BASE",), chat_path="/api/v1"
    ),
    "deepseek": Provider("api.deepseek.com", ("DEEPSEEK_API_KEY",)),
    "groq": Provider("api.groq.com", ("GROQ_API_KEY",), chat_path="/openai/v1"),
    "mistral": Provider("api.mistral.ai", ("MISTRAL_API_KEY",)),
    "xai": Provider("api.x.ai", ("XAI_API_KEY",)),
}
# Needed behind a proxy that inspects TLS.
CA_BUNDLE_VARIABLES = (
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "REQUESTS_CA_BUNDLE",
    "NODE_EXTRA_CA_CERTS",
)
SECRET_NAME = re.compile(r"(?i)(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?)($|_)")
PROVIDER_HOSTS = tuple(f"{provider.host}:443" for provider in PROVIDERS.values())
PROVIDER_VARIABLES = tuple(
    name for provider in PROVIDERS.values() for name in (*provider.keys, *provider.base_urls)
)

# OpenRouter's suffix, OpenAI's search and research models, Perplexity's, and Groq's Compound.
_SEARCHING_MODEL = re.compile(
    r"(?i):online(:|$)|-search-(preview|api)\b|deep-?research"
    r"|(^|/)(perplexity/|sonar($|-)|compound($|-(mini|beta)))"
)


def searches_the_web(model: str) -> bool:
    """Return whether a model's name makes its provider search the web."""
    return bool(_SEARCHING_MODEL.search(model))


def base_url_hosts(variables: Mapping[str, str]) -> list[str]:
    """Return the ``host:port`` of each variable that points an agent at another server."""
    urls = (value for name, value in variables.items() if re.search(r"_(BASE_URL|API_BASE)$", name))
    return list(filter(None, map(host_of, urls)))


def host_of(address: str) -> str | None:
    """Return a URL's ``host:port``, or None if it has no valid one."""
    with suppress(ValueError):
        url = urlsplit(address)
        if host := url.hostname:
            port = url.port or (80 if url.scheme == "http" else 443)
            return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    return None
