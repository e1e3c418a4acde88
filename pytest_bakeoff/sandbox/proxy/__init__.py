"""The HTTP proxy that gives a job its only network access. It runs in the harness."""

from __future__ import annotations

import asyncio
import socket
import threading
from collections.abc import Sequence
from contextlib import suppress

import h11

from pytest_bakeoff.sandbox.hosts import LOOPBACK_NAMES, Host, parse_host
from pytest_bakeoff.sandbox.proxy import relay
from pytest_bakeoff.sandbox.proxy.peer import PEER_ERRORS, connect
from pytest_bakeoff.sandbox.proxy.replies import ReplyLog

# A job must not use up the harness's files or memory. Further connections wait their turn.
_MAX_CONNECTIONS = 256
_MAX_REFUSALS = 100


class Proxy:
    """Relays requests to the allowed hosts, and records the other hosts in ``refused``."""

    def __init__(self, hosts: Sequence[str]) -> None:
        self._allowed = [parse_host(entry) for entry in hosts]
        self._loopback = [host for host in self._allowed if host.is_loopback]
        # Many clients never use a proxy for loopback, so these must be reachable without it.
        self.direct_ports = {host.port: host for host in self._loopback if host.port}
        self.refused: tuple[str, ...] = ()
        self.log = ReplyLog()
        self._listeners: list[socket.socket] = []
        self._tasks: set[asyncio.Task[None]] = set()
        self._connection_slots = asyncio.Semaphore(_MAX_CONNECTIONS)
        self._stopping = asyncio.Event()
        self._loop = asyncio.SelectorEventLoop()
        self._thread = threading.Thread(target=self._run, name="bakeoff-proxy", daemon=True)

    def __enter__(self) -> Proxy:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._loop.call_soon_threadsafe(self._stopping.set)
        self._thread.join()
        for listener in self._listeners:
            listener.close()

    def variables(self, port: int) -> dict[str, str]:
        """Return the variables that send a job's traffic, other than loopback, to the proxy."""
        only_by_proxy = {host.name for host in self._loopback if host.port is None}
        settings = dict.fromkeys(
            ("http_proxy", "https_proxy", "all_proxy"), f"http://127.0.0.1:{port}"
        )
        settings["no_proxy"] = ",".join(n for n in LOOPBACK_NAMES if n not in only_by_proxy)
        capitals = {name.upper(): value for name, value in settings.items()}
        return {**settings, **capitals, "NODE_USE_ENV_PROXY": "1"}

    def serve(self, listener: socket.socket, target: Host | None = None) -> None:
        """Serve a listening socket as the proxy, or forward its connections to ``target``."""
        listener.setblocking(False)
        self._listeners.append(listener)
        self._loop.call_soon_threadsafe(self._accept_soon, listener, target)

    def _run(self) -> None:
        self._loop.run_until_complete(self._until_stopped())
        self._loop.close()

    async def _until_stopped(self) -> None:
        await self._stopping.wait()
        while others := asyncio.all_tasks() - {asyncio.current_task()}:
            for task in others:
                task.cancel()
            await asyncio.wait(others)

    def _accept_soon(self, listener: socket.socket, target: Host | None) -> None:
        task = self._loop.create_task(self._serve_connection(listener, target))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _serve_connection(self, listener: socket.socket, target: Host | None) -> None:
        async with self._connection_slots:
            try:
                connection, _ = await self._loop.sock_accept(listener)
            except OSError:
                # Probably out of file descriptors, so try again shortly.
                self._loop.call_later(0.1, self._accept_soon, listener, target)
                return
            self._accept_soon(listener, target)
            with suppress(*PEER_ERRORS):
                async with connect(h11.SERVER, sock=connection) as client:
                    if target:
                        await relay.forward(client, target, self.log)
                    else:
                        await relay.handle_request(client, self._is_allowed, self.log)

    def _is_allowed(self, wanted: Host) -> bool:
        if any(host.covers(wanted) for host in self._allowed):
            return True
        if str(wanted) not in self.refused and len(self.refused) < _MAX_REFUSALS:
            self.refused += (str(wanted),)
        return False
