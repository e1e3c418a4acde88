import socket
from contextlib import ExitStack

import pytest

from pytest_bakeoff.sandbox.landlock import Landlock, ports
from pytest_bakeoff.sandbox.landlock.rulesets import ABI_SCOPES, ABI_TCP, kernel_abi
from tests.sandbox.jobs import JobRunner, planted

FETCH = """
    import sys, urllib.error, urllib.request
    for url in sys.argv[1:]:
        try:
            print(urllib.request.urlopen(url).read().decode())
        except urllib.error.HTTPError as error:
            print(error.code)
        except OSError:
            print("unreachable")
"""
FETCH_BY_PROXY = "\n    import os; del os.environ['no_proxy'], os.environ['NO_PROXY']" + FETCH


@pytest.fixture
def box(box):
    if box.sandbox.name == "landlock" and box.sandbox.abi < ABI_TCP:
        pytest.skip("this kernel's Landlock leaves TCP open")
    return box


@pytest.fixture(params=[2, 4, 6, 9])
def landlock(request, box_of):
    """As it works on each generation of kernel."""
    folder = box_of("landlock").folder
    if request.param > kernel_abi():
        pytest.skip("this kernel is older")
    return JobRunner(Landlock(request.param), folder)


def test_a_job_without_hosts_has_no_network(box, unconfined):
    with ports.private_listener() as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        udp.settimeout(10)
        probes = [
            f"socket.create_connection({tcp.getsockname()})",
            f"socket.socket().sendto(b'x', socket.MSG_FASTOPEN, {tcp.getsockname()})",
            f"socket.socket(proto=262).connect({tcp.getsockname()})",
        ]
        datagram = "socket.socket(type=socket.SOCK_DGRAM).sendto(b'{}', {})"
        sealed, unsealed = (datagram.format(text, udp.getsockname()) for text in ("in", "out"))
        assert set(box.possible([*probes, sealed])) <= {sealed}
        assert probes[0] in unconfined.possible([probes[0], unsealed])
        assert udp.recv(9) == b"out"


@pytest.mark.parametrize("proxied", [False, True])
def test_a_jobs_own_loopback_server_works(box, proxied):
    source = """
        import http.server, threading, urllib.request
        server = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        print(urllib.request.urlopen(f"http://localhost:{server.server_port}/").status)
    """
    assert box.python(source, proxied=proxied).stdout == "200\n"


def test_only_an_allowed_loopback_port_is_reached_directly(box, unconfined, server, other_server):
    urls = [server.url, server.url.replace("127.0.0.1", "localhost"), other_server.url]
    printed = box.python(FETCH, *urls, hosts=[server.host]).stdout
    assert printed.split() == ["hello", "hello", "unreachable"]
    assert unconfined.python(FETCH, other_server.url, hosts=[server.host]).stdout == "hello\n"


def test_refusals_come_back_with_the_job(box, server, other_server):
    urls = [server.url, other_server.url, "https://upstream.invalid/fix"]
    finished = box.python(FETCH_BY_PROXY, *urls, hosts=[server.host])
    assert finished.stdout.split() == ["hello", "403", "unreachable"]
    assert finished.refused == (other_server.host, "upstream.invalid:443")
    assert not other_server.requests


def test_a_loopback_host_without_a_port_goes_by_the_proxy(box, server):
    assert box.python(FETCH, server.url, hosts=["127.0.0.1"]).stdout == "hello\n"


def test_only_proxied_jobs_get_the_variables_and_never_the_users_own(box, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "http://user:dummy@proxy.invalid")
    assert "_proxy" not in box.run("env").stdout.lower()
    variables = dict(line.split("=") for line in box.run("env", proxied=True).stdout.splitlines())
    names = ["http_proxy", "https_proxy", "all_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"]
    assert {variables[name].rpartition(":")[0] for name in names} == {"http://127.0.0.1"}


def test_without_a_sandbox_agents_get_the_users_own_proxy(unconfined, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "http://proxy.invalid")
    assert "HTTPS_PROXY=http://proxy.invalid" in unconfined.run("env", proxied=True).stdout
    assert "HTTPS_PROXY" not in unconfined.run("env").stdout


@pytest.fixture
def unix_socket_probes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("u")
    stream, datagram, abstract = str(folder / "s"), str(folder / "d"), f"\0{folder}"
    with ExitStack() as stack:
        for address in (stream, abstract):
            stack.enter_context(socket.create_server(address, family=socket.AF_UNIX))
        stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)).bind(datagram)
        yield [
            f"socket.socket(socket.AF_UNIX).connect({stream!r})",
            f"socket.socket(socket.AF_UNIX).connect({abstract!r})",
            f"socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', {datagram!r})",
        ]


def test_unix_sockets_outside_are_out_of_reach(box, unconfined, unix_socket_probes):
    assert box.possible(unix_socket_probes) == []
    assert unconfined.possible(unix_socket_probes) == unix_socket_probes


def test_seccomp_closes_what_landlock_leaves_open(landlock, tmp_path, unix_socket_probes):
    shared = planted(tmp_path / "shared")
    closed = [
        *unix_socket_probes,
        f"os.truncate('{shared}', 0)",
        f"os.open('{shared}', os.O_RDONLY | os.O_TRUNC)",
        "socket.socket(type=socket.SOCK_DGRAM)",
        "socket.socket(proto=socket.IPPROTO_SCTP)",
        "socket.socket(type=socket.SOCK_RAW, proto=socket.IPPROTO_ICMP)",
        "import ctypes; os.fstat(ctypes.CDLL(None).syscall(425, 1, ctypes.c_buffer(120)))",
    ]
    kept = ["socket.socketpair()", "socket.socket()", "socket.if_nameindex()", "open('new', 'w')"]
    signalling = ["os.kill(os.getppid(), 0)"]
    possible = landlock.possible(closed + kept + signalling, readable=[shared])
    assert possible == kept + (signalling if landlock.sandbox.abi < ABI_SCOPES else [])


def test_a_jobs_own_unix_sockets_work(box):
    if box.sandbox.name == "landlock" and box.sandbox.abi < 9:
        pytest.skip("this kernel's Landlock cannot tell them from others")
    own = "s = socket.create_server('s', family=1); socket.socket(1).connect('s')"
    assert box.possible([own]) == [own]
