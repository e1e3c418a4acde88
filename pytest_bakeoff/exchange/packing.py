"""The files of an export: our scripts, archives, and names that any harness accepts."""

from __future__ import annotations

import io
import re
import tarfile
from collections.abc import Iterable
from pathlib import Path

from pytest_bakeoff.formats.records import digest
from pytest_bakeoff.languages.building.executables import copy_executable
from pytest_bakeoff.workspace.patches import with_final_newline

SCRIPTS = Path(__file__).parent / "scripts"
# In 2000: a wheel cannot hold a file from before 1980.
_TIME = 946_684_800


def copy_script(name: str, folder: Path) -> None:
    copy_executable(SCRIPTS / name, folder)


def archive(top: Path, paths: Iterable[str]) -> bytes:
    """A tar that says nothing of this machine. Unlike a folder, it keeps links and modes."""

    def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
        member.uid = member.gid = 0
        member.uname = member.gname = ""
        member.mtime = _TIME
        member.mode = 0o755 if member.mode & 0o100 else 0o644
        return member

    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as tar:
        for path in sorted(paths):
            tar.add(top / path, path, filter=anonymous)
    return content.getvalue()


def portable_name(task_id: str) -> str:
    """Fit for a folder, a container and an image's tag. Different ids keep different names."""
    name = "-".join(re.findall(r"[a-z0-9]+(?:(?:\.|_+)[a-z0-9]+)*", task_id.lower()[:80]))
    return name if name == task_id else f"{name or 'task'}-{digest(task_id)[:8]}"


def appliable(patch: str) -> str:
    """The patch byte for byte, with its last newline back if some tool has stripped it."""
    ends_in_binary = "\nGIT binary patch\n" in patch.rpartition("\ndiff --git ")[2]
    return (
        patch if patch.endswith("\n\n" if ends_in_binary else "\n") else with_final_newline(patch)
    )
