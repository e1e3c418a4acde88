"""Makes compilers and runtimes from the user's home work for a process with an empty home."""

from __future__ import annotations

import os
from functools import cache
from pathlib import Path

from pytest_bakeoff.sandbox.installations import installation_of, programs_named_in

# A Makefile or a script may start any of these without the command naming it.
_BUILD_TOOLS = (
    "cargo rustc rustdoc go java javac mvn gradle node ruby cc gcc clang cmake ninja make"
)
_HOME_VARIABLES = ("DOTNET_ROOT", "GOROOT", "JAVA_HOME", "RUSTUP_HOME")
# These must be unset for an install, so that its downloads land in the HOME that it is given.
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
    """Return the variables that locate the toolchains, and keep their caches in ``home``."""
    return {
        **{name: str(folder) for name, folder in _toolchain_homes().items()},
        **{name: value for name in ["RUSTUP_TOOLCHAIN"] if (value := os.environ.get(name))},
        # Java finds the home folder in the password file, not in HOME.
        "GRADLE_USER_HOME": str(home / ".gradle"),
        "MAVEN_OPTS": f"-Duser.home={home}",
    }


def toolchain_paths() -> list[Path]:
    """Return the folders that the toolchains need to read.

    ~/.cargo and ~/.m2 are never among them: they hold credentials, and releases of the project.
    """
    return [*_toolchain_homes().values(), *_installations(os.environ.get("PATH", ""))]


def _toolchain_homes() -> dict[str, Path]:
    homes = {"RUSTUP_HOME": Path.home() / ".rustup"}
    homes |= {name: Path(value) for name in _HOME_VARIABLES if (value := os.environ.get(name))}
    return {name: folder for name, folder in homes.items() if folder.is_dir()}


@cache
def _installations(search_path: str) -> list[Path]:
    return [
        path for program in programs_named_in(_BUILD_TOOLS) for path in installation_of(program)
    ]
