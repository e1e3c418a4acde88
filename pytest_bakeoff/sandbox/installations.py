"""What a program needs to see of the disk in order to start, wherever it is installed."""

from __future__ import annotations

import os
import re
import shutil
import site
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from pytest_bakeoff.sandbox.system import SYSTEM_FOLDERS

_VERSION_MANAGERS = ("pyenv", "asdf", "mise", "nodenv", "rbenv")
_WORD = re.compile(r"[\w@%+~./-]+")
_MOST_LINKS = 40


def which(name: str | Path) -> Path | None:
    """The program on the user's PATH. A version manager's shim needs a home, so look behind it."""
    found = shutil.which(name)
    return _behind_shim(Path(os.path.abspath(found))) if found else None


def shebang(script: Path) -> list[str]:
    try:
        with script.open("rb") as stream:
            line = stream.readline(512)
    except OSError:
        return []
    return os.fsdecode(line[2:]).split() if line.startswith(b"#!") else []


def programs_named_in(script: str) -> list[Path]:
    """Programs outside the system's folders that some shell text may start by name.

    Python and pytest are left out: those come from the task's environment.
    """
    words = {word for word in _WORD.findall(script) if "/" not in word}
    found = (
        which(word)
        for word in sorted(words)
        if not re.match(r"(python|pytest|pip)\b|python\d", word)
    )
    return [program for program in found if program and not _is_system(program.resolve())]


def installation_of(program: Path) -> list[Path]:
    """The program, what it was installed with, and the same for its interpreter."""
    needed: dict[Path, None] = {}
    pending = [program]
    while pending and len(needed) < 1000:
        current = pending.pop()
        if current not in needed:
            for link in _link_chain(current):
                needed |= dict.fromkeys([link, *_surroundings(link)])
            pending += _interpreters(current)
    return [path for path in needed if not _is_system(path)]


@cache
def _behind_shim(program: Path) -> Path:
    root = program.parent.parent
    manager = root.name.lstrip(".")
    if program.parent.name == "shims" and manager in _VERSION_MANAGERS:
        command = [shutil.which(manager) or str(root / "bin" / manager), "which", program.name]
        with suppress(OSError, subprocess.SubprocessError):
            answer = subprocess.run(command, capture_output=True, check=True, timeout=30)
            return Path(os.fsdecode(answer.stdout.strip()))
    return program


def _link_chain(path: Path) -> Iterator[Path]:
    for _ in range(_MOST_LINKS):
        yield path
        if not path.is_symlink():
            return
        path = Path(os.path.normpath(path.parent.resolve() / path.readlink()))


def _interpreters(program: Path) -> list[Path]:
    line = [word for word in shebang(program) if not word.startswith("-")]
    if not line:
        return []
    if os.path.basename(line[0]) == "env":
        return list(filter(None, map(which, line[1:2])))
    found = [Path(line[0])]
    if found[0].name in ("sh", "bash", "dash", "zsh"):
        with program.open(errors="replace") as stream:
            text = re.sub(r"(?m)^\s*#.*", "", stream.read(100_000))
        # A wrapper starts other programs, by name or by path.
        named = [Path(word) for word in _WORD.findall(text) if word.startswith("/")]
        found += [path for path in named if path.parent.name == "bin" and shutil.which(path)]
        found += programs_named_in(text)
    return found


def _surroundings(program: Path) -> Iterator[Path]:
    """Folders that were installed together with a program."""
    prefix = program.parent.parent
    modules = [parent for parent in program.parents if parent.name == "node_modules"]
    if modules:
        yield modules[-1]
    elif program.parent.name != "bin":
        return
    elif (prefix / "pyvenv.cfg").is_file():
        yield prefix
        yield from _editable_sources(prefix)
    elif prefix in (Path.home(), Path(site.getuserbase())):
        if "python" in " ".join(shebang(program)):
            yield from prefix.glob("lib/python*/site-packages")
    elif not _is_system(program) and prefix != prefix.parent and not (prefix / ".git").exists():
        # An interpreter or a toolchain in a prefix of its own. Its top may hold credentials.
        parts = ("bin", "lib", "lib64", "libexec", "include", "share", "ssl", "conf", "pkg", "src")
        if any((prefix / name).is_dir() for name in ("lib", "libexec", "pkg")):
            yield from (prefix / name for name in parts if (prefix / name).is_dir())
    if program.name.startswith("python") and not (prefix / "pyvenv.cfg").exists():
        yield from Path(site.getuserbase()).glob(f"lib/{program.resolve().name}/site-packages")


def _editable_sources(venv: Path) -> Iterator[Path]:
    for packages in venv.glob("lib/python*/site-packages"):
        for pointer in packages.glob("*.pth"):
            lines = pointer.read_text(errors="replace").splitlines()
            yield from (Path(line) for line in lines if line.startswith("/"))
        for finder in packages.glob("__editable__*_finder.py"):
            mapping = re.search(r"^MAPPING.*", finder.read_text(errors="replace"), re.MULTILINE)
            yield from map(Path, re.findall(r"'(/[^']+)'", mapping[0] if mapping else ""))


def _is_system(path: Path) -> bool:
    return any(path.is_relative_to(folder) for folder in SYSTEM_FOLDERS)
