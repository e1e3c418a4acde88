"""The TCP ports of a machine whose network the job shares."""

from __future__ import annotations

import socket
from contextlib import suppress
from pathlib import Path

_LISTENING = "0A"


def ephemeral_ports() -> range:
    """Return the ports that a server gets when it asks for any free one."""
    first, last = Path("/proc/sys/net/ipv4/ip_local_port_range").read_text().split()
    return range(int(first), int(last) + 1)


def listening_ports() -> set[int]:
    rows = []
    for table in ("/proc/net/tcp", "/proc/net/tcp6"):
        with suppress(FileNotFoundError):
            rows += [line.split() for line in Path(table).read_text().splitlines()]
    return {int(row[1].rpartition(":")[2], 16) for row in rows if row[3] == _LISTENING}


def private_listener() -> socket.socket:
    """Listen on a loopback port, if possible a non-ephemeral one that other jobs cannot reach."""
    ephemeral = ephemeral_ports()
    for port in range(2**16 - 1, 1023, -1):
        if port not in ephemeral:
            with suppress(OSError):
                return socket.create_server(("127.0.0.1", port))
    return socket.create_server(("127.0.0.1", 0))
