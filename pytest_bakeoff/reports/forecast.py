"""Estimating a run's cost and time from earlier runs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean

from pytest_bakeoff.formats.results import Result
from pytest_bakeoff.formats.text import counted, duration


def forecast(agents: Sequence[str], earlier: Iterable[Result], workers: int) -> str:
    """Return a sentence on the likely cost and time. ``agents`` has one name per planned trial."""
    costs: dict[str, list[float]] = {}
    seconds: dict[str, list[float]] = {}
    for result in earlier:
        if result.outcome != "error" and result.attempts != 0:
            for samples, value in ((costs, result.cost_usd), (seconds, result.agent_seconds)):
                if value is not None:
                    samples.setdefault(result.agent, []).append(value)
    planned = Counter(agents)
    opening = f"{counted(len(agents), 'trial')} to run."
    if planned.keys().isdisjoint({*costs, *seconds}):
        return opening + " No earlier run tells their likely cost or time." * bool(agents)

    def total(samples: dict[str, list[float]]) -> float:
        return sum(
            count * fmean(samples[name]) for name, count in planned.items() if name in samples
        )

    unpriced = [name for name in planned if name not in costs]
    cost = f"${total(costs):,.2f}" + (
        f" plus the unknown cost of {', '.join(unpriced)}" * bool(unpriced)
    )
    return (
        f"{opening} From earlier runs, expect about {duration(total(seconds) / workers)} "
        f"of agents' time, and {'an unknown cost' if len(unpriced) == len(planned) else cost}."
    )
