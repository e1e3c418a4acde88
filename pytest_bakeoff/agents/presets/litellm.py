"""What the CLIs that are built on litellm share."""

from __future__ import annotations

from pytest_bakeoff.agents.accounts import Account
from pytest_bakeoff.agents.clouds import AZURE, BEDROCK, VERTEX

SWITCHES = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True"}
CLOUDS = {"bedrock": BEDROCK, "vertex_ai": VERTEX, "azure": AZURE}
# For tokenizers. It works without them.
IDLE_HOSTS = ("openaipublic.blob.core.windows.net",)


def variables(account: Account) -> dict[str, str]:
    """Return the key and the base URL under the names that litellm reads."""
    if not (provider := account.provider):
        return {}
    translated = {provider.keys[0]: account.key} if account.key else {}
    # It adds the version by itself for Anthropic alone.
    if url := account.base_url(versioned=provider.host != "api.anthropic.com"):
        translated[provider.base_urls[-1]] = url
    return translated
