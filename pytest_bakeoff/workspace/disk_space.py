"""Detects a full disk, by trying to write to it."""

from __future__ import annotations

import os
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from pytest_bakeoff.errors import DiskFullError, InputError, is_out_of_space

MEGABYTE = 2**20
_CHECK_EVERY = 0.05


def reserve_space(folder: Path, size: int) -> IO[bytes]:
    """Return an unnamed file that holds ``size`` bytes of the folder's disk until it is closed."""
    try:
        file = tempfile.TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115
        try:
            while file.tell() < size:
                file.write(bytes(size - file.tell()))
        except OSError:
            file.close()
            raise
    except OSError as error:
        raise (DiskFullError(folder) if is_out_of_space(error) else error) from None
    return file


def require_space(*folders: Path) -> None:
    """Raise DiskFullError unless a megabyte can be written in each folder."""
    for folder in folders:
        with suppress(OSError):  # Any other fault is for whoever uses the folder to report.
            reserve_space(folder, MEGABYTE).close()


def fullest_disk_error(*folders: Path) -> DiskFullError:
    """Return the error for whichever has the least room, of these and the temporary folder."""
    return DiskFullError(min([*folders, Path(tempfile.gettempdir())], key=_free_bytes))


@contextmanager
def explaining_full_disk(*folders: Path) -> Iterator[None]:
    """Turn an exception into DiskFullError if its errno says so, or if a disk is full now.

    The disks are those of ``folders`` and of the temporary folder.
    """
    try:
        yield
    except (InputError, BrokenPipeError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and is_out_of_space(error) and error.filename:
            raise DiskFullError(Path(os.fsdecode(error.filename)).parent) from None
        require_space(*folders, Path(tempfile.gettempdir()))
        if isinstance(error, OSError) and is_out_of_space(error):
            raise fullest_disk_error(*folders) from None
        raise


@contextmanager
def watching_disk(folder: Path, allowance_mb: float) -> Iterator[None]:
    """Raise DiskFullError after the block if the folder's disk was seen to be full during it.

    A job that fills the disk itself is not excused. That is one whose files in ``folder`` exceed
    ``allowance_mb``, or took over half the disk and were then deleted.
    """
    own_sizes: list[int] = []
    ended = threading.Event()

    def watch() -> None:
        while not (own_sizes or ended.wait(_CHECK_EVERY)):
            if _looks_full(folder) and _is_full(folder):
                size = size_of(folder)
                if _is_full(folder):  # Or else files were deleted while they were counted.
                    own_sizes.append(size)

    watcher = threading.Thread(target=watch, name="bakeoff-disk", daemon=True)
    watcher.start()
    try:
        yield
    finally:
        ended.set()
        watcher.join()
    allowance = allowance_mb * MEGABYTE
    if _is_full(folder):
        own_sizes.append(size_of(folder))
    else:
        allowance = min(allowance, shutil.disk_usage(folder).total / 2)
    if own_sizes and max(own_sizes) <= allowance:
        raise DiskFullError(folder.parent)


def size_of(top: Path) -> int:
    """Return the bytes that the files below a folder hold. They may change meanwhile."""
    total = 0
    with suppress(RecursionError):
        for folder, _, names in os.walk(top):
            for name in names:
                with suppress(OSError):
                    total += os.lstat(os.path.join(folder, name)).st_size
    return total


def _is_full(folder: Path) -> bool:
    try:
        require_space(folder)
    except DiskFullError:
        return True
    return False


def _looks_full(folder: Path) -> bool:
    """Whether the file system's own counts are low. This is cheap, but blind to quotas."""
    with suppress(OSError):
        counts = os.statvfs(folder)
        return _free_bytes(folder) < MEGABYTE or (counts.f_files > 0 and counts.f_favail == 0)
    return False


def _free_bytes(folder: Path) -> float:
    return shutil.disk_usage(folder).free if folder.exists() else float("inf")
