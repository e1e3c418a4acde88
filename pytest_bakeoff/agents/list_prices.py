"""Published prices, from the optional package genai-prices. Nothing is fetched."""

from __future__ import annotations

from pytest_bakeoff.agents.base import Usage

# The package takes a usage as one request, and would charge a whole run at long-context rates.
_SAMPLE = 1000


def list_price(usage: Usage, model: str) -> float | None:
    """Return the cost in US dollars at the model's base rates, or None if they are unknown."""
    try:
        import genai_prices
    except ImportError:
        return None
    if usage.input_tokens is None or usage.output_tokens is None:
        return None
    # Its input count includes the cached tokens.
    samples = (
        (usage.input_tokens, {"input_tokens": _SAMPLE}),
        (usage.output_tokens, {"output_tokens": _SAMPLE}),
        (usage.cache_read_tokens, {"input_tokens": _SAMPLE, "cache_read_tokens": _SAMPLE}),
        (usage.cache_write_tokens, {"input_tokens": _SAMPLE, "cache_write_tokens": _SAMPLE}),
    )
    name = model.rpartition("/")[2]
    try:
        cost = sum(
            tokens * genai_prices.calc_price(genai_prices.Usage(**sample), name).total_price
            for tokens, sample in samples
            if tokens
        )
    except (LookupError, ValueError):
        return None
    return float(cost / _SAMPLE)
