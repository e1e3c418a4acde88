"""A loopback server that plays a provider, or the user's own proxy."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}/"
        self.requests = []
        self.may_go_on = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01]).start()
        return self

    def __exit__(self, *exception):
        self.may_go_on.set()
        self.shutdown()
        self.server_close()

    @property
    def targets(self):
        return [target for target, _ in self.requests]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        if self.path == "/events":
            self._begin(200, 12)
            self.wfile.write(b"first\n")
            self.server.may_go_on.wait()
            self.wfile.write(b"later\n")
        elif self.path == "/chunked":
            self.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
            self.wfile.write(b"2\r\nhe\r\n3\r\nllo\r\n0\r\n\r\n")
        else:
            self._begin(200, 5)
            self.wfile.write(b"hello")

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers["Transfer-Encoding"]:
            while size := int(self.rfile.readline(), 16):
                body += self.rfile.read(size + 2)[:-2]
            self.rfile.readline()
        self._begin(200, len(body))
        self.wfile.write(body)

    def do_CONNECT(self):
        """The far end of the tunnel is this server again."""
        self._begin(200 if self.headers["Proxy-Authorization"] else 407, 0)

    def _begin(self, status, length):
        self.server.requests.append((self.path, self.headers))
        self.send_response(status)
        self.send_header("Content-Length", str(length))
        self.end_headers()
        # Like a careless server, whatever the request said.
        self.close_connection = False

    def log_message(self, *message):
        pass
