"""One end of a proxied connection: a byte stream, and HTTP on top of it through h11."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any, NamedTuple

import h11

# Everything that a peer can cause by disconnecting or by sending malformed data.
PEER_ERRORS = (OSError, EOFError, ValueError, asyncio.LimitOverrunError, h11.ProtocolError)

_MAX_HEAD_BYTES = _READ_BYTES = 2**16


class Peer(NamedTuple):
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    http: h11.Connection

    async def receive_request(self) -> h11.Request:
        """Read a request's line and headers, and reject any that servers could read differently."""
        head = await self._read_head()
        if head.count(b"\n") != head.count(b"\r\n"):
            raise ValueError("A header is malformed.")
        if b"\r\nhost:" not in head.lower():
            # h11 requires this header, but a proxy takes the host from the request line.
            head = head.removesuffix(b"\r\n") + b"Host:\r\n\r\n"
        self.http.receive_data(head)
        request = self.http.next_event()
        assert isinstance(request, h11.Request)
        if {b"content-length", b"transfer-encoding"} <= dict(request.headers).keys():
            raise ValueError("The length of the body is unclear.")
        return request

    async def receive_tunnel_response(self) -> h11.Response:
        """Read the response to CONNECT, and leave the tunnel's first bytes unread."""
        while not isinstance(event := self.http.next_event(), h11.Response):
            if event is h11.NEED_DATA:
                self.http.receive_data(await self._read_head())
        return event

    async def receive_message(self) -> AsyncIterator[h11.Event]:
        """Yield the remaining events of the current message, up to and including its end."""
        while True:
            event = self.http.next_event()
            if event is h11.NEED_DATA:
                self.http.receive_data(await self.reader.read(_READ_BYTES))
                continue
            if not isinstance(event, h11.Event) or isinstance(event, h11.ConnectionClosed):
                raise EOFError
            yield event
            if isinstance(event, h11.EndOfMessage):
                return

    async def send(self, *events: h11.Event) -> bytes:
        """Send the events, and return their bytes."""
        data = b"".join(self.http.send(event) or b"" for event in events)
        self.writer.write(data)
        await self.writer.drain()
        return data

    async def copy_to(self, receiver: Peer, observe: Callable[[bytes], None] | None = None) -> None:
        """Pass on raw bytes until the stream ends."""
        while data := await self.reader.read(_READ_BYTES):
            if observe:
                observe(data)
            receiver.writer.write(data)
            await receiver.writer.drain()

    async def discard_input(self) -> None:
        while await self.reader.read(_READ_BYTES):
            pass

    async def _read_head(self) -> bytes:
        return await self.reader.readuntil(b"\r\n\r\n")


@asynccontextmanager
async def connect(role: type[h11.CLIENT | h11.SERVER], **where: Any) -> AsyncIterator[Peer]:
    """Open a stream on which the proxy acts as ``role``. ``where`` is for ``open_connection``."""
    reader, writer = await asyncio.open_connection(limit=_MAX_HEAD_BYTES, **where)
    # Without a write buffer, aborting the connection loses nothing that was drained.
    writer.transport.set_write_buffer_limits(0)
    try:
        yield Peer(reader, writer, h11.Connection(role, _MAX_HEAD_BYTES))
    finally:
        writer.transport.abort()
