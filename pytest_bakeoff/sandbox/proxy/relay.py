"""Relaying one connection: as a tunnel, as one plain HTTP request, or straight to a port."""

from __future__ import annotations

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from http import HTTPStatus

import h11

from pytest_bakeoff.sandbox.hosts import Host, parse_host
from pytest_bakeoff.sandbox.proxy.peer import PEER_ERRORS, Peer, connect
from pytest_bakeoff.sandbox.proxy.replies import ReplyLog, ReplyReader
from pytest_bakeoff.sandbox.proxy.upstream import upstream_for

_URL = re.compile(r"http://(?P<authority>[^/?]+)/?(?P<path>.*)")
_HOP_BY_HOP = {
    b"connection",
    b"keep-alive",
    b"proxy-authorization",
    b"proxy-connection",
    b"upgrade",
}


async def forward(client: Peer, target: Host, log: ReplyLog) -> None:
    """Connect the client to ``target`` without changing what they send."""
    with log.connection(target) as replies:
        async with connect(h11.CLIENT, host=target.name, port=target.port) as server:
            await _splice(client, server, replies)


async def handle_request(client: Peer, is_allowed: Callable[[Host], bool], log: ReplyLog) -> None:
    """Serve one request: a tunnel, or plain HTTP."""
    try:
        request = await client.receive_request()
        target = request.target.decode()
        tunnel = request.method == b"CONNECT"
        url = None if tunnel else _URL.fullmatch(target)
        if not (tunnel or url) or request.http_version not in (b"1.0", b"1.1"):
            raise ValueError("Send CONNECT host:port, or a request for a whole http:// URL.")
        name, port = parse_host(url["authority"] if url else target)
        wanted = Host(name, port or (443 if tunnel else 80))
    except asyncio.LimitOverrunError:
        return await _reject(client, HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE, "Send less.")
    except (ValueError, h11.RemoteProtocolError) as error:
        return await _reject(client, HTTPStatus.BAD_REQUEST, str(error))
    if not is_allowed(wanted):
        reason = f'{wanted} is not listed under "network" for this agent.'
        return await _reject(client, HTTPStatus.FORBIDDEN, reason)
    with log.connection(wanted) as replies:
        if url:
            return await _relay_request(client, wanted, request, url, replies)
        return await _tunnel(client, wanted, replies)


async def _tunnel(client: Peer, wanted: Host, replies: ReplyReader) -> None:
    async with _next_hop(client, "https", wanted) as (server, upstream_headers):
        if upstream_headers is not None:
            headers = [("Host", str(wanted)), *upstream_headers.items()]
            request = h11.Request(method="CONNECT", target=str(wanted), headers=headers)
            await server.send(request, h11.EndOfMessage())
            response = await server.receive_tunnel_response()
            # After a refusal, further bytes would be requests to the user's proxy itself.
            if response.status_code >= HTTPStatus.MULTIPLE_CHOICES:
                status = f"{response.status_code} {response.reason.decode('latin-1')}"
                raise ConnectionError(f"your own proxy answered {status}")
        client.writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
        await _splice(client, server, replies)


async def _relay_request(
    client: Peer, wanted: Host, request: h11.Request, url: re.Match[str], replies: ReplyReader
) -> None:
    async def send_body() -> None:
        async for event in client.receive_message():
            await server.send(event if isinstance(event, h11.Data) else h11.EndOfMessage())
        await client.discard_input()

    async def send_response() -> None:
        async for event in server.receive_message():
            if isinstance(event, h11.InformationalResponse | h11.Response):
                is_final = isinstance(event, h11.Response)
                headers = _headers_to_send(event, {}) if is_final else event.headers
                # Built again because h11 only sends HTTP/1.1, and the server may speak 1.0.
                event = type(event)(
                    status_code=event.status_code, reason=event.reason, headers=headers
                )
            replies.read(await client.send(event))

    async with _next_hop(client, "http", wanted) as (server, upstream_headers):
        origin = "" if upstream_headers is None else f"http://{url['authority']}"
        headers = _headers_to_send(request, {"Host": url["authority"], **(upstream_headers or {})})
        target = f"{origin}/{url['path']}"
        await server.send(h11.Request(method=request.method, target=target, headers=headers))
        await asyncio.gather(
            _send_then_eof(send_body(), server), _send_then_eof(send_response(), client)
        )


def _headers_to_send(
    message: h11.Request | h11.Response | h11.InformationalResponse, overrides: dict[str, str]
) -> list[tuple[bytes, bytes]]:
    """Return the headers for the next hop. It must close, so that every request is checked."""
    added = [(name.encode(), value.encode()) for name, value in overrides.items()]
    dropped = _HOP_BY_HOP | {name.lower() for name, _ in added}
    kept = [header for header in message.headers.raw_items() if header[0].lower() not in dropped]
    return [*added, *kept, (b"Connection", b"close")]


@asynccontextmanager
async def _next_hop(
    client: Peer, scheme: str, wanted: Host
) -> AsyncIterator[tuple[Peer, dict[str, str] | None]]:
    """Connect to the host, or to the user's own proxy and also yield the headers that it needs."""
    try:
        upstream = upstream_for(scheme, wanted)
        name, port = upstream.host if upstream else wanted
        secure = upstream.secure if upstream else False
        async with connect(h11.CLIENT, host=name, port=port, ssl=secure or None) as server:
            yield server, upstream.headers if upstream else None
    except PEER_ERRORS as error:
        await _reject(client, HTTPStatus.BAD_GATEWAY, f"Cannot reach {wanted}: {error}")
        raise


async def _splice(client: Peer, server: Peer, replies: ReplyReader) -> None:
    await asyncio.gather(
        _send_then_eof(client.copy_to(server), server),
        _send_then_eof(server.copy_to(client, replies.read), client),
    )


async def _send_then_eof(sending: Awaitable[object], receiver: Peer) -> None:
    """Wait for ``sending``, then close that direction and leave the other one open."""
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
    await client.send(h11.Response(status_code=status, reason=status.phrase, headers=headers))
    client.writer.write(body)
    client.writer.write_eof()
    # Closing with input unread would reset the connection, and lose the response.
    await client.discard_input()
