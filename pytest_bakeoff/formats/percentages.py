"""Parsing the percentages that options take."""

from __future__ import annotations

import math


def parse_percentage(text: str, most: float = math.inf) -> float:
    """Return a number from 0 to ``most``, which may end in ``%``. Raise ValueError otherwise."""
    try:
        value = float(text.removesuffix("%"))
    except ValueError:
        value = math.nan
    if not (math.isfinite(value) and 0 <= value <= most):
        limits = f" from 0 to {most:g}" if math.isfinite(most) else ""
        raise ValueError(f"{text!r} is not a percentage{limits}. Write one such as 25.")
    return value
