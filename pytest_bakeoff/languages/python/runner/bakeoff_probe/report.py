"""Writes the report that ``SignedReport`` reads."""

import hmac
import json
import os
import sys
from types import CodeType
from typing import Callable, Iterable


def open_report(path: str, key: bytes, callers: Iterable[CodeType]) -> Callable[..., None]:
    """Return a function that appends a signed and numbered event to the report.

    Any code in the process can find that function, so it signs only for ``callers``. For others it
    leaves an unsigned line, which marks the report as forged.
    """
    # Tests may replace these, so keep references to the originals.
    sign, dumps, getpid, getframe = hmac.new, json.JSONEncoder().encode, os.getpid, sys._getframe
    open_, write, close = os.open, os.write, os.close
    owner, allowed, written = getpid(), frozenset(map(id, callers)), 0

    def emit(event: str, **fields: object) -> None:
        nonlocal written
        if getpid() != owner:  # A copy of the run that a test has forked.
            return
        body = dumps(dict(fields, event=event, number=written)).encode()
        is_allowed = id(getframe(1).f_code) in allowed
        signature = sign(key, body, "sha256").hexdigest().encode() if is_allowed else b"unsigned"
        descriptor = open_(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        written += 1
        write(descriptor, signature + b" " + body + b"\n")
        close(descriptor)

    return emit
