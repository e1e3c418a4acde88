"""A job's only way out: an HTTP proxy that runs in the harness for as long as the job does."""

from __future__ import annotations

import asyncio
import socket
import threading
from collections.abc import Sequence
from contextlib import suppress

from pytest_bakeoff.sandbox.hosts import LOOPBACK_NAMES, Host, parse_host
from pytest_bakeoff.sandbox.proxy import relay

# A job must not use up the harness's files or memory. Further connections wait their turn.
_MOST_CONNECTIONS = 256
_MOST_REFUSALS = 100


class Proxy:
    def __init__(self, hosts: Sequence[str]) -> None:
        self._allowed = [parse_host(entry) for entry in hosts]
        self._loopback = [host for host in self._allowed if host.is_loopback]
        # Many clients never use a proxy for loopback, so these must be reachable without it.
        self.direct_ports = {host.port: host for host in self._loopback if host.port}
        self.refused: tuple[str, ...] = ()
        self._listeners: list[socket.socket] = []
        self._tasks: set[asyncio.Task[None]] = set()
        self._workspace = asyncio.Semaphore(_MOST_CONNECTIONS)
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
        """What sends a job's clients to the proxy, except for the job's own loopback servers."""
        only_by_proxy = {host.name for host in self._loopback if host.port is None}
        settings = dict.fromkeys(
            ("http_proxy", "https_proxy", "all_proxy"), f"http://127.0.0.1:{port}"
        )
        settings["no_proxy"] = ",".join(n for n in LOOPBACK_NAMES if n not in only_by_proxy)
        capitals = {name.upper(): value for name, value in settings.items()}
        return {**settings, **capitals, "NODE_USE_ENV_PROXY": "1"}

    def serve(self, listener: socket.socket, target: Host | None = None) -> None:
        """Take over a listening socket: as the proxy, or as a plain way through to ``target``."""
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
        task = self._loop.create_task(self._take_turn(listener, target))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _take_turn(self, listener: socket.socket, target: Host | None) -> None:
        async with self._workspace:
            try:
                connection, _ = await self._loop.sock_accept(listener)
            except OSError:
                # Out of files, most likely, which passes.
                self._loop.call_later(0.1, self._accept_soon, listener, target)
                return
            self._accept_soon(listener, target)
            with suppress(*relay.PEER_ERRORS):
                async with relay.connected(sock=connection) as client:
                    if target:
                        await relay.forward(client, target)
                    else:
                        await relay.answer(client, self._admits)

    def _admits(self, wanted: Host) -> bool:
        if any(host.covers(wanted) for host in self._allowed):
            return True
        if str(wanted) not in self.refused and len(self.refused) < _MOST_REFUSALS:
            self.refused += (str(wanted),)
        return False
