"""Compilers and runtimes that live in the user's home, made to work with an empty one."""

from __future__ import annotations

import os
from functools import cache
from pathlib import Path

from pytest_bakeoff.sandbox.installations import installation_of, programs_named_in

# A Makefile or a script may start any of these without the command naming it.
_PROGRAMS = "cargo rustc rustdoc go java javac mvn gradle node ruby cc gcc clang cmake ninja make"
_HOMES = ("DOTNET_ROOT", "GOROOT", "JAVA_HOME", "RUSTUP_HOME")
# Left unset, each of these is a folder in HOME, where what an install fetches must end up.
CACHE_VARIABLES = (
    "CARGO_HOME",
    "CARGO_TARGET_DIR",
    "GOCACHE",
    "GOMODCACHE",
    "GOPATH",
    "XDG_CACHE_HOME",
    "XDG_DATA_HOME",
)


def toolchain_variables(home: Path) -> dict[str, str]:
    return {
        **{name: str(folder) for name, folder in _homes().items()},
        **{name: value for name in ["RUSTUP_TOOLCHAIN"] if (value := os.environ.get(name))},
        # Java finds the home folder in the password file, not in HOME.
        "GRADLE_USER_HOME": str(home / ".gradle"),
        "MAVEN_OPTS": f"-Duser.home={home}",
    }


def toolchain_paths() -> list[Path]:
    """Never ~/.cargo or ~/.m2 as a whole: they hold credentials, and releases of the project."""
    return [*_homes().values(), *_installations(os.environ.get("PATH", ""))]


def _homes() -> dict[str, Path]:
    homes = {"RUSTUP_HOME": Path.home() / ".rustup"}
    homes |= {name: Path(value) for name in _HOMES if (value := os.environ.get(name))}
    return {name: folder for name, folder in homes.items() if folder.is_dir()}


@cache
def _installations(search_path: str) -> list[Path]:
    return [path for program in programs_named_in(_PROGRAMS) for path in installation_of(program)]
