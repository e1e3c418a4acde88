"""Reads the rows of a SWE-bench dataset from JSON, JSON Lines, CSV or parquet."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from pytest_bakeoff.errors import InputError
from pytest_bakeoff.formats.reading import Place, encoding_of, read_values

Row = dict[str, Any]


def read_rows(path: Path) -> Iterator[tuple[Place, Row]]:
    """Yield each row with its place in the file. Field names are put in lower case."""
    reader = {".csv": _read_csv, ".tsv": _read_csv, ".parquet": _read_parquet}.get(
        path.suffix.lower(), _read_json
    )
    for place, value in reader(path):
        if not isinstance(value, dict):
            raise place.error("expected a row of a dataset: an object in { and }. Remove this.")
        row = {name.strip().lower(): item for name, item in value.items()}
        if "instance_id" not in row:
            raise place.error("the field 'instance_id' is missing. Is this a SWE-bench dataset?")
        yield place, row


def _read_json(path: Path) -> Iterator[tuple[Place, Any]]:
    for place, value in read_values(path):
        rows = list(value.values()) if isinstance(value, dict) else []
        keyed_by_id = rows and all(isinstance(row, dict) for row in rows)
        yield from ((place, row) for row in (rows if keyed_by_id else [value]))


def _read_csv(path: Path) -> Iterator[tuple[Place, Any]]:
    try:
        content = path.read_bytes()
        # Line ends are not translated, because those within a patch are part of it.
        text = content.decode(encoding_of(content[:4])).lstrip("\ufeff")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None
    except UnicodeError as error:
        raise InputError(f"{path}: not valid text ({error}). Save it as UTF-8.") from None
    csv.field_size_limit(2**31 - 1)
    delimiter = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
    names: list[str] = []
    place = Place(path, 1)
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                if names and (len(cells) < len(names) or any(cells[len(names) :])):
                    raise csv.Error(f"{len(cells)} cells under {len(names)} headings")
                if names:
                    yield place, dict(zip(names, cells, strict=False))
                names = names or cells
            place = Place(path, reader.line_num + 1)
    except csv.Error as error:
        raise place.error(f"not valid CSV ({error}). Mend or remove the row.") from None


def _read_parquet(path: Path) -> Iterator[tuple[Place, Any]]:
    try:
        parquet = import_module("pyarrow.parquet")
    except ImportError:
        raise InputError(f"{path}: parquet needs pyarrow. Install it, or use JSON Lines.") from None
    try:
        for batch in parquet.ParquetFile(path).iter_batches(64):
            yield from ((Place(path), row) for row in batch.to_pylist())
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be read as parquet ({error}). Check the file.") from None
