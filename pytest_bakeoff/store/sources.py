"""Load results from results files and databases."""

from __future__ import annotations

import hashlib
import os
from collections import Counter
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
    """Return the distinct attempts of the labelled run, or else the latest, oldest first."""
    names = ", ".join(map(str, sources))
    with ExitStack() as stack:
        opened = _open(sources, stack, warn)
        labels = {each for source in opened for each in source.labels}
        known = {each for each in labels if each is not None}
        if label is not None and label not in known:
            remedy = suggest(label, known) if known else "No result there has a label."
            raise InputError(f"{names}: no run is labelled {label!r}. {remedy}")
        ambiguous = label is None and len(labels) > 1
        chosen = _latest_label(opened) if ambiguous else label or next(iter(labels), None)
        results = [result for source in opened for result in source.results(chosen)]
        if ambiguous and (shards := _shards_of_one_run(opened)):
            results, ambiguous = shards, False
    if not results:
        under = f" under the label {chosen!r}" if chosen else ""
        raise InputError(f"{names}: no results{under}. `bakeoff run` makes some.")
    if ambiguous:
        others = [each for source in opened for each in source.labels if each != chosen]
        warn(_ambiguous_run_warning(names, chosen, list(dict.fromkeys(others))))
    return _by_finish_time(_distinct(results))


def load_run(name: str, database: Path | None, warn: Warn) -> list[Result]:
    """Return the results of a run, given its label or the path of its results file."""
    is_file = os.path.exists(name) and not os.path.isdir(name)
    if is_file and not _has_label(database, name):
        return load_results([Path(name)], None, warn)
    database = database or DEFAULT_DATABASE
    if not os.path.exists(database):
        raise InputError(
            f"{name!r} is not a results file, and there is no database {database} to find it in "
            "as a label. Check the path, or name the database with --db or --bakeoff-db."
        )
    return load_results([database], name, warn)


def load_history(sources: Sequence[Path], limit: int) -> list[list[Result]]:
    """Return up to ``limit`` of the latest runs, oldest first, without any warnings."""
    with ExitStack() as stack:
        opened = _open(sources, stack, warn=lambda message: None)
        if _shards_of_one_run(opened):
            return []
        runs = {
            label: _by_finish_time(
                _distinct([row for source in opened for row in source.results(label)])
            )
            for label in dict.fromkeys(each for source in opened for each in source.labels[-limit:])
        }
    return [
        runs[first.label] for first in _by_finish_time([r[0] for r in runs.values() if r])[-limit:]
    ]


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
    labels = [first.label for first in _by_finish_time([run[0] for run in runs.values()])]
    return _Source(labels, lambda label: runs.get(label, []))


def _latest_label(sources: Iterable[_Source]) -> str | None:
    """Return the label of the last run to start, among those that have a result."""
    firsts = []
    for source in sources:
        newest = next(filter(None, map(source.results, reversed(source.labels))), [])
        firsts += newest[:1]
    return _by_finish_time(firsts)[-1].label if firsts else None


def _shards_of_one_run(sources: Sequence[_Source]) -> list[Result]:
    """Merge shards that each made their own label. Return [] if the sources are not such."""
    results = [result for source in sources for result in source.results(_latest_label([source]))]
    parts = {(str(result.label), result.shard) for result in results}
    shards = {shard for _, shard in parts if shard}
    # Labels that the user chose are kept apart, and so are two runs of the same shard.
    if not (
        all(AUTOMATIC_LABEL.fullmatch(label) for label, _ in parts)
        and len({shard.partition("/")[2] for shard in shards}) == 1
        and 1 < len(shards) == len(parts)
    ):
        return []
    return [msgspec.structs.replace(result, label=min(parts)[0]) for result in results]


def _ambiguous_run_warning(names: str, chosen: str | None, others: list[str | None]) -> str:
    def name(label: str | None) -> str:
        return "the one without a label" if label is None else repr(label)

    listed = ", ".join(map(name, others[-5:])) + (" or earlier ones" if len(others) > 5 else "")
    return f"{names}: using the latest of {len(others) + 1} runs, {name(chosen)} (not {listed})."


def _distinct(results: Sequence[Result]) -> list[Result]:
    encode = msgspec.json.Encoder(order="deterministic").encode
    # Comparing contents is slow, and only the attempts of one trial can be equal.
    trials = [(each.task, each.agent, each.trial) for each in results]
    attempts = Counter(trials)
    distinct: dict[object, Result] = {}
    for trial, result in zip(trials, results, strict=True):
        key = trial if attempts[trial] == 1 else hashlib.sha256(encode(result)).digest()
        distinct.setdefault(key, result)
    return list(distinct.values())


def _by_finish_time(results: list[Result]) -> list[Result]:
    """Sort results by finish time. If any lacks one, keep their order."""
    try:
        return sorted(results, key=lambda result: parse_date(result.finished_at or "unknown"))
    except ValueError:
        return results
