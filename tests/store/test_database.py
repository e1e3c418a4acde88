import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from pytest_bakeoff.errors import InputError
from pytest_bakeoff.store.database import Database
from tests.store.rows import row


@pytest.fixture
def path(tmp_path):
    return tmp_path / "state" / "odd ?#% name.db"


def execute(path, statement):
    path.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(path)) as connection:
        connection.execute(statement)


def test_reading_creates_nothing(path):
    with Database(path) as database:
        assert (database.labels(), database.results("v1")) == ([], [])
    assert not path.parent.exists()


def test_results_come_back_whole_under_their_label_and_in_order(path):
    label = "x'); DROP TABLE results; --"
    stored = [row("error", label=label, unknown={"team": "é"}), row(label=label, cost_usd=0)]
    with Database(path) as database:
        for result in (*stored, row(label="a")):
            database.add(result)
    with Database(path) as database:
        assert database.results(label) == stored
        assert database.labels() == [label, "a"]


def test_an_existing_label_is_returned_as_it_is(path):
    with Database(path) as database:
        assert [database.start_run(label) for label in ("z", "a", "z")] == ["z", "a", "z"]
        assert database.labels() == ["z", "a"]


def test_runs_that_start_together_get_their_own_labels_and_lose_no_row(path):
    def run(_):
        with Database(path) as database:
            label = database.start_run(None)
            for trial in range(1, 6):
                database.add(row(label=label, trial=trial))
            return label

    with ThreadPoolExecutor(6) as pool:
        labels = set(pool.map(run, range(6)))
    with Database(path) as database:
        assert [len(database.results(label)) for label in labels] == [5] * 6


def test_a_newer_schema_is_refused(path):
    with Database(path) as database:
        database.start_run("v1")
    execute(path, "PRAGMA user_version = 99")
    with pytest.raises(InputError, match=r"version is 99.*Upgrade"):
        Database(path)


def test_the_database_of_another_program_is_refused(path):
    execute(path, "CREATE TABLE results (x)")
    with pytest.raises(InputError, match="another program's"):
        Database(path)


@pytest.mark.parametrize("content", [b'{"task": "t"}\n', b"SQLite format 3\0cut short"])
def test_a_file_that_is_no_database_is_refused_and_left_alone(tmp_path, content):
    path = tmp_path / "x.db"
    path.write_bytes(content)
    with pytest.raises(InputError, match=r"x\.db: cannot be read"):
        Database(path)
    assert path.read_bytes() == content


def test_a_label_that_cannot_be_shown_is_refused(path):
    with Database(path) as database, pytest.raises(InputError, match="control character"):
        database.start_run("v1\n")
