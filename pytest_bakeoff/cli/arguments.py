"""Types and checks for the arguments of several commands."""

from __future__ import annotations

import argparse
import os
from pathlib import Path


def positive(text: str) -> int:
    if not (text.isdecimal() and int(text)):
        raise argparse.ArgumentTypeError(f"expected a whole number from 1 up, found {text!r}")
    return int(text)


def file_path(text: str) -> Path:
    return Path(os.path.expanduser(text))


def is_same_file(one: Path, other: Path) -> bool:
    return one.resolve() == other.resolve()
