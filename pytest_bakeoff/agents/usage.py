"""Reading tokens and cost from an agent's output by dot-path, and pricing them."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from pytest_bakeoff.agents.base import Usage
from pytest_bakeoff.formats.agents import Prices, UsagePaths
from pytest_bakeoff.formats.text import without_colours

_OPENING = re.compile(r'\{\s*"|^\[\s*\{', re.MULTILINE)
_LARGEST = 1e12


def json_documents(text: str) -> Iterator[Any]:
    """Yield every JSON object in the text, on one line or many, and skip the rest."""
    text = without_colours(text)
    decoder = json.JSONDecoder()
    position = 0
    while opening := _OPENING.search(text, position):
        start, size = opening.start(), 4096
        while True:
            # In growing slices, because an error costs time in proportion to the text before it.
            piece = text[start : start + size]
            try:
                document, length = decoder.raw_decode(piece)
            except json.JSONDecodeError as error:
                cut_short = error.pos > size - 10 or error.msg.startswith("Unterminated")
                if cut_short and len(piece) == size:
                    size *= 8
                    continue
                length = max(error.pos, 1)
            except (RecursionError, ValueError):
                length = len(piece.partition("\n")[0])
            else:
                yield document
            break
        position = start + length


def values_at(document: Any, path: str) -> list[Any]:
    """Return what a dot-path leads to. A number indexes a list, and ``*`` takes every member."""
    found = [document]
    for step in path.split("."):
        found = [member for value in found for member in _members(value, step)]
    return found


def text_at(document: Any, path: str) -> str:
    """Return the first text that the path leads to, or an empty one."""
    return next((value for value in values_at(document, path) if isinstance(value, str)), "")


def total_at(documents: Iterable[Any], path: str) -> float | None:
    """Return the sum of the numbers that the path leads to, or None if it leads to none."""
    values = (value for document in documents for value in values_at(document, path))
    numbers = [number for number in map(_as_number, values) if number is not None]
    return _as_number(math.fsum(numbers)) if numbers else None


def read_usage(stdout: str, stderr: str, paths: UsagePaths) -> Usage:
    documents = [*json_documents(stderr), *json_documents(stdout)]

    def count(path: str | None) -> int | None:
        number = _read(documents, path)
        return None if number is None else round(number)

    cost = _read(documents, paths.cost_usd)
    return Usage(
        input_tokens=count(paths.input_tokens),
        output_tokens=count(paths.output_tokens),
        cache_read_tokens=count(paths.cache_read_tokens),
        cache_write_tokens=count(paths.cache_write_tokens),
        cost_usd=cost,
        cost_basis=None if cost is None else "reported",
    )


def priced(usage: Usage, prices: Prices | None, *, cut_short: bool) -> Usage:
    """Return the usage with its cost. A reported cost overrides one computed from ``prices``."""
    counted = (usage.input_tokens, usage.output_tokens)
    if usage.cost_basis != "reported" and prices and counted != (None, None):
        rates = (
            (usage.input_tokens, prices.input),
            (usage.output_tokens, prices.output),
            (usage.cache_read_tokens, prices.cache_read),
            (usage.cache_write_tokens, prices.cache_write),
        )
        cost = sum(
            (tokens or 0) * (prices.input if rate is None else rate) for tokens, rate in rates
        )
        cut_short = cut_short or None in counted or usage.cost_basis == "lower-bound"
        usage = replace(usage, cost_usd=round(cost / 1000, 10), cost_basis="estimate")
    if usage.cost_usd is None:
        return replace(usage, cost_basis=None)
    return replace(usage, cost_basis="lower-bound") if cut_short else usage


def _read(documents: list[Any], path: str | None) -> float | None:
    """Read a number from the last document that has the path, or sum all for a ``*.`` path."""
    if path is None:
        return None
    if path.startswith("*.") and (total := total_at([documents], path)) is not None:
        return total
    totals = (total_at([document], path) for document in reversed(documents))
    return next((total for total in totals if total is not None), None)


def _members(value: Any, step: str) -> list[Any]:
    if isinstance(value, dict):
        return list(value.values()) if step == "*" else [value[step]] if step in value else []
    if isinstance(value, list):
        if re.fullmatch(r"-?[0-9]{1,9}", step):
            return [value[int(step)]] if -len(value) <= int(step) < len(value) else []
        return value if step == "*" else []
    return []


def _as_number(value: Any) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if 0 <= number <= _LARGEST else None
