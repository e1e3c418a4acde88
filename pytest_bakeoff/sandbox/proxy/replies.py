"""Records the HTTP statuses with which hosts answer a job, as far as they can be seen."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager

from pytest_bakeoff.sandbox.base import Reply
from pytest_bakeoff.sandbox.hosts import Host

_MAX_REPLIES = 1000
_STATUS_LINE = re.compile(rb"(?:HTTP/1\.1 100 .*\r\n\r\n)?HTTP/1\.[01] ([2-5]\d\d) ")
_EVENT_STREAM = re.compile(rb"(?im)^content-type:.*(event-?stream|ndjson)")


class ReplyLog:
    """The distinct replies to a job, the latest last."""

    def __init__(self) -> None:
        self.replies: list[Reply] = []

    @contextmanager
    def connection(self, host: Host) -> Iterator[ReplyReader]:
        """Yield a reader for one connection. If it sees no status, one is recorded as unknown."""
        reader = ReplyReader(self, host)
        try:
            yield reader
        finally:
            if not reader.saw_status:
                self.add(Reply(host, None))

    def add(self, reply: Reply) -> None:
        self.replies = [*(each for each in self.replies[:_MAX_REPLIES] if each != reply), reply]


class ReplyReader:
    """Finds the statuses in what one connection sends to the job."""

    def __init__(self, log: ReplyLog, host: Host) -> None:
        self.saw_status = False
        self._log = log
        self._host = host

    def read(self, data: bytes) -> None:
        if found := _STATUS_LINE.match(data):
            self.saw_status = True
            status = int(found[1])
            # A stream begins with 200, and may still end in an error.
            is_open = status < 400 and _EVENT_STREAM.search(data)
            self._log.add(Reply(self._host, None if is_open else status))
