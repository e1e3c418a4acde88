"""The ``matrix`` of an entry in agents.json: one agent for each combination of its axes' values."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Annotated, Any, NamedTuple

import msgspec

from pytest_bakeoff.errors import suggest
from pytest_bakeoff.formats.key_lines import Key
from pytest_bakeoff.formats.limits import MOST_TRIALS
from pytest_bakeoff.formats.reading import Place
from pytest_bakeoff.formats.text import problem_with_name

_NOT_EMPTY = msgspec.Meta(min_length=1)
Matrix = dict[
    str, Annotated[list[Any], _NOT_EMPTY] | Annotated[dict[str, dict[str, Any]], _NOT_EMPTY]
]

# With more, a run of 200 tasks is over the limit on trials.
_MOST_AGENTS = MOST_TRIALS // 200
_FIXED_KEYS = ("name", "matrix", "format")
# Their lists are joined and their objects merged. Any other key has one value.
_ADDITIVE_KEYS = ("args", "env", "files", "limits", "read")
_WORD = re.compile(r"[^\s{}]{1,120}")


@dataclass(frozen=True)
class Variant:
    """Where an agent stands in the matrix of its entry."""

    # The entry's name.
    experiment: str
    # The name of its value on each axis, in the file's order.
    axes: dict[str, str]
    index: int
    # The agents with the same group share their ``max_parallel``.
    parallel_group: str
    # Where an axis sets each key, such as ("mcp",), and each part of one, as ("files", "a.md").
    places: dict[tuple[str, ...], Place]


class _Value(NamedTuple):
    """One value of an axis, with the keys that it sets. None restores a key's default."""

    axis: str
    name: str
    keys: dict[str, Any]
    place: Place


class MatrixEntry:
    """An entry that has a matrix. ``file_keys`` are those of the whole file, for their lines."""

    def __init__(self, entry: Mapping[str, Any], place: Place, file_keys: Sequence[Key]) -> None:
        self._shared = {key: value for key, value in entry.items() if key != "matrix"}
        self._matrix = entry["matrix"]
        self._place = place
        self._file_keys = [key for key in file_keys if key.line >= place.line]

    def expand(
        self, known_keys: Collection[str], check: Callable[[dict[str, Any], Place], object]
    ) -> Iterator[tuple[dict[str, Any], Variant]]:
        """Yield the entry of each agent. The last axis varies fastest.

        ``check`` is called with the keys that each value sets, and raises if they are bad.
        """
        experiment = self._shared["name"]
        axes = self._axes([key for key in known_keys if key not in _FIXED_KEYS])
        for value in (value for axis in axes for value in axis):
            given = {k: v for k, v in value.keys.items() if v is not None or k not in known_keys}
            check(given, value.place)
        for index, values in enumerate(product(*axes)):
            name = "/".join([experiment, *(value.name for value in values)])
            limiting = [f"{v.axis}={v.name}" for v in values if "max_parallel" in v.keys]
            variant = Variant(
                experiment,
                {value.axis: value.name for value in values},
                index,
                parallel_group=" ".join([experiment, *limiting]),
                places={path: value.place for value in values for path in _paths_in(value.keys)},
            )
            yield _combine(self._shared, values) | {"name": name}, variant

    def _axes(self, known_keys: Collection[str]) -> list[list[_Value]]:
        if not (isinstance(self._matrix, dict) and self._matrix):
            raise self._place_of().error(
                '\'matrix\' must be an object of axes, such as {"model": ["sonnet", "opus"]}. '
                "Correct or remove it."
            )
        for axis, values in self._matrix.items():
            if problem := _problem_with_axis(axis, values, known_keys):
                raise self._place_of(axis).error(problem)
        sizes = [len(values) for values in self._matrix.values()]
        if (size := math.prod(sizes)) > _MOST_AGENTS:
            raise self._place_of().error(
                f"the matrix of {self._shared['name']!r} makes {size:,} agents "
                f"({' x '.join(map(str, sizes))}). The limit is {_MOST_AGENTS:,}, since a run "
                f"holds at most {MOST_TRIALS:,} trials. Remove axes or values."
            )
        return [
            list(self._listed(axis) if isinstance(values, list) else self._named(axis))
            for axis, values in self._matrix.items()
        ]

    def _listed(self, axis: str) -> Iterator[_Value]:
        values, place = self._matrix[axis], self._place_of(axis)
        for index, value in enumerate(values):
            name = _name_of(value) or f"{axis}-{index + 1}"
            if (first := values.index(value)) < index:
                raise place.error(
                    f"values {first + 1} and {index + 1} of the axis {axis!r} are the same. "
                    "Remove one."
                )
            yield _Value(axis, name, {axis: value}, place)

    def _named(self, axis: str) -> Iterator[_Value]:
        for name, keys in self._matrix[axis].items():
            place = self._place_of(axis, name)
            if problem := _problem_with_label(name):
                raise place.error(f"the value {name!r} of the axis {axis!r} {problem}")
            if not isinstance(keys, dict):
                raise place.error(
                    f"the value {name!r} of the axis {axis!r} must be an object of the keys that "
                    'it sets. Write it like {"model": "opus"}, or {} to set none.'
                )
            if fixed := [key for key in keys if key in _FIXED_KEYS]:
                raise place.error(
                    f"the value {name!r} of the axis {axis!r} cannot set {fixed[0]!r}. Remove it."
                )
            yield _Value(axis, name, keys, place)

    def _place_of(self, *names: str) -> Place:
        path = ("matrix", *names)
        lines = (key.line for key in self._file_keys if key.path[-len(path) :] == path)
        return self._place._replace(line=next(lines, self._place.line))


def _paths_in(keys: Mapping[str, Any]) -> Iterator[tuple[str, ...]]:
    for key, value in keys.items():
        yield (key,)
        if isinstance(value, dict | list):
            yield from ((key, str(part)) for part in value)


def _problem_with_axis(axis: str, values: Any, known_keys: Collection[str]) -> str | None:
    if problem := _problem_with_label(axis):
        return f"the axis {axis!r} {problem}"
    if axis in _FIXED_KEYS:
        return f"{axis!r} cannot be an axis. Remove it, or write one entry for each of its values."
    if isinstance(values, list) and axis not in known_keys:
        return (
            f"unknown axis {axis!r}. {suggest(axis, known_keys)} An axis with a name of your own "
            'is an object of named sets of keys, such as {"plain": {}, "big": {"model": "opus"}}.'
        )
    if not isinstance(values, list | dict):
        return f"the axis {axis!r} must be a list of values, or an object of named sets of keys."
    return None if values else f"the axis {axis!r} has no values. Add some, or remove it."


def _problem_with_label(name: str) -> str | None:
    return problem_with_name(name) if name else "has an empty name. Give it one."


def _name_of(value: Any) -> str | None:
    """Return the name of a listed value, or None if it is too long or complex to be its own."""
    if value is None:
        return "default"
    if isinstance(value, str):
        return value if _WORD.fullmatch(value) and value.isprintable() else None
    return None if isinstance(value, list | dict) else json.dumps(value)


def _combine(shared: Mapping[str, Any], values: Sequence[_Value]) -> dict[str, Any]:
    """Return an entry's keys with one value of each axis applied."""
    entry = dict(shared)
    for index, value in enumerate(values):
        for earlier in values[:index]:
            if conflict := _conflict(earlier.keys, value.keys):
                raise value.place.error(
                    f"{earlier.name!r} of the axis {earlier.axis!r} and {value.name!r} of the axis "
                    f"{value.axis!r} give {conflict} different values. Set it on one axis only."
                )
        for key, new in value.keys.items():
            old = entry.pop(key, None)
            if key not in _ADDITIVE_KEYS or old is None or new is None:
                entry |= {} if new is None else {key: new}
            elif type(old) is not type(new):
                raise value.place.error(
                    f"{key!r} is a list in one place and an object in another, so {value.name!r} "
                    f"of the axis {value.axis!r} cannot add to it. Write both in the same form."
                )
            else:
                entry[key] = old | new if isinstance(new, dict) else old + new
    return entry


def _conflict(first: Mapping[str, Any], second: Mapping[str, Any]) -> str | None:
    """Name what two axes set to different values, if anything."""
    for key in filter(first.__contains__, second):
        one, other = first[key], second[key]
        if key not in _ADDITIVE_KEYS or one is None or other is None:
            if one != other:
                return repr(key)
        elif isinstance(one, dict) and isinstance(other, dict):
            for name in filter(one.__contains__, other):
                if one[name] != other[name]:
                    return f"{name!r} in {key!r}"
    return None
