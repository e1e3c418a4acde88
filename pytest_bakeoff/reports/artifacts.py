"""Finding and reading a trial's artifacts. The results file that names them is untrusted."""

from __future__ import annotations

import os
import stat
from collections.abc import Sequence
from pathlib import Path

from pytest_bakeoff.formats.results import Result
from pytest_bakeoff.formats.text import printable
from pytest_bakeoff.formats.trajectory import TRAJECTORY_FILE
from pytest_bakeoff.store.database import DEFAULT_DATABASE

# In the order in which they are shown.
TITLES = {
    "failure.txt": "Why it failed",
    "patch.diff": "Patch",
    TRAJECTORY_FILE: "Steps",
    "checks.log": "Checks",
    "tests.log": "Test results",
    "output.txt": "Agent output",
    "prompt.md": "Prompt",
}
_DEPTH = len(Path("bakeoff-artifacts/LABEL/AGENT/TASK/trial-N").parts)


def find_artifacts(result: Result, sources: Sequence[Path]) -> Path | None:
    """Return a trial's artifact folder: where it was written, or beside one of the sources."""
    if not result.artifacts:
        return None
    if os.path.isdir(recorded := Path(result.artifacts)):
        return recorded
    moved = (
        source.parent.joinpath(state, *recorded.parts[-_DEPTH:])
        for source in sources
        for state in ("", DEFAULT_DATABASE.parent)
    )
    return next(filter(os.path.isdir, moved), None)


def artifact_size(path: Path) -> int | None:
    """Return the size of a regular file. Anything else is not an artifact, and gives None."""
    try:
        found = path.lstat()
    except OSError:
        return None
    return found.st_size if stat.S_ISREG(found.st_mode) else None


def read_artifact(path: Path, limit: int) -> str | None:
    """Return a regular file as printable text. Past ``limit`` bytes, its middle is left out."""
    content = read_both_ends(path, limit)
    return content and printable(content)


def read_both_ends(path: Path, limit: int) -> str | None:
    """Return a regular file's text as it is, or its start and its end if it is past ``limit``."""
    if (size := artifact_size(path)) is None:
        return None
    try:
        with path.open("rb") as stream:
            if size <= limit:
                content = stream.read(limit)
            else:
                half = limit // 2
                content = stream.read(half)
                content += f"\n[... {size - 2 * half:,} bytes left out ...]\n".encode()
                stream.seek(-half, os.SEEK_END)
                content += stream.read(half)
    except OSError:
        return None
    return content.decode(errors="replace")
