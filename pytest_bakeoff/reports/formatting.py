"""Formatting numbers and names for reports. A rate is never rounded to 0% or 100%."""

from __future__ import annotations

from math import floor, log10

from pytest_bakeoff.reports.spending import Spending

_MARKS = {"estimate": "~", "lower-bound": ">="}


def percent(share: float) -> str:
    whole = round(share * 100)
    return f"{min(max(whole, 1), 99) if 0 < share < 1 else whole}%"


def points(difference: float) -> str:
    """Return a signed difference between two rates, in percentage points."""
    size = round(difference * 100, 1)
    return f"{size:+.{0 if abs(size) >= 1 else 1}f}" if size else "0"


def multiple(ratio: float) -> str:
    if 0 < ratio < 0.01:
        return "<0.01x"
    return f"{ratio:,.{2 if ratio < 2 else 1 if ratio < 10 else 0}f}x"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def dollars(amount: float) -> str:
    if not amount:
        return "$0"
    return f"${amount:,.{2 if amount >= 0.01 else min(1 - floor(log10(amount)), 8)}f}"


def money(spending: Spending) -> str:
    if spending.usd is None:
        return "unknown"
    return _MARKS.get(spending.basis or "", "") + dollars(spending.usd)


def seconds(amount: float) -> str:
    return f"{amount:,.{1 if amount < 100 else 0}f} s"


def join_with_and(names: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
