"""Writing files so that an interruption loses nothing that was there."""

from __future__ import annotations

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pytest_bakeoff.errors import DiskFullError, InputError, is_out_of_space
from pytest_bakeoff.formats.reading import encoding_of, is_torn


def replace_file(path: Path, chunks: Iterable[str]) -> None:
    """Write a file atomically: readers see the old content or all of the new."""
    with explaining_write_errors(path):
        if path.exists() and not path.is_file():  # /dev/stdout, a pipe
            with path.open("w", encoding="utf-8", newline="") as stream:
                stream.writelines(chunks)
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
        try:
            with draft.open("w", encoding="utf-8", newline="") as stream:
                stream.writelines(chunks)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def append_line(path: Path, line: str) -> None:
    """Add a line in the file's own encoding, on a new line even if the last one was cut short.

    An empty ``line`` checks that the file can be added to.
    """
    with explaining_write_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a+b", buffering=0) as stream:
            size = stream.seek(0, os.SEEK_END)
            start = os.pread(stream.fileno(), 4, 0)
            encoding = encoding_of(start).removesuffix("-sig")
            if encoding in ("utf-16", "utf-32"):
                encoding += "-le" if start[0] == 0xFF else "-be"
            if start.removeprefix("\ufeff".encode(encoding)).startswith(b"["):
                raise InputError(f"{path}: a JSON array cannot be added to. Name a .jsonl file.")
            newline = "\n".encode(encoding)
            last = os.pread(stream.fileno(), len(newline), max(size - len(newline), 0))
            rest = (newline if line and size and last != newline else b"") + line.encode(encoding)
            try:
                while rest:
                    rest = rest[stream.write(rest) :]
            except OSError:
                if stream.tell() > size:  # Leave no half line.
                    stream.truncate(size)
                raise


def drop_torn_ending(path: Path) -> None:
    """Remove a last line that a killed writer cut short, so that other tools can read the file."""
    with explaining_write_errors(path), path.open("r+b") as stream:
        start, last = 0, b""
        for line in stream:
            start, last = start + len(last), line
        if not last.endswith(b"\n") and is_torn(last.decode(errors="ignore")):
            stream.truncate(start)


@contextmanager
def explaining_write_errors(path: Path) -> Iterator[None]:
    """Turn an OSError into an InputError that names ``path``."""
    try:
        yield
    except OSError as error:
        if is_out_of_space(error):
            raise DiskFullError(path.parent) from None
        raise InputError(
            f"{path}: cannot be written ({error.strerror}). Mend that, or name another file."
        ) from None
