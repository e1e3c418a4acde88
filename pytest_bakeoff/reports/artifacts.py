"""Finding and reading a trial's artifacts. The results file that names them is untrusted."""

from __future__ import annotations

import os
import stat
from collections.abc import Sequence
from pathlib import Path

from pytest_bakeoff.formats.results import Result
from pytest_bakeoff.formats.text import printable
from pytest_bakeoff.store.database import DEFAULT_DATABASE

TITLES = {
    "prompt.md": "Prompt",
    "output.txt": "Agent output",
    "patch.diff": "Patch",
    "tests.log": "Test results",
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


def read_artifact(path: Path, limit: int) -> str | None:
    """Return a regular file as printable text. Past ``limit`` bytes, its middle is left out."""
    try:
        if not stat.S_ISREG((found := path.lstat()).st_mode):
            return None
        with path.open("rb") as stream:
            if found.st_size <= limit:
                content = stream.read(limit)
            else:
                half = limit // 2
                content = stream.read(half)
                content += f"\n[... {found.st_size - 2 * half:,} bytes left out ...]\n".encode()
                stream.seek(-half, os.SEEK_END)
                content += stream.read(half)
    except OSError:
        return None
    return printable(content.decode(errors="replace"))
