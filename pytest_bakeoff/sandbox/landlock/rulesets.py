"""Landlock rulesets, each a file descriptor that a process can restrict itself with."""

from __future__ import annotations

import ctypes
import os
import stat
import struct
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from pytest_bakeoff.sandbox.filesystem_view import FilesystemView, Permission

# The version of the kernel's interface that first covers each of these.
ABI_RENAMES, ABI_TRUNCATION, ABI_TCP, ABI_SCOPES, ABI_UNIX_SOCKETS = 2, 3, 4, 6, 9

_CREATE_RULESET, _ADD_RULE = 444, 445
_PATH_RULE, _PORT_RULE = 1, 2

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1 << 0, 1 << 1, 1 << 2, 1 << 3
_MAKE_DEVICES = 1 << 6 | 1 << 11
_REFER, _TRUNCATE, _RESOLVE_UNIX = 1 << 13, 1 << 14, 1 << 16
_UP_TO_REFER = (_REFER << 1) - 1
_FOR_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_CONNECT_TCP = 1 << 1
_ABSTRACT_SOCKETS_AND_SIGNALS = 1 << 0 | 1 << 1

_libc = ctypes.CDLL(None, use_errno=True)


@cache
def kernel_abi() -> int:
    """Return the kernel's Landlock ABI version, or 0 if it has no Landlock."""
    if sys.platform == "linux":
        with suppress(OSError):
            return _call(_CREATE_RULESET, None, 0, 1)
    return 0


def file_ruleset(view: FilesystemView, abi: int) -> int:
    """Build a ruleset that allows the view's paths, and only the job's own signals and sockets."""
    handled = _UP_TO_REFER
    handled |= _TRUNCATE if abi >= ABI_TRUNCATION else 0
    handled |= _RESOLVE_UNIX if abi >= ABI_UNIX_SOCKETS else 0
    rights = {
        Permission.READABLE: _EXECUTE | _READ_FILE | _READ_DIR,
        # The kernel lets a job reach its own Unix sockets without any right.
        Permission.WRITABLE: handled & ~(_MAKE_DEVICES | _RESOLVE_UNIX),
        Permission.HIDDEN: 0,
    }
    ruleset = _create(handled, 0, _ABSTRACT_SOCKETS_AND_SIGNALS if abi >= ABI_SCOPES else 0)
    for path, mode in view.rules.items():
        if mode is not Permission.HIDDEN:
            narrower = [other for other, its in view.rules.items() if rights[mode] & ~rights[its]]
            above_narrower = {folder for other in narrower for folder in other.parents}
            _allow_around(ruleset, path, rights[mode], above_narrower, view)
    return ruleset


def port_ruleset(ports: Iterable[int]) -> int:
    """Build a ruleset that allows TCP connections to these ports, on any host."""
    ruleset = _create(_REFER, _CONNECT_TCP, 0)
    # Every ruleset forbids moving files between folders until it is told otherwise.
    _allow(ruleset, Path("/"), _REFER)
    for port in ports:
        _call(_ADD_RULE, ruleset, _PORT_RULE, struct.pack("=QQ", _CONNECT_TCP, port), 0)
    return ruleset


def _allow_around(
    ruleset: int, path: Path, rights: int, split: set[Path], view: FilesystemView
) -> None:
    """Grant rights on a path, entry by entry if it is a folder in ``split``.

    A right on a folder would cover everything below it.
    """
    if path not in split:
        _allow(ruleset, path, rights)
        return
    # This shows the names in hidden folders too, but Python cannot import without listing.
    _allow(ruleset, path, _READ_DIR)
    with suppress(PermissionError, FileNotFoundError):
        for entry in path.iterdir():
            if entry not in view.rules:
                _allow_around(ruleset, entry, rights, split, view)


def _allow(ruleset: int, path: Path, rights: int) -> None:
    try:
        target = os.open(path, os.O_PATH | os.O_NOFOLLOW)
    except (PermissionError, FileNotFoundError):
        return
    try:
        if not stat.S_ISDIR(os.fstat(target).st_mode):
            rights &= _FOR_FILES
        _call(_ADD_RULE, ruleset, _PATH_RULE, struct.pack("=Qi", rights, target), 0)
    finally:
        os.close(target)


def _create(files: int, network: int, scopes: int) -> int:
    attributes = struct.pack("=QQQ", files, network, scopes)
    return _call(_CREATE_RULESET, attributes, len(attributes), 0)


def _call(*arguments: int | bytes | None) -> int:
    result: int = _libc.syscall(*(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
