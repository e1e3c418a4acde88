"""Starts bwrap, and opens listening sockets in its network before the job runs.

    python -I -S listeners.py CHANNEL_FD PORT,PORT... BWRAP ARGUMENT...

A socket stays in the network where it was made, so the harness, which gets them over the channel,
answers the job without a relay. Standard library only, to start quickly.
"""

import ctypes
import fcntl
import os
import re
import signal
import socket
import sys
from contextlib import suppress

NS_GET_USERNS = 0xB701


def main(channel: socket.socket, ports: list[int], bwrap: list[str]) -> int:
    channel.set_inheritable(False)
    info, info_end = os.pipe()
    gate_end, gate = os.pipe()
    for end in (info_end, gate_end):
        os.set_inheritable(end, True)
    argv = [bwrap[0], "--info-fd", str(info_end), "--block-fd", str(gate_end), *bwrap[1:]]
    child = os.posix_spawn(argv[0], argv, {}, setsigdef=(signal.SIGPIPE, signal.SIGXFSZ))
    os.close(info_end)
    with open(info, "rb") as file:
        inside = re.search(rb'"child-pid": *(\d+)', file.read())
    if inside:
        try:
            join_network(int(inside[1]))
            for port in ports:
                with listen(port) as listener:
                    socket.send_fds(channel, [b"."], [listener.fileno()])
        except OSError as error:
            with suppress(ProcessLookupError):
                os.kill(int(inside[1]), signal.SIGKILL)
            os.waitpid(child, 0)
            sys.exit(f"no proxy in the job's network: {error}")
    os.close(gate)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return code if code >= 0 else 128 - code


def join_network(pid: int) -> None:
    network = os.open(f"/proc/{pid}/ns/net", os.O_RDONLY)
    libc = ctypes.CDLL(None, use_errno=True)
    # Entering the user namespace that owns the network gives the right to enter that.
    for namespace in (fcntl.ioctl(network, NS_GET_USERNS), network):
        if libc.setns(namespace, 0):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def listen(port: int) -> socket.socket:
    """Listen on every address, because loopback, the only interface, may not be up yet."""
    try:
        return socket.create_server(("", port), family=socket.AF_INET6, dualstack_ipv6=True)
    except (OSError, ValueError):
        return socket.create_server(("", port))


if __name__ == "__main__":
    wanted = [int(port) for port in sys.argv[2].split(",")]
    os._exit(main(socket.socket(fileno=int(sys.argv[1])), wanted, sys.argv[3:]))
