"""A loopback server with OpenAI's chat completions API."""

import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from typing import NamedTuple


class ReceivedRequest(NamedTuple):
    path: str
    headers: dict
    body: dict


def build_completion(content, finish_reason="stop", logprobs=None, **message_fields):
    """Return the status and the body of a response."""
    message = {"role": "assistant", "content": content, **message_fields}
    return 200, {"choices": [{"index": 0, "message": message, "finish_reason": finish_reason, "logprobs": logprobs}]}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = ReceivedRequest(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        self.server.requests.append(request)
        status, response_body = self.server.respond(request)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Location", "/redirected")  # Meaningful only with a 3xx status.
        self.end_headers()
        self.wfile.write(json.dumps(response_body).encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def run_llm_server():
    """Yield a server that repeats the user's message, until its function `respond` is replaced."""
    with HTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.origin = f"http://127.0.0.1:{server.server_port}"
        server.address = f"{server.origin}/v1"
        server.requests = []
        server.respond = lambda request: build_completion(request.body["messages"][-1]["content"])
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
