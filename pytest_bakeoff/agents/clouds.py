"""The cloud platforms that serve other providers' models: Bedrock, Vertex AI and Azure."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple


class Cloud(NamedTuple):
    # The variables that prove who is calling. Any one of them will do.
    keys: tuple[str, ...]
    # Passed with the keys, but no use without them.
    key_parts: tuple[str, ...]
    # The variables that choose a region, project or server, in each CLI's spelling.
    settings: tuple[str, ...]
    # Finds the hosts from the variables.
    hosts: Callable[[Mapping[str, str]], list[str]]
    # Keep its SDKs from asking the machine's metadata service for credentials.
    switches: Mapping[str, str]
    remedy: str


def _values(variables: Mapping[str, str], name_pattern: str) -> list[str]:
    """Return the values of the matching variables that can be part of a host name."""
    values = (value.lower() for name, value in variables.items() if re.search(name_pattern, name))
    return [value for value in dict.fromkeys(values) if re.fullmatch(r"[a-z0-9-]{1,50}", value)]


def _bedrock_hosts(variables: Mapping[str, str]) -> list[str]:
    regions = _values(variables, "AWS_(DEFAULT_)?REGION") or ["us-east-1", "us-west-2"]
    services = ("bedrock-runtime", "bedrock")
    return [f"{service}.{region}.amazonaws.com" for region in regions for service in services]


def _vertex_hosts(variables: Mapping[str, str]) -> list[str]:
    regions = _values(variables, "^CLOUD_ML_REGION|^VERTEX_REGION_|_LOCATION$")
    services = [
        f"aiplatform.{region}.rep" if region in ("us", "eu") else f"{region}-aiplatform"
        for region in regions or ["us-east5", "us-central1"]
        if region != "global"
    ]
    # The last two exchange credentials for a token.
    return [f"{service}.googleapis.com" for service in (*services, "aiplatform", "oauth2", "www")]


def _azure_hosts(variables: Mapping[str, str]) -> list[str]:
    return [
        *(f"{name}.services.ai.azure.com" for name in _values(variables, "FOUNDRY_RESOURCE$")),
        *(f"{name}.openai.azure.com" for name in _values(variables, "^AZURE_RESOURCE_NAME$")),
    ]


BEDROCK = Cloud(
    keys=("AWS_BEARER_TOKEN_BEDROCK", "AWS_SECRET_ACCESS_KEY"),
    key_parts=("AWS_ACCESS_KEY_ID", "AWS_SESSION_TOKEN"),
    settings=(
        *("AWS_REGION", "AWS_DEFAULT_REGION", "AWS_REGION_NAME"),
        *("ANTHROPIC_BEDROCK_BASE_URL", "CLAUDE_CODE_SKIP_BEDROCK_AUTH"),
    ),
    hosts=_bedrock_hosts,
    switches={"AWS_EC2_METADATA_DISABLED": "true"},
    remedy="Set AWS_BEARER_TOKEN_BEDROCK, or the variables that "
    "`aws configure export-credentials --format env` prints",
)
VERTEX = Cloud(
    keys=("GOOGLE_API_KEY",),
    key_parts=(),
    settings=(
        *("GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION", "GOOGLE_VERTEX_BASE_URL"),
        *("ANTHROPIC_VERTEX_PROJECT_ID", "CLOUD_ML_REGION", "ANTHROPIC_VERTEX_BASE_URL"),
        *("CLAUDE_CODE_SKIP_VERTEX_AUTH", "VERTEXAI_PROJECT", "VERTEXAI_LOCATION"),
        "VERTEX_LOCATION",
    ),
    hosts=_vertex_hosts,
    switches={"METADATA_SERVER_DETECTION": "none", "NO_GCE_CHECK": "true"},
    remedy="Set GOOGLE_APPLICATION_CREDENTIALS, or run `gcloud auth application-default login`",
)
AZURE = Cloud(
    keys=("AZURE_API_KEY", "ANTHROPIC_FOUNDRY_API_KEY"),
    key_parts=(),
    settings=(
        *("AZURE_API_BASE", "AZURE_API_VERSION", "AZURE_RESOURCE_NAME"),
        *("ANTHROPIC_FOUNDRY_RESOURCE", "ANTHROPIC_FOUNDRY_BASE_URL"),
    ),
    hosts=_azure_hosts,
    switches={},
    remedy="Set AZURE_API_KEY, or for Claude Code ANTHROPIC_FOUNDRY_API_KEY",
)
