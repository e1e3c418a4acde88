"""An experiment's effects in words and rows, for every format."""

from __future__ import annotations

from collections.abc import Sequence

from pytest_bakeoff.formats.text import counted
from pytest_bakeoff.reports.effects import Effect
from pytest_bakeoff.reports.formatting import join_with_and, multiple, points
from pytest_bakeoff.stats.effects import Ratio
from pytest_bakeoff.stats.rates import Interval

EFFECTS_NOTE = (
    "Each value is compared with the first of its axis, task by task, with the other axes held "
    "equal. The intervals are widened so that all hold together 95% of the time. One that reaches "
    "0 shows no effect, and does not rule out any that it covers. Cost and time are multiples for "
    "a trial, in brackets if they could be chance."
)


def effect_sentences(effects: Sequence[Effect]) -> list[str]:
    """Say what changed the pass rate, what is not shown to, and what else changed."""
    if not effects:
        return []
    found = sorted(
        (each for each in effects if each.pass_rate.is_shown),
        key=lambda each: -abs(each.pass_rate.difference),
    )
    named = {axis_name(each, effects) for each in found}
    others = list(dict.fromkeys(axis_name(each, effects) for each in effects))
    others = [name for name in others if name not in named]
    sentences = [_finding(each, effects) for each in found]
    if others and found:
        sentences.append(f"No effect on the pass rate is shown for {join_with_and(others)}.")
    elif others:
        tasks = counted(max(each.tasks for each in effects), "task")
        sentences.append(f"On {tasks}, no axis is shown to change the pass rate.")
    sentences += (
        f"With {_setting(each, effects)}, {'more' if change.difference > 0 else 'fewer'} patches "
        f"are oversized, have stray files or fail a check ({points(change.difference)} points)."
        for each in effects
        if (change := each.faulty_patches) and change.is_shown
    )
    if costs := [
        f"{_setting(each, effects)} costs {multiple(each.cost.ratio)} as much as {each.reference}"
        for each in effects
        if each.cost and each.cost.is_shown
    ]:
        sentences.append(f"For a trial, {join_with_and(costs)}.")
    return sentences


def axis_name(effect: Effect, effects: Sequence[Effect]) -> str:
    """Return the axis, with its experiment if the run has several."""
    is_alone = all(each.experiment == effect.experiment for each in effects)
    return effect.axis if is_alone else f"{effect.experiment}/{effect.axis}"


def effect_name(effect: Effect, effects: Sequence[Effect]) -> str:
    return f"{axis_name(effect, effects)}: {effect.value} vs {effect.reference}"


def effect_rows(effects: Sequence[Effect]) -> Sequence[Sequence[str]]:
    rows = [
        (
            effect_name(each, effects),
            points(each.pass_rate.difference),
            points_range(each.pass_rate.interval),
            "yes" if each.pass_rate.is_shown else "no",
            ratio_text(each.cost),
            ratio_text(each.time),
        )
        for each in effects
    ]
    return [("effect", "points", "interval", "shown", "cost", "time"), *rows]


def points_range(interval: Interval) -> str:
    return " to ".join(map(points, interval))


def ratio_text(ratio: Ratio | None) -> str:
    """Return a multiple, in brackets if it could be chance."""
    if ratio is None:
        return "-"
    return multiple(ratio.ratio) if ratio.is_shown else f"({multiple(ratio.ratio)})"


def _finding(effect: Effect, effects: Sequence[Effect]) -> str:
    difference, interval, _ = effect.pass_rate
    size, low, high = (
        points(each).lstrip("+") for each in (abs(difference), *sorted(map(abs, interval)))
    )
    return (
        f"With {_setting(effect, effects)}, the pass rate is {size} points "
        f"{'higher' if difference > 0 else 'lower'} than with {effect.axis}={effect.reference} "
        f"(interval {low} to {high}, on {counted(effect.tasks, 'task')})."
    )


def _setting(effect: Effect, effects: Sequence[Effect]) -> str:
    return f"{axis_name(effect, effects)}={effect.value}"
