"""Adds up a trial's tokens and cost over all its attempts."""

from __future__ import annotations

from pytest_bakeoff.agents.base import Usage
from pytest_bakeoff.formats.results import CostBasis, Result

_COUNTS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
_SUREST_FIRST: tuple[CostBasis, ...] = ("reported", "estimate", "lower-bound")


def add_usage(result: Result, usage: Usage) -> None:
    """Add one more attempt. A sum with an unknown part is a lower bound."""
    for name in _COUNTS:
        if (count := getattr(usage, name)) is not None:
            setattr(result, name, (getattr(result, name) or 0) + count)
    if not result.attempts:
        result.cost_usd, result.cost_basis = usage.cost_usd, usage.cost_basis
    elif result.cost_usd is not None and usage.cost_usd is not None:
        result.cost_usd = round(result.cost_usd + usage.cost_usd, 10)
        bases = (result.cost_basis or "reported", usage.cost_basis or "reported")
        result.cost_basis = max(bases, key=_SUREST_FIRST.index)
    elif (known := usage.cost_usd if result.cost_usd is None else result.cost_usd) is not None:
        result.cost_usd, result.cost_basis = known, "lower-bound"
    result.attempts = (result.attempts or 0) + 1


def clear_bill(result: Result) -> None:
    """Reset the tokens and cost of a result whose spending is already on record."""
    for name in _COUNTS:
        setattr(result, name, None)
    result.attempts, result.cost_usd, result.cost_basis = 0, 0, None


def copy_bill(source: Result, target: Result) -> None:
    for name in (*_COUNTS, "attempts", "cost_usd", "cost_basis"):
        setattr(target, name, getattr(source, name))
