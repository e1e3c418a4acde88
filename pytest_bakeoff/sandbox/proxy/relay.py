"""What the proxy does with one connection."""

from __future__ import annotations

import asyncio
import re
from asyncio import StreamReader, StreamWriter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from http import HTTPStatus
from typing import Any, NamedTuple

from pytest_bakeoff.sandbox.hosts import Host, parse_host
from pytest_bakeoff.sandbox.proxy import messages
from pytest_bakeoff.sandbox.proxy.messages import Head
from pytest_bakeoff.sandbox.proxy.upstream import upstream_for

# All that a peer can cause, by hanging up or by talking nonsense.
PEER_ERRORS = (OSError, EOFError, ValueError, asyncio.LimitOverrunError)

_TUNNEL = re.compile(r"(?P<method>CONNECT) (?P<host>\S+) (?P<version>HTTP/1\.[01])")
_PLAIN = re.compile(
    r"(?P<method>[A-Z-]+) http://(?P<host>[^\s/?]+)(?P<path>[/?][!-~\x80-\xff]*)?"
    r" (?P<version>HTTP/1\.[01])"
)


class Peer(NamedTuple):
    reader: StreamReader
    writer: StreamWriter


@asynccontextmanager
async def connected(**where: Any) -> AsyncIterator[Peer]:
    reader, writer = await asyncio.open_connection(limit=messages.LONGEST_HEAD, **where)
    # Then nothing that was drained is lost when the connection is dropped.
    writer.transport.set_write_buffer_limits(0)
    try:
        yield Peer(reader, writer)
    finally:
        writer.transport.abort()


async def forward(client: Peer, target: Host) -> None:
    async with connected(host=target.name, port=target.port) as server:
        await _splice(client, server)


async def answer(client: Peer, admits: Callable[[Host], bool]) -> None:
    """Serve one request: a tunnel, or plain HTTP."""
    try:
        head = await messages.read_head(client.reader)
        request = _TUNNEL.fullmatch(head.first_line) or _PLAIN.fullmatch(head.first_line)
        if not request:
            raise ValueError("Send CONNECT host:port, or a request for a whole http:// URL.")
        tunnel = request.re is _TUNNEL
        name, port = parse_host(request["host"])
        wanted = Host(name, port or (443 if tunnel else 80))
        length = messages.body_length(head)
    except asyncio.LimitOverrunError:
        return await _reject(client, HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE, "Send less.")
    except ValueError as error:
        return await _reject(client, HTTPStatus.BAD_REQUEST, str(error))
    if not admits(wanted):
        reason = f'{wanted} is not listed under "network" for this agent.'
        return await _reject(client, HTTPStatus.FORBIDDEN, reason)
    if tunnel:
        return await _tunnel(client, wanted)
    return await _fetch(client, wanted, head, request, length)


async def _tunnel(client: Peer, wanted: Host) -> None:
    async with _route(client, "https", wanted) as (server, upstream_headers):
        if upstream_headers is None:
            client.writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
        else:
            headers = [("Host", str(wanted)), *upstream_headers.items()]
            server.writer.write(bytes(Head(f"CONNECT {wanted} HTTP/1.1", headers)))
            response = await messages.read_head(server.reader)
            # After a refusal, further bytes would be requests to the user's proxy itself.
            if not re.match(r"\S+ 2", response.first_line):
                raise ConnectionError(f"your own proxy answered {response.first_line}")
            client.writer.write(bytes(response))
        await _splice(client, server)


async def _fetch(
    client: Peer, wanted: Host, head: Head, request: re.Match[str], length: int | None
) -> None:
    async def send_body() -> None:
        await messages.copy_body(client.reader, server.writer, length)
        await messages.discard_to_end(client.reader)

    async def send_response() -> None:
        response = await messages.read_head(server.reader)
        while re.match(r"\S+ 1", response.first_line):
            client.writer.write(bytes(response))
            await client.writer.drain()
            response = await messages.read_head(server.reader)
        client.writer.write(bytes(response.for_next_hop(response.first_line, {})))
        await messages.copy_to_end(server.reader, client.writer)

    async with _route(client, "http", wanted) as (server, upstream_headers):
        origin = "" if upstream_headers is None else f"http://{request['host']}"
        path = (request["path"] or "").removeprefix("/")
        first_line = f"{request['method']} {origin}/{path} {request['version']}"
        headers = {"Host": request["host"], **(upstream_headers or {})}
        server.writer.write(bytes(head.for_next_hop(first_line, headers)))
        await asyncio.gather(_one_way(send_body(), server), _one_way(send_response(), client))


@asynccontextmanager
async def _route(
    client: Peer, scheme: str, wanted: Host
) -> AsyncIterator[tuple[Peer, dict[str, str] | None]]:
    """The next hop, and if that is the user's own proxy, the headers that it wants."""
    try:
        upstream = upstream_for(scheme, wanted)
        name, port = upstream.host if upstream else wanted
        secure = upstream.secure if upstream else False
        async with connected(host=name, port=port, ssl=secure or None) as server:
            yield server, upstream.headers if upstream else None
    except PEER_ERRORS as error:
        await _reject(client, HTTPStatus.BAD_GATEWAY, f"Cannot reach {wanted}: {error}")
        raise


async def _splice(client: Peer, server: Peer) -> None:
    await asyncio.gather(
        _one_way(messages.copy_to_end(client.reader, server.writer), server),
        _one_way(messages.copy_to_end(server.reader, client.writer), client),
    )


async def _one_way(sending: Awaitable[object], receiver: Peer) -> None:
    """Pass on the end of the stream too, and leave the other direction open."""
    with suppress(*PEER_ERRORS):
        await sending
        await receiver.writer.drain()
    if receiver.writer.can_write_eof():
        with suppress(OSError):
            receiver.writer.write_eof()
    else:
        receiver.writer.close()


async def _reject(client: Peer, status: HTTPStatus, reason: str) -> None:
    body = f"bakeoff proxy: {reason}\n".encode()
    headers = [("Content-Length", str(len(body))), ("Connection", "close")]
    client.writer.write(bytes(Head(f"HTTP/1.1 {status.value} {status.phrase}", headers)) + body)
    client.writer.write_eof()
    # Closing with input unread would reset the connection, and lose the answer.
    await messages.discard_to_end(client.reader)
