"""Writes scripts that can be run."""

from __future__ import annotations

from pathlib import Path


def write_executable(path: Path, text: str) -> None:
    """Write a script, creating its folder if need be."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    path.chmod(0o755)


def copy_executable(script: Path, folder: Path) -> None:
    """Copy a script into a folder, and make it executable whatever its own mode."""
    write_executable(folder / script.name, script.read_text("utf-8"))
