"""The parts of the machine that every job may read, and the secrets among them."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

SYSTEM_FOLDERS = tuple(
    Path(name)
    for name in (
        "/usr",
        "/bin",
        "/sbin",
        "/lib",
        "/lib32",
        "/lib64",
        "/libx32",
        "/etc",
        "/sys",
        "/gnu/store",
        "/nix/store",
        "/run/current-system",
    )
)

# These hold keys or registry passwords, whatever their permissions say.
_KNOWN_SECRETS = (
    "/etc/apt/auth.conf",
    "/etc/apt/auth.conf.d",
    "/etc/conda",
    "/etc/environment",
    "/etc/gshadow",
    "/etc/gshadow-",
    "/etc/npmrc",
    "/etc/pip.conf",
    "/etc/pki/tls/private",
    "/etc/shadow",
    "/etc/shadow-",
    "/etc/ssh",
    "/etc/ssl/private",
    "/etc/uv",
    "/etc/xdg/pip",
    "/etc/xdg/uv",
    "/usr/etc/npmrc",
    "/usr/local/etc/npmrc",
)


@cache
def system_secrets() -> tuple[Path, ...]:
    return (*map(Path, _KNOWN_SECRETS), *private_entries(Path("/etc")))


def private_entries(folder: Path) -> Iterator[Path]:
    """Yield the paths under ``folder`` that this user can read and others cannot."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(OSError):
                mode = entry.stat(follow_symlinks=False).st_mode
                if not mode & stat.S_IROTH:
                    if os.access(entry, os.R_OK):
                        yield Path(entry)
                elif stat.S_ISDIR(mode):
                    yield from private_entries(Path(entry))
