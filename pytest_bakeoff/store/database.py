"""The SQLite database: every attempt of every run, under its label."""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timezone
from itertools import count
from pathlib import Path

import msgspec

from pytest_bakeoff.errors import InputError
from pytest_bakeoff.formats.reading import Place
from pytest_bakeoff.formats.records import convert, to_json
from pytest_bakeoff.formats.results import Result
from pytest_bakeoff.workspace.disk_space import require_space

DEFAULT_DATABASE = Path(".bakeoff/bakeoff.db")
AUTOMATIC_LABEL = re.compile(r"run-\d{8}-\d{6}(-\d+)?")
SCHEMA_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"bake", "big")
_HEADER = b"SQLite format 3\0"
_LOCK_SECONDS = 60
_SCHEMA = (
    "CREATE TABLE runs (id INTEGER PRIMARY KEY, label TEXT NOT NULL UNIQUE)",
    "CREATE TABLE results (id INTEGER PRIMARY KEY, label TEXT NOT NULL, record TEXT NOT NULL)",
    "CREATE INDEX results_by_label ON results (label)",
    f"PRAGMA application_id = {_APPLICATION_ID}",
)
_RESERVE = "INSERT OR IGNORE INTO runs (label) VALUES (?)"


def is_database(path: Path) -> bool:
    """Return whether the path is a SQLite file."""
    try:
        if not path.is_file():  # Looking into a pipe would use it up.
            return False
        with path.open("rb") as stream:
            return stream.read(len(_HEADER)) == _HEADER
    except OSError:
        return False  # Whoever reads it next says why.


class Database:
    """Reads and writes results in a SQLite file, which concurrent runs may share.

    Only writing creates the file. A missing file reads as empty.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file = path.absolute()
        self._connection: sqlite3.Connection | None = None
        try:
            self.labels()
        except InputError:
            self.close()
            raise

    def __enter__(self) -> Database:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def labels(self) -> list[str]:
        """Return the labels of all started runs, oldest first, even those without results."""
        return [label for (label,) in self._read("SELECT label FROM runs ORDER BY id")]

    def results(self, label: str) -> list[Result]:
        """Return a run's attempts, in the order they were recorded."""
        place = Place(self.path)
        rows = self._read("SELECT record FROM results WHERE label = ? ORDER BY id", label)
        with self._as_input_error("read"):
            return [convert(msgspec.json.decode(record), Result, place) for (record,) in rows]

    def start_run(self, label: str | None) -> str:
        """Reserve the label, or a new one made of the time. An existing one is returned as is."""
        if label and not label.isprintable():
            raise InputError(f"the label {label!r} holds a control character. Remove it.")
        with self._writing() as connection:
            if label:
                connection.execute(_RESERVE, (label,))
                return label
            now = datetime.now(timezone.utc).strftime("run-%Y%m%d-%H%M%S")
            names = (now if number == 1 else f"{now}-{number}" for number in count(1))
            return next(name for name in names if connection.execute(_RESERVE, (name,)).rowcount)

    def add(self, result: Result) -> None:
        """Store a result under its label."""
        with self._writing() as connection:
            connection.execute(_RESERVE, (result.label,))
            connection.execute(
                "INSERT INTO results (label, record) VALUES (?, ?)", (result.label, to_json(result))
            )

    def require_writable(self) -> None:
        """Create the database if needed. Raise InputError if it cannot be written."""
        with self._writing() as connection:
            connection.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")

    def _read(self, query: str, *values: str) -> list[tuple[str]]:
        with self._as_input_error("read"):
            if self._file.exists() and self._has_schema(connection := self._connect()):
                return connection.execute(query, values).fetchall()
        return []

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._as_input_error("written"):
            self._file.parent.mkdir(parents=True, exist_ok=True)
            with self._connect() as connection:
                connection.execute("BEGIN IMMEDIATE")
                if not self._has_schema(connection):
                    for statement in (*_SCHEMA, f"PRAGMA user_version = {SCHEMA_VERSION}"):
                        connection.execute(statement)
                yield connection

    def _connect(self) -> sqlite3.Connection:
        # No write-ahead log: it fails on network drives, and a copy of the file could lack rows.
        if self._connection is None:
            self._connection = sqlite3.connect(
                self._file, timeout=_LOCK_SECONDS, isolation_level=None
            )
        return self._connection

    def _has_schema(self, connection: sqlite3.Connection) -> bool:
        """Return whether the tables exist. Raise for a newer schema or a foreign database."""
        # One statement, so that another run cannot create the schema between the three reads.
        version, application, tables = connection.execute(
            "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_user_version, pragma_application_id"
        ).fetchone()
        if version > SCHEMA_VERSION and (application == _APPLICATION_ID or not tables):
            raise InputError(
                f"{self.path}: its schema version is {version}, newer than this version reads "
                f"({SCHEMA_VERSION}). Upgrade pytest-bakeoff, or name another database."
            )
        if tables and application != _APPLICATION_ID:
            raise InputError(f"{self.path}: another program's database. Name another file.")
        return bool(tables)

    @contextmanager
    def _as_input_error(self, action: str) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, UnicodeError, msgspec.DecodeError) as error:
            if action == "written":
                require_space(self._file.parent)
            reason = error.strerror if isinstance(error, OSError) else error
            raise InputError(
                f"{self.path}: cannot be {action} ({reason}). Mend that, or name another database."
            ) from None
