"""Keep the state of unrecorded trials on disk, so that a resumed run can continue them."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import IO

import msgspec

from pytest_bakeoff.errors import InputError
from pytest_bakeoff.formats.records import digest
from pytest_bakeoff.formats.results import TrialState
from pytest_bakeoff.formats.trajectory import TRAJECTORY_FILE
from pytest_bakeoff.formats.writing import replace_file
from pytest_bakeoff.workspace.cache import cache_root, cache_section
from pytest_bakeoff.workspace.disk_space import MEGABYTE, reserve_space

_SPARE_SECTION = "unfinished"
_RESERVE = 2 * MEGABYTE


class Journal:
    """A folder with one file for each trial that has started but is not yet recorded.

    A file for which the folder's disk has no room goes into the cache.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # Why the folder could not be written, if that has happened.
        self.error: str | None = None
        self._reserve: IO[bytes] | None = None

    def reserve_space(self) -> None:
        """Hold some of the cache's disk, until a write fails or ``release_space`` is called."""
        self._reserve = reserve_space(cache_section(_SPARE_SECTION), _RESERVE)

    def release_space(self) -> None:
        if self._reserve:
            self._reserve.close()

    def read(self, trial: str) -> TrialState | None:
        for path in (self._spare_path(trial), self._path(trial)):
            with suppress(OSError, msgspec.DecodeError):
                return msgspec.json.decode(path.read_bytes(), type=TrialState)
        return None

    def write(self, trial: str, state: TrialState) -> None:
        """Save a state. A failure sets ``error``, and does not stop the running trial."""
        path, spare = self._path(trial), self._spare_path(trial)
        if self._try_write(path, state):
            spare.unlink(missing_ok=True)
            return
        self.release_space()
        for kept in (state, _without_logs(state)):
            if self._try_write(path, kept):  # The two folders may be on the same disk.
                spare.unlink(missing_ok=True)
                return
            if self._try_write(spare, kept):
                return

    def forget(self, trial: str) -> None:
        self._path(trial).unlink(missing_ok=True)
        self._spare_path(trial).unlink(missing_ok=True)

    def _try_write(self, path: Path, state: TrialState) -> bool:
        try:
            replace_file(path, [msgspec.json.encode(state).decode()])
        except InputError as error:
            self.error = self.error or str(error)
            return False
        return True

    def _path(self, trial: str) -> Path:
        return self.folder / f"{digest(trial)}.json"

    def _spare_path(self, trial: str) -> Path:
        return cache_root() / _SPARE_SECTION / f"{digest(bytes(self.folder), trial)}.json"


def _without_logs(state: TrialState) -> TrialState:
    logs = ("output.txt", "tests.log", TRAJECTORY_FILE)
    artifacts = {name: text for name, text in state.artifacts.items() if name not in logs}
    return msgspec.structs.replace(state, artifacts=artifacts)
