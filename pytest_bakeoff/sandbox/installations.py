"""Finding the files that an installed program needs in order to start in a sandbox."""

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
_MAX_LINKS = 40


def which(name: str | Path) -> Path | None:
    """Find a program on the user's PATH, resolving a version manager's shim.

    A shim needs the user's home folder, which a sandbox hides.
    """
    found = shutil.which(name)
    return _resolve_shim(Path(os.path.abspath(found))) if found else None


def shebang(script: Path) -> list[str]:
    """Return the words of a script's ``#!`` line, or an empty list."""
    try:
        with script.open("rb") as stream:
            line = stream.readline(512)
    except OSError:
        return []
    return os.fsdecode(line[2:]).split() if line.startswith(b"#!") else []


def programs_named_in(script: str) -> list[Path]:
    """Return the programs outside the system's folders that a script may start by name.

    Python, pip and pytest are left out. They come from the task's environment, and the user's own
    installation may hold a copy of the project that includes the fix.
    """
    words = {word for word in _WORD.findall(script) if "/" not in word}
    found = (
        which(word)
        for word in sorted(words)
        if not re.match(r"(python|pytest|pip)\b|python\d", word)
    )
    return [program for program in found if program and not _is_system(program.resolve())]


def installation_of(program: Path) -> list[Path]:
    """Return the paths of a program, of its installation, and of its interpreter's."""
    needed: dict[Path, None] = {}
    pending = [program]
    while pending and len(needed) < 1000:
        current = pending.pop()
        if current not in needed:
            for link in _link_chain(current):
                needed |= dict.fromkeys([link, *_installation_folders(link)])
            pending += _interpreters(current)
    return [path for path in needed if not _is_system(path)]


@cache
def _resolve_shim(program: Path) -> Path:
    root = program.parent.parent
    manager = root.name.lstrip(".")
    if program.parent.name == "shims" and manager in _VERSION_MANAGERS:
        command = [shutil.which(manager) or str(root / "bin" / manager), "which", program.name]
        with suppress(OSError, subprocess.SubprocessError):
            answer = subprocess.run(command, capture_output=True, check=True, timeout=30)
            return Path(os.fsdecode(answer.stdout.strip()))
    return program


def _link_chain(path: Path) -> Iterator[Path]:
    for _ in range(_MAX_LINKS):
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


def _installation_folders(program: Path) -> Iterator[Path]:
    """Yield the folders that were installed together with a program."""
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
