"""The sandbox ``bubblewrap``: a job gets its own mounts, processes and network."""

from __future__ import annotations

import errno
import os
import re
import shutil
import socket
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path

from pytest_bakeoff import hookimpl
from pytest_bakeoff.sandbox.base import Finished, Job, Sandbox
from pytest_bakeoff.sandbox.filesystem_view import FilesystemView, Permission
from pytest_bakeoff.sandbox.process import helper_command
from pytest_bakeoff.sandbox.proxy import Proxy
from pytest_bakeoff.sandbox.starting import (
    SandboxError,
    last_error_line,
    passed_file,
    probe,
    run_launcher,
)

_LISTENERS = Path(__file__).with_name("listeners.py")
# Past the ephemeral range, and no well-known server's.
_PROXY_PORT = 61380
# Every option in this module is in bwrap 0.8.
_ISOLATION = (
    *("--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-cgroup-try"),
    *("--die-with-parent", "--new-session", "--clearenv", "--cap-drop", "ALL"),
)
_FOR_ROOT = (
    # Root needs no capability to change the kernel's settings.
    *("--ro-bind", "/proc/sys", "/proc/sys"),
    # Without this one, root cannot map itself into a nested user namespace.
    *("--cap-add", "CAP_SETFCAP"),
)


class Bubblewrap:
    name = "bubblewrap"
    strength = 20
    confines = True
    gaps = "network: whatever the allowed hosts serve"

    def problem(self) -> str | None:
        return _problem()

    def run(self, job: Job) -> Finished:
        if not job.access.needs_proxy:
            return self._run(job, [_program()])
        with Proxy(job.access.hosts) as proxy, _channel_to(proxy) as channel:
            port = next(port for port in count(_PROXY_PORT) if port not in proxy.direct_ports)
            ports = ",".join(map(str, [port, *proxy.direct_ports]))
            finished = self._run(
                replace(job, variables={**job.variables, **proxy.variables(port)}),
                [*helper_command(_LISTENERS), str(channel), ports, _program()],
                [channel],
            )
        return replace(finished, refused=proxy.refused, replies=proxy.log.replies)

    def _run(self, job: Job, launcher: Sequence[str], pass_fds: Sequence[int] = ()) -> Finished:
        with passed_file(_encode_options(_options(job))) as options, passed_file() as status:
            files = ["--args", str(options), "--json-status-fd", str(status)]
            finished = run_launcher(
                job, [*launcher, *files, "--", *job.argv], [options, status, *pass_fds]
            )
            # bwrap reports an exit code only for a program that it has started.
            if finished.exceeded or b'"exit-code"' in os.pread(status, 4096, 0):
                return finished
        if failure := re.search(r"^bwrap: execvp (.*)", finished.stderr, re.MULTILINE | re.DOTALL):
            missing = failure[1].rstrip().endswith(os.strerror(errno.ENOENT))
            return replace(finished, exit_code=127 if missing else 126, stderr=failure[1])
        message = re.search(r"^bwrap: .*", finished.stderr, re.MULTILINE)
        raise SandboxError(self.name, message[0] if message else last_error_line(finished))


@contextmanager
def _channel_to(proxy: Proxy) -> Iterator[int]:
    """Yield a socket over which listening sockets can be sent to the proxy."""

    def receive() -> None:
        while descriptors := socket.recv_fds(ours, 1, 1)[1]:
            listener = socket.socket(fileno=descriptors[0])
            listener.set_inheritable(False)
            proxy.serve(listener, proxy.direct_ports.get(listener.getsockname()[1]))

    ours, theirs = socket.socketpair()
    with ours, theirs:
        receiver = threading.Thread(target=receive, daemon=True)
        receiver.start()
        try:
            yield theirs.fileno()
        finally:
            theirs.shutdown(socket.SHUT_WR)
            receiver.join()


def _program() -> str:
    if program := shutil.which("bwrap"):
        return os.path.abspath(program)
    raise SandboxError(Bubblewrap.name, "bwrap is not on PATH")


@cache
def _problem() -> str | None:
    if sys.platform != "linux":
        return "it needs Linux. Use the sandbox none, or a Linux virtual machine."
    if cause := probe(Bubblewrap()):
        return (
            f"{cause.rstrip('.')}. Install bubblewrap 0.8 or later (apt install bubblewrap) and "
            "allow it user namespaces, or use the sandbox landlock."
        )
    return None


def _options(job: Job) -> list[str]:
    options = [*_ISOLATION, *_mounts(job), "--chdir", str(job.cwd.absolute())]
    for name, value in job.variables.items():
        options += ["--setenv", name, value]
    return [*options, *_FOR_ROOT] if os.geteuid() == 0 else options


def _mounts(job: Job) -> list[str]:
    view = FilesystemView(job.access)
    # Files kept in memory belong to no process, so the memory limit would miss them.
    private = ["--size", str(job.limits.memory_mb * 2**20), "--perms", "1777", "--tmpfs"]
    steps = [
        (Path("/proc"), ["--proc"]),
        (Path("/dev"), ["--dev"]),
        (Path("/dev/shm"), private),
        (Path("/tmp"), private),
    ]
    read_only_mounts = [path for path in (Path("/"), Path("/dev")) if path not in view.rules]
    for path, mode in view.rules.items():
        if mode is not Permission.HIDDEN:
            steps.append(
                (path, ["--bind" if mode is Permission.WRITABLE else "--ro-bind", str(path)])
            )
        elif path.is_dir():
            steps.append((path, ["--tmpfs"]))
            read_only_mounts.append(path)
        else:
            steps.append((path, ["--ro-bind", os.devnull]))
    steps += [(link, ["--symlink", to]) for link, to in view.links.items() if not view.shows(link)]
    # A later mount covers an earlier one, so the most specific go last.
    steps.sort(key=lambda step: len(step[0].parts))
    steps += [(path, ["--remount-ro"]) for path in read_only_mounts]
    return [word for path, option in steps for word in (*option, str(path))]


def _encode_options(options: Sequence[str]) -> bytes:
    # What followed a NUL would be read as a further option.
    if any("\0" in option for option in options):
        raise SandboxError(Bubblewrap.name, "a variable holds a NUL character")
    return b"".join(os.fsencode(option) + b"\0" for option in options)


@hookimpl
def bakeoff_sandboxes() -> list[Sandbox]:
    return [Bubblewrap()]
