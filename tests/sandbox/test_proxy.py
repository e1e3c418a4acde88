import socket
from base64 import b64encode
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import pytest

from pytest_bakeoff.sandbox.hosts import Host, parse_host
from pytest_bakeoff.sandbox.proxy import Proxy
from pytest_bakeoff.sandbox.proxy.upstream import upstream_for


class Client:
    def __init__(self, stack, hosts):
        self.stack = stack
        self.proxy = stack.enter_context(Proxy(hosts))
        listener = socket.create_server(("127.0.0.1", 0))
        self.address = listener.getsockname()
        self.proxy.serve(listener)

    def request(self, host, path="/", body=None, *, tunnel=False, headers=()):
        connection = self.stack.enter_context(closing(HTTPConnection(*self.address, timeout=20)))
        if tunnel:
            connection.set_tunnel(host)
        target = path if tunnel else f"http://{host}{path}"
        connection.request("POST" if body else "GET", target, body, dict(headers))
        return self.stack.enter_context(connection.getresponse())

    def send(self, text):
        with socket.create_connection(self.address, timeout=20) as connection:
            connection.sendall(text.encode("latin-1"))
            connection.shutdown(socket.SHUT_WR)
            with connection.makefile("rb") as answer:
                return answer.read().decode()


@pytest.fixture
def client(server, caplog):
    with ExitStack() as stack:
        yield Client(stack, [server.host, "*.provider.invalid"])
    assert not caplog.get_records("call")


both_ways = pytest.mark.parametrize("tunnel", [False, True])


@both_ways
def test_events_arrive_before_the_response_ends(client, server, tunnel):
    response = client.request(server.host, "/events", tunnel=tunnel)
    assert response.readline() == b"first\n"
    server.may_go_on.set()
    assert response.read() == b"later\n"


@both_ways
@pytest.mark.parametrize("chunked", [False, True])
def test_large_bodies_pass_unchanged(client, server, tunnel, chunked):
    body = bytes(range(256)) * 8192
    sent = iter([body[:5], body[5:]]) if chunked else body
    expecting = {"Expect": "100-continue"}
    assert client.request(server.host, body=sent, tunnel=tunnel, headers=expecting).read() == body


def test_an_http_1_0_client_gets_a_chunked_response_unchunked(client, server):
    assert client.send(f"GET {server.url}chunked HTTP/1.0\r\n\r\n").endswith("\r\n\r\nhello")
    assert client.request(server.host, "/chunked").read() == b"hello"


def test_the_host_header_cannot_name_another_site(client, server):
    response = client.request(server.host, "/a?b", headers={"Host": "other.invalid"})
    assert response.headers["Connection"] == "close"
    assert [(path, headers["Host"]) for path, headers in server.requests] == [("/a?b", server.host)]


@pytest.mark.parametrize(
    "rest", ["\r\n", "Content-Length: 1\r\n\r\nx", "Transfer-Encoding: chunked\r\n\r\n0\r\n\r\n"]
)
def test_a_pipelined_request_is_not_forwarded(client, other_server, monkeypatch, rest):
    monkeypatch.setenv("http_proxy", other_server.url)
    first, second = "http://api.provider.invalid/", "http://other.invalid/"
    client.send(f"POST {first} HTTP/1.1\r\n{rest}GET {second} HTTP/1.1\r\n\r\n")
    assert other_server.targets == [first]


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("\x16\x03\xff\0\r\n\r\n", 400),
        ("GET / HTTP/1.1\r\n\r\n", 400),
        ("CONNECT \x1b[2J:443 HTTP/1.1\r\n\r\n", 400),
        ("GET http://{host}@other.invalid/ HTTP/1.1\r\n\r\n", 400),
        ("GET http://{host}/ HTTP/1.1\r\nA: b\nHost: c\r\n\r\n", 400),
        ("POST http://{host}/ HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n", 400),
        (
            "PUT http://{host} HTTP/1.1\r\nContent-Length:1\r\nTransfer-Encoding:chunked\r\n\r\n",
            400,
        ),
        pytest.param("GET http://{host}/ HTTP/1.1\r\nA: " + "b" * 2**20, 431, id="endless"),
    ],
)
def test_garbage_is_rejected_and_the_proxy_goes_on(client, server, text, status):
    assert client.send(text.format(host=server.host)).startswith(f"HTTP/1.1 {status}")
    assert client.send("GET half a req") == ""
    assert not server.requests
    assert client.request(server.host).read() == b"hello"


def test_each_refused_host_is_recorded_once(client):
    for host in ("provider.invalid", "provider.invalid", "notprovider.invalid:8080"):
        assert client.request(host).status == 403
    assert client.proxy.refused == ("provider.invalid:80", "notprovider.invalid:8080")


def test_a_host_that_is_down_is_not_a_refusal(client, server):
    server.shutdown()
    server.server_close()
    assert client.request(server.host).status == 502
    assert not client.proxy.refused


@both_ways
def test_requests_go_on_through_the_users_own_proxy(client, other_server, monkeypatch, tunnel):
    address = f"http://me:dum%40my@{other_server.host}"
    monkeypatch.setenv("HTTPS_PROXY" if tunnel else "http_proxy", address)
    assert client.request("api.provider.invalid:81", tunnel=tunnel).read() == b"hello"
    target, headers = other_server.requests[0]
    assert target == ("api.provider.invalid:81" if tunnel else "http://api.provider.invalid:81/")
    assert headers["Proxy-Authorization"] == f"Basic {b64encode(b'me:dum@my').decode()}"


@pytest.mark.parametrize(
    ("address", "reason"), [("{host}", "407"), ("socks5://me:dummy@{host}", "http(s)://")]
)
def test_trouble_with_the_users_proxy_opens_no_tunnel(
    client, other_server, monkeypatch, address, reason
):
    monkeypatch.setenv("https_proxy", address.format(host=other_server.host))
    answer = client.send("CONNECT a.provider.invalid:443 HTTP/1.1\r\n\r\nGET /b HTTP/1.1\r\n\r\n")
    assert answer.startswith("HTTP/1.1 502")
    assert reason in answer
    assert "dummy" not in answer
    assert "/b" not in other_server.targets


@pytest.mark.parametrize(
    ("no_proxy", "host", "direct"),
    [
        ("", "localhost:1", True),
        ("*", "a.invalid:1", True),
        ("x, .b.invalid", "a.b.invalid:1", True),
        ("b.invalid:1", "b.invalid:1", True),
        ("b.invalid:1", "b.invalid:2", False),
        ("b.invalid", "ab.invalid:1", False),
    ],
)
def test_the_users_exemptions_are_honoured(monkeypatch, no_proxy, host, direct):
    monkeypatch.setenv("HTTPS_PROXY", "proxy.invalid:3128")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert (upstream_for("https", parse_host(host)) is None) == direct


def test_stopping_ends_open_connections(server):
    with ExitStack() as stack:
        client = Client(stack, [server.host])
        connection = socket.create_connection(client.address, timeout=20)
        connection.sendall(f"CONNECT {server.host} HTTP/1.1\r\n\r\n".encode())
        assert b"200" in connection.recv(99)
    with connection:
        assert connection.recv(99) == b""
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(client.address)


@pytest.mark.parametrize(
    ("entry", "host"),
    [
        ("API.Example.com.", Host("api.example.com")),
        ("*.example.com:443", Host("*.example.com", 443)),
        ("[0::1]:80", Host("::1", 80)),
    ],
)
def test_hosts_are_normalised(entry, host):
    assert parse_host(entry) == host


@pytest.mark.parametrize(
    ("entry", "remedy"),
    [
        ("https://me:dummy@example.com:8/v1", "only its host: 'example.com:8'"),
        *((f"example.com:{port}", "1 to 65535") for port in ("", "0", "65536", "https")),
        *((entry, "Write it like") for entry in ("", "*", "a b", "a/b", "a.*.b", "::1", "[a]")),
    ],
)
def test_a_bad_host_comes_with_a_remedy(entry, remedy):
    with pytest.raises(ValueError, match=remedy):
        parse_host(entry)
