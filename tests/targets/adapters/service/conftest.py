import json
import threading
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        got, replies = self.server.got, self.server.replies
        got.append(self)
        reply = replies[min(len(got), len(replies)) - 1]
        reply = reply(self) if callable(reply) else reply
        if isinstance(reply, dict):
            reply = 200, reply
        if isinstance(reply, tuple):
            status, body, *headers = reply
            body = body if isinstance(body, bytes) else json.dumps(body).encode()
            lines = [f"HTTP/1.1 {status} X", f"Content-Length: {len(body)}", *headers, "", ""]
            reply = ["\r\n".join(lines).encode() + body]
        with suppress(OSError):
            for piece in reply:
                self.wfile.write(piece)


@pytest.fixture
def serve():
    """Starts a service on loopback that gives its replies in turn, and then the last for ever.

    A reply is a JSON object; a status, a body and headers; raw pieces; or a function that has one.
    """
    with ExitStack() as stack:

        def serve(*replies, tls=None):
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), _Handler))
            if tls:
                server.socket = tls.wrap_socket(server.socket, server_side=True)
            server.got, server.replies = [], replies
            server.url = f"http{'s' * bool(tls)}://127.0.0.1:{server.server_port}"
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            stack.callback(server.shutdown)
            return server

        yield serve


@pytest.fixture
def waits(monkeypatch):
    """The waits between tries, which are noted and not waited."""
    noted = []
    monkeypatch.setattr("redteam.targets.adapters.service.decider.sleep", noted.append)
    return noted
