"""One run's results, gathered from results files and databases."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import msgspec

from pytest_bakeoff.errors import InputError, suggest
from pytest_bakeoff.formats.dates import parse_date
from pytest_bakeoff.formats.reading import Place
from pytest_bakeoff.formats.results import Result, read_results
from pytest_bakeoff.store.database import AUTOMATIC_LABEL, DEFAULT_DATABASE, Database, is_database

Warn = Callable[[str], None]


class _Source(NamedTuple):
    labels: Sequence[str | None]
    """Oldest first."""
    results: Callable[[str | None], list[Result]]


def load_results(sources: Sequence[Path], label: str | None, warn: Warn) -> list[Result]:
    """The distinct attempts of the run with this label, or else of the latest run, oldest first."""
    names = ", ".join(map(str, sources))
    with ExitStack() as stack:
        opened = _open(sources, stack, warn)
        labels = {each for source in opened for each in source.labels}
        known = {each for each in labels if each is not None}
        if label is not None and label not in known:
            remedy = suggest(label, known) if known else "No result there has a label."
            raise InputError(f"{names}: no run is labelled {label!r}. {remedy}")
        ambiguous = label is None and len(labels) > 1
        chosen = _latest(opened) if ambiguous else label or next(iter(labels), None)
        results = [result for source in opened for result in source.results(chosen)]
        if ambiguous and (shards := _shards_of_one_run(opened)):
            results, ambiguous = shards, False
    if not results:
        under = f" under the label {chosen!r}" if chosen else ""
        raise InputError(f"{names}: no results{under}. `bakeoff run` makes some.")
    if ambiguous:
        others = [each for source in opened for each in source.labels if each != chosen]
        warn(_choice_of_run(names, chosen, list(dict.fromkeys(others))))
    return _in_order(_distinct(results))


def load_run(side: str, database: Path | None, warn: Warn) -> list[Result]:
    """A run that the user names by its label, or by its results file."""
    is_file = os.path.exists(side) and not os.path.isdir(side)
    if is_file and not _has_label(database, side):
        return load_results([Path(side)], None, warn)
    database = database or DEFAULT_DATABASE
    if not os.path.exists(database):
        raise InputError(
            f"{side!r} is not a results file, and there is no database {database} to find it in "
            "as a label. Check the path, or name the database with --db or --bakeoff-db."
        )
    return load_results([database], side, warn)


def load_history(sources: Sequence[Path], most: int) -> list[list[Result]]:
    """The latest runs, oldest first. Their faults are for ``load_results`` to warn of."""
    with ExitStack() as stack:
        opened = _open(sources, stack, warn=lambda message: None)
        if _shards_of_one_run(opened):
            return []
        runs = {
            label: _in_order(_distinct(row for source in opened for row in source.results(label)))
            for label in dict.fromkeys(each for source in opened for each in source.labels[-most:])
        }
    return [runs[first.label] for first in _in_order([r[0] for r in runs.values() if r])[-most:]]


def _open(sources: Sequence[Path], stack: ExitStack, warn: Warn) -> list[_Source]:
    return [
        _database(stack.enter_context(Database(path)))
        if is_database(path)
        else _results_file(path, warn)
        for path in sources
    ]


def _has_label(path: Path | None, label: str) -> bool:
    if path is None or not is_database(path):
        return False
    with Database(path) as database:
        return label in database.labels()


def _database(database: Database) -> _Source:
    return _Source(database.labels(), lambda label: database.results(label) if label else [])


def _results_file(path: Path, warn: Warn) -> _Source:
    def on_torn_line(place: Place) -> None:
        warn(f"{place}: this line was cut short, and is left out.")

    runs: dict[str | None, list[Result]] = {}
    for result in read_results(path, on_torn_line):
        runs.setdefault(result.label, []).append(result)
    labels = [first.label for first in _in_order([run[0] for run in runs.values()])]
    return _Source(labels, lambda label: runs.get(label, []))


def _latest(sources: Iterable[_Source]) -> str | None:
    """Of the runs that have a result, the one that began last."""
    firsts = []
    for source in sources:
        newest = next(filter(None, map(source.results, reversed(source.labels))), [])
        firsts += newest[:1]
    return _in_order(firsts)[-1].label if firsts else None


def _shards_of_one_run(sources: Sequence[_Source]) -> list[Result]:
    """Shards that were given no label each made their own. Such files together are one run."""
    results = [result for source in sources for result in source.results(_latest([source]))]
    parts = {(str(result.label), result.shard) for result in results}
    shards = {shard for _, shard in parts if shard}
    # Labels that the user chose are kept apart, and so are two goes at the same shard.
    if not (
        all(AUTOMATIC_LABEL.fullmatch(label) for label, _ in parts)
        and len({shard.partition("/")[2] for shard in shards}) == 1
        and 1 < len(shards) == len(parts)
    ):
        return []
    return [msgspec.structs.replace(result, label=min(parts)[0]) for result in results]


def _choice_of_run(names: str, chosen: str | None, others: list[str | None]) -> str:
    def name(label: str | None) -> str:
        return "the one without a label" if label is None else repr(label)

    listed = ", ".join(map(name, others[-5:])) + (" or earlier ones" if len(others) > 5 else "")
    return f"{names}: using the latest of {len(others) + 1} runs, {name(chosen)} (not {listed})."


def _distinct(results: Iterable[Result]) -> list[Result]:
    encode = msgspec.json.Encoder(order="deterministic").encode
    by_content: dict[bytes, Result] = {}
    for result in results:
        by_content.setdefault(hashlib.sha256(encode(result)).digest(), result)
    return list(by_content.values())


def _in_order(results: list[Result]) -> list[Result]:
    """By the time they finished, if all of them tell it; otherwise as they were read."""
    try:
        return sorted(results, key=lambda result: parse_date(result.finished_at or "unknown"))
    except ValueError:
        return results
