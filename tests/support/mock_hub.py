"""A model hub and a SOCKS5 proxy on the loopback interface."""

import hashlib
import select
import socket
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import StreamRequestHandler, ThreadingTCPServer
from threading import Thread

LOGIN_PAGE = b"<html><body>Sign in to use this network</body></html>"
MIN_LFS_BYTES = 1000


def compute_etag(content):
    """Like the hub: the SHA-256 of a large file, and Git's blob ID of a small one."""
    if len(content) >= MIN_LFS_BYTES:
        return hashlib.sha256(content).hexdigest()
    return hashlib.sha1(f"blob {len(content)}\0".encode() + content).hexdigest()


class MockHub(ThreadingHTTPServer):
    """Serves `files` by name from any repository, and records `requests` as (method, path, headers).

    `faults[method]` lists what the next requests get instead: an HTTP status; "stall"; "portal", a page without the
    hub's headers; "corrupt", other bytes of the right length; or "truncate", a connection that drops halfway.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), HubRequestHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {}
        self.faults = {"HEAD": [], "GET": []}
        self.requests = []


class HubRequestHandler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.handle_file_request()

    def do_GET(self):
        self.handle_file_request()

    def log_message(self, *arguments):
        pass

    def handle_file_request(self):
        self.server.requests.append((self.command, self.path, self.headers))
        faults = self.server.faults[self.command]
        fault = faults.pop(0) if faults else None
        revision, _, name = self.path.partition("/resolve/")[2].partition("/")
        content = self.server.files.get(name)
        if fault == "stall":
            time.sleep(3)
        elif fault == "portal":
            self.send_body(200, {}, LOGIN_PAGE)
        elif isinstance(fault, int):
            self.send_body(fault, {}, b"")
        elif content is None:
            self.send_body(404, {"X-Error-Code": "EntryNotFound"}, b"")
        else:
            headers = {"X-Repo-Commit": revision, "ETag": f'"{compute_etag(content)}"'}
            offset = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").removesuffix("-"))
            body = content[::-1] if fault == "corrupt" else content[offset:]
            self.send_body(206 if offset else 200, headers, body, truncate=fault == "truncate")

    def send_body(self, status_code, headers, body, truncate=False):
        with suppress(OSError):  # The client may have cancelled.
            self.send_response(status_code)
            for name, value in {**headers, "Content-Length": len(body)}.items():
                self.send_header(name, value)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body[: len(body) // 2] if truncate else body)


class SocksProxy(ThreadingTCPServer):
    """Relays every connection to `hub`, whatever address the client asks for."""

    daemon_threads = True

    def __init__(self, hub):
        super().__init__(("127.0.0.1", 0), SocksRequestHandler)
        self.url = f"socks5://127.0.0.1:{self.server_address[1]}"
        self.hub = hub
        self.connection_count = 0


class SocksRequestHandler(StreamRequestHandler):
    def handle(self):
        self.server.connection_count += 1
        self.rfile.read(3)  # The version, and one authentication method.
        self.wfile.write(b"\x05\x00")
        self.rfile.read(10)  # CONNECT to an IPv4 address and port.
        self.wfile.write(b"\x05\x00\x00\x01" + bytes(6))
        with socket.create_connection(self.server.hub.server_address) as upstream, suppress(OSError):
            peers = {self.connection: upstream, upstream: self.connection}
            while True:
                [source, *_], _, _ = select.select(peers, [], [])
                if not (data := source.recv(1 << 16)):
                    return
                peers[source].sendall(data)


@contextmanager
def serve_in_thread(server):
    with server:
        Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
