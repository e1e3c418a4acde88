"""An experiment's effects in words and rows, for every format."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pytest_bakeoff.formats.text import counted, listing
from pytest_bakeoff.reports.effects import Effect
from pytest_bakeoff.reports.formatting import join_with_and, multiple, points
from pytest_bakeoff.reports.summary import Summary
from pytest_bakeoff.stats.effects import Ratio
from pytest_bakeoff.stats.rates import Interval

EFFECTS_NOTE = (
    "Each value is compared with the first of its axis, task by task, with the other axes held "
    "equal. The intervals are widened so that all hold together 95% of the time. One that reaches "
    "0 shows no effect, and does not rule out any that it covers. Cost and time are multiples for "
    "a trial, in brackets if they could be chance."
)


def effect_sentences(summary: Summary) -> list[str]:
    """Say what changed the pass rate, what is not shown to, and what else changed."""
    effects = summary.effects
    sentences = list(_pass_rate_sentences(effects))
    sentences += (
        f"With {_setting(each, effects)}, {'more' if change.difference > 0 else 'fewer'} patches "
        f"are oversized, have stray files or fail a check ({points(change.difference)} points)."
        for each in effects
        if (change := each.faulty_patches) and change.is_shown
    )
    if costs := [
        f"{_setting(each, effects)} costs {multiple(each.cost.ratio)} as much as {each.reference}"
        for each in effects
        if each.cost and each.cost.is_shown and round(each.cost.ratio, 2) != 1
    ]:
        sentences.append(f"For a trial, {join_with_and(costs)}.")
    if left_out := summary.left_out_of_effects:
        sentences.append(f"Left out of the effects, for too many errors: {listing(left_out, 3)}.")
    return sentences


def _pass_rate_sentences(effects: Sequence[Effect]) -> Iterator[str]:
    found = [each for each in effects if each.pass_rate.is_shown]
    for each in sorted(found, key=lambda each: -abs(each.pass_rate.difference)):
        yield _finding(each, effects)
    by_axis: dict[str, list[Effect]] = {}
    for each in effects:
        by_axis.setdefault(axis_name(each, effects), []).append(each)
    # Of three values, the second and the third may differ although neither does from the first.
    others = [
        name + f" (against {own[0].reference})" * (len(own) > 1)
        for name, own in by_axis.items()
        if not any(each.pass_rate.is_shown for each in own)
    ]
    if others and found:
        yield f"No effect on the pass rate is shown for {join_with_and(others)}."
    elif others:
        sizes = {each.tasks for each in effects}
        tasks = "up to " * (len(sizes) > 1) + counted(max(sizes), "task")
        yield f"On {tasks}, no effect on the pass rate is shown for {join_with_and(others)}."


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
