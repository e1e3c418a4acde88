"""Changing some lines of a JSON Lines file, without holding the file in memory."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path

from pytest_bakeoff.formats.reading import Place, read_values
from pytest_bakeoff.formats.records import Record, to_json
from pytest_bakeoff.formats.writing import replace_file


def keyed_lines(path: Path, field: str) -> Iterator[tuple[str, str]]:
    """Yield each record's value of ``field``, and the record as a line."""
    if not path.is_file():
        return
    torn: list[Place] = []
    # A writer that was killed can only have cut the last line, newline and all.
    for place, value in read_values(
        path, on_torn_line=torn.append if ends_mid_line(path) else None
    ):
        if torn:
            raise torn[0].error("the record is cut short. Mend or remove the line.")
        if not (isinstance(value, dict) and isinstance(value.get(field), str)):
            raise place.error(f"expected a record with the field {field!r}. Name another file.")
        yield value[field], to_json(Record(unknown=value)) + "\n"


def ends_mid_line(path: Path) -> bool:
    """Return whether the file stops in the middle of a line."""
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        stream.seek(max(path.stat().st_size - 4, 0))
        tail = stream.read().rstrip(b"\0")
    return bool(tail) and not tail.endswith(b"\n")


def rewrite(
    path: Path,
    field: str,
    arrange: Callable[[list[str]], Iterable[str]] = list,
    new_lines: Mapping[str, str] | None = None,
) -> None:
    """Rewrite a file whose records are named by ``field``.

    ``arrange`` gets the names, and returns those to keep, in order. Of two records with one name
    the later is kept, and ``new_lines`` count as the latest.
    """
    with tempfile.TemporaryFile() as spool:
        offsets = {}
        for name, line in chain(keyed_lines(path, field), (new_lines or {}).items()):
            offsets[name] = spool.tell()
            spool.write(line.encode())

        def line_of(name: str) -> str:
            spool.seek(offsets[name])
            return spool.readline().decode()

        replace_file(path, map(line_of, arrange(list(offsets))))
