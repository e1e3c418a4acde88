"""Keep the state of unrecorded trials on disk, so that a resumed run can continue them."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

import msgspec

from pytest_bakeoff.errors import InputError
from pytest_bakeoff.formats.records import digest
from pytest_bakeoff.formats.results import TrialState
from pytest_bakeoff.formats.writing import replace_file


class Journal:
    """A folder with one file for each trial that has started but is not yet recorded."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def read(self, trial: str) -> TrialState | None:
        try:
            return msgspec.json.decode(self._path(trial).read_bytes(), type=TrialState)
        except (OSError, msgspec.DecodeError):
            return None

    def write(self, trial: str, state: TrialState) -> None:
        with suppress(InputError):  # A full disk must not stop the running trial.
            replace_file(self._path(trial), [msgspec.json.encode(state).decode()])

    def forget(self, trial: str) -> None:
        self._path(trial).unlink(missing_ok=True)

    def _path(self, trial: str) -> Path:
        return self.folder / f"{digest(trial)}.json"
