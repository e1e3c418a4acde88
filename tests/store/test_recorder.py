import shutil
from contextlib import closing
from pathlib import Path

import pytest

from pytest_bakeoff.errors import InputError
from pytest_bakeoff.formats.results import TrialState
from pytest_bakeoff.store.recorder import Recorder, artifacts_folder
from pytest_bakeoff.store.sources import load_results
from tests.store.rows import row, write_rows


@pytest.fixture
def database(tmp_path):
    return tmp_path / ".bakeoff" / "bakeoff.db"


@pytest.fixture
def results(tmp_path):
    return tmp_path / "results.jsonl"


@pytest.fixture
def recorder(database, results):
    with closing(Recorder(database, results)) as recorder:
        yield recorder


def stored(source):
    return load_results([source], None, warn=lambda message: None)


def test_a_trial_is_in_both_places_before_the_run_ends(recorder, database, results):
    result = recorder.record(TrialState(row(), {"prompt.md": "Fix it."}))
    assert stored(database) == stored(results) == [result]
    assert Path(result.artifacts, "prompt.md").read_text() == "Fix it."


def test_artifacts_are_byte_exact(recorder):
    patch = b"a\r\nb\r\0caf\xc3\xa9"
    folder = Path(recorder.record(TrialState(row(), {"patch.diff": patch.decode()})).artifacts)
    assert (folder / "patch.diff").read_bytes() == patch


def test_every_attempt_has_its_own_folder_whatever_the_names(recorder, database):
    names = ["a/b", "a b", "A-B", "..", "../../..", "/etc", "", "名前", "x" * 999, "a/b"]
    folders = []
    for number, name in enumerate(names):
        finished = TrialState(row(label=name, task=name, agent=name), {"n": str(number)})
        folders.append(Path(recorder.record(finished).artifacts).resolve())
    assert [int((folder / "n").read_text()) for folder in folders] == list(range(len(names)))
    assert {folder.parents[3] for folder in folders} == {artifacts_folder(database).resolve()}


def test_a_results_file_is_added_to_even_after_half_a_line(database, results):
    with write_rows(results, [row()]).open("a") as stream:
        stream.write('{"task": "t')
    with closing(Recorder(database, results)) as recorder:
        recorder.record(TrialState(row(trial=2)))
    assert [result.trial for result in stored(results)] == [1, 2]


def test_run_state_ignores_itself_in_git_and_the_users_folder_does_not(recorder, tmp_path):
    assert (tmp_path / ".bakeoff" / ".gitignore").read_text() == "*\n"
    assert not (tmp_path / ".gitignore").exists()


def test_places_that_cannot_be_written_are_refused_at_once(database, results, tmp_path):
    (tmp_path / "file").touch()
    for paths in (
        (tmp_path / "file/x.db", results),
        (database, tmp_path / "file/x"),
        (tmp_path, None),
    ):
        with pytest.raises(InputError, match="cannot be"):
            Recorder(*paths)


def test_a_tasks_file_or_the_database_is_not_taken_for_the_results_file(database, tmp_path):
    tasks = tmp_path / "tasks.jsonl"
    tasks.write_text('{"id": "t", "statement": "Fix it."}\n')
    for path in (tasks, database):
        with pytest.raises(InputError, match="results file"):
            Recorder(database, path)


def test_the_row_is_kept_when_its_artifacts_cannot_be(recorder, database, results):
    shutil.rmtree(artifacts_folder(database))
    artifacts_folder(database).touch()
    with pytest.raises(InputError, match="cannot be written"):
        recorder.record(TrialState(row(), {"prompt.md": "Fix it."}))
    assert stored(database) == stored(results) == [row()]


def test_the_database_keeps_the_row_when_the_results_file_cannot(recorder, database, results):
    results.unlink()
    results.mkdir()
    with pytest.raises(InputError, match="cannot be written"):
        recorder.record(TrialState(row()))
    assert len(stored(database)) == 1
