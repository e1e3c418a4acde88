"""Keeping a trial the moment that it ends."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import cached_property
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile

from pytest_bakeoff.errors import InputError
from pytest_bakeoff.formats.records import to_json
from pytest_bakeoff.formats.results import Result, TrialState, read_results
from pytest_bakeoff.formats.writing import (
    append_line,
    drop_torn_ending,
    explaining_write_errors,
    replace_file,
)
from pytest_bakeoff.store.database import DEFAULT_DATABASE, Database, is_database

_NO_BYTE = re.compile("[\ud800-\udc7f\udd00-\udfff]")


def artifacts_folder(database_path: Path) -> Path:
    return database_path.absolute().with_name(f"{database_path.stem}-artifacts")


class Recorder:
    """Writes to the database and the results file. It refuses at once if it could not."""

    def __init__(self, database_path: Path, results_path: Path | None) -> None:
        if results_path is not None:
            _require_results_file(results_path, database_path)
        self._results_path = results_path and results_path.absolute()
        self.database = Database(database_path)
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            self.database.require_writable()
            self._artifacts = artifacts_folder(database_path)
            self._prepare_folders()
            on_failure.pop_all()

    def close(self) -> None:
        self.database.close()

    def record(self, finished: TrialState) -> Result:
        """A place that cannot be written raises, but only after the others have the trial."""
        result = finished.result
        result.label = result.label or self._own_label
        result.reason = result.reason and encodable(result.reason)
        result.flags = list(map(encodable, result.flags))
        result.failed_tests = list(map(encodable, result.failed_tests))
        try:
            self._write_artifacts(finished)
        finally:
            try:
                if self._results_path is not None:
                    append_line(self._results_path, to_json(result) + "\n")
            finally:
                self.database.add(result)
        return result

    def labels(self) -> list[str]:
        """Oldest first. Those that only the results file has, as on a new machine, come first."""
        known = self.database.labels()
        in_file = dict.fromkeys(result.label for result in self._filed())
        return [label for label in in_file if label and label not in known] + known

    def reconcile(self, label: str, *, repair: bool) -> list[Result]:
        """The run's attempts in either place. With ``repair``, each gets what it lacks."""
        stored = {to_json(result): result for result in self.database.results(label)}
        filed = {to_json(result): result for result in self._filed() if result.label == label}
        if repair:
            for line, result in filed.items():
                if line not in stored:
                    self.database.add(result)
            if self._results_path is not None:
                drop_torn_ending(self._results_path)
                for line in stored:
                    if line not in filed:
                        append_line(self._results_path, line + "\n")
        return list((stored | filed).values())

    def _filed(self) -> Iterator[Result]:
        if self._results_path is not None and self._results_path.is_file():
            yield from read_results(self._results_path, on_torn_line=lambda place: None)

    @cached_property
    def _own_label(self) -> str:
        return self.database.start_run(None)

    def _prepare_folders(self) -> None:
        parents = set(self._artifacts.parents)
        if self._results_path is not None:
            append_line(self._results_path, "")
            parents.update(self._results_path.parents)
        with explaining_write_errors(self._artifacts):
            self._artifacts.mkdir(exist_ok=True)
            TemporaryFile(dir=self._artifacts).close()
        state = [folder for folder in parents if folder.name == DEFAULT_DATABASE.parent.name]
        for folder in (self._artifacts, *state):
            if not (ignore := folder / ".gitignore").exists():
                replace_file(ignore, ["*\n"])

    def _write_artifacts(self, finished: TrialState) -> None:
        result = finished.result
        names = (str(result.label), result.agent, result.task)
        with explaining_write_errors(self._artifacts):
            task_folder = self._artifacts.joinpath(*map(_safe_name, names))
            folder = _new_folder(task_folder, f"trial-{result.trial}")
            result.artifacts = str(folder)
            for name, text in finished.artifacts.items():
                # The other surrogates stand for bytes that were not UTF-8, and become them again.
                content = _NO_BYTE.sub("\ufffd", text).encode(errors="surrogateescape")
                (folder / _safe_name(name)).write_bytes(content)


def _require_results_file(path: Path, database_path: Path) -> None:
    """Lines added to a database or a tasks file, named by mistake, would ruin it."""
    if is_database(path) or path.resolve() == database_path.resolve():
        raise InputError(f"{path}: a database cannot be the results file. Name a .jsonl file.")
    if path.is_file():
        try:
            next(read_results(path, on_torn_line=lambda place: None), None)
        except InputError as error:
            raise InputError(
                f"{path}: not a results file, so nothing is added to it. Name another. ({error})"
            ) from None


def encodable(text: str) -> str:
    """Text from an agent may hold bytes that are not UTF-8, which JSON has no room for."""
    return text.encode(errors="backslashreplace").decode()


def _safe_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.-]+", "-", name)[:80].strip(".-") or "unnamed"


def _new_folder(parent: Path, name: str) -> Path:
    """Creating it claims it, so no two attempts share one, however alike their names are."""
    parent.mkdir(parents=True, exist_ok=True)
    folder, numbers = parent / name, count(2)
    while True:
        with suppress(FileExistsError):
            folder.mkdir()
            return folder
        folder = parent / f"{name}.{next(numbers)}"
