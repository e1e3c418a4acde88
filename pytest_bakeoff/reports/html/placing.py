"""Placing agents' numbers in a chart, so that none hides another."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from math import cos, dist, pi, sin
from typing import NamedTuple

Place = tuple[float, float]


class Plot(NamedTuple):
    left: int
    right: int
    top: int
    bottom: int


PLOT = Plot(left=44, right=412, top=16, bottom=236)
# The room that a number takes up.
MARK = 21
_MOST_RINGS = 5
# Sideways first, which keeps a number at the height of its pass rate.
_ANGLES = sorted((n * pi / 6 for n in range(12)), key=lambda angle: round(abs(sin(angle)), 6))


def moved_apart(places: Mapping[str, Place]) -> dict[str, Place]:
    """Give each its own place or, if an earlier one has that, the nearest free one."""
    marks: dict[str, Place] = {}
    for name, (x, y) in places.items():
        marks[name] = _free_spot(x, y, marks.values())
    return marks


def in_a_column(places: Mapping[str, Place]) -> dict[str, Place]:
    """Place each at the right edge, in their order from the top, and near its own height."""
    marks: dict[str, Place] = {}
    highest = float(PLOT.top)
    for done, name in enumerate(sorted(places, key=lambda name: places[name][1]), start=1):
        y = min(max(places[name][1], highest), PLOT.bottom - MARK * (len(places) - done))
        marks[name], highest = (PLOT.right - MARK / 2, y), y + MARK
    return marks


def _free_spot(x: float, y: float, taken: Collection[Place]) -> Place:
    spots = (
        (x + ring * MARK * cos(angle), y + ring * MARK * sin(angle))
        for ring in range(_MOST_RINGS)
        for angle in _ANGLES
    )
    free = (
        spot
        for spot in spots
        if PLOT.left <= spot[0] <= PLOT.right
        and PLOT.top <= spot[1] <= PLOT.bottom
        and all(round(dist(spot, other)) >= MARK for other in taken)
    )
    return next(free, (x, y))
