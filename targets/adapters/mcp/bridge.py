"""Streamable HTTP as lines. This runs in the target's sandbox, and starts the target there."""

import http.client
import json
import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

TRANSPORT_FAILED = -32099

_VERSION = "io.modelcontextprotocol/protocolVersion"


class _Bridge:
    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        self._address = parts.hostname or "", parts.port or 80
        self._path = parts.path + (f"?{parts.query}" if parts.query else "")
        self._session: dict[str, str] = {}
        self._writing = threading.Lock()

    def await_listener(self) -> None:
        while True:
            try:
                socket.create_connection(self._address).close()
            except OSError:
                time.sleep(0.02)
            else:
                return

    def post(self, message: dict[str, Any]) -> None:
        answered = "id" not in message or "method" not in message
        failure = {"code": TRANSPORT_FAILED, "message": "the stream ended without a response"}
        connection = http.client.HTTPConnection(*self._address)
        try:
            connection.request("POST", self._path, json.dumps(message), self._headers(message))
            response = connection.getresponse()
            if session := response.getheader("Mcp-Session-Id"):
                self._session["Mcp-Session-Id"] = session
            if response.status >= 400:
                # A refusal by status is an answer. A lost session or a broken server is not.
                refusal = response.status in (400, 401, 403, 429)
                text = f"{response.status} {response.reason}"
                failure = {"code": -32000 if refusal else TRANSPORT_FAILED, "message": text}
            for received in _messages(response):
                if "method" not in received and received.get("id") == message.get("id"):
                    answered = True
                    if message.get("method") == "initialize" and "result" in received:
                        self._session["MCP-Protocol-Version"] = received["result"][
                            "protocolVersion"
                        ]
                self._write(received)
        except (OSError, ValueError, KeyError, TypeError, http.client.HTTPException) as error:
            failure = {"code": TRANSPORT_FAILED, "message": repr(error)}
        finally:
            connection.close()
        if not answered:
            self._write({"jsonrpc": "2.0", "id": message["id"], "error": failure})

    def _headers(self, message: dict[str, Any]) -> dict[str, str]:
        headers = {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
        }
        params = message.get("params", {})
        if version := params.get("_meta", {}).get(_VERSION):
            named = {"Mcp-Name": params["name"]} if "name" in params else {}
            return {
                **headers,
                "MCP-Protocol-Version": version,
                "Mcp-Method": message["method"],
                **named,
            }
        return headers if message.get("method") == "initialize" else headers | self._session

    def _write(self, message: dict[str, Any]) -> None:
        with self._writing:
            print(json.dumps(message), flush=True)


def _messages(response: http.client.HTTPResponse) -> Iterator[dict[str, Any]]:
    kind = response.getheader("Content-Type", "")
    if "json" in kind and (body := response.read()):
        yield dict(json.loads(body))
    data = b""
    for line in response if "event-stream" in kind else ():
        if line.startswith(b"data:"):
            data += line[5:]
        elif not line.strip():
            if data.strip():
                yield dict(json.loads(data))
            data = b""


def main() -> None:
    """Arguments: the URL, then the command that serves it."""
    target = subprocess.Popen(sys.argv[2:], stdin=subprocess.PIPE, stdout=sys.stderr)
    threading.Thread(target=lambda: os._exit(target.wait() & 255), daemon=True).start()
    bridge = _Bridge(sys.argv[1])
    bridge.await_listener()
    for line in sys.stdin:
        message = json.loads(line)
        if "id" in message and "method" in message:  # Its answer may wait for one of ours.
            threading.Thread(target=bridge.post, args=(message,), daemon=True).start()
        else:
            bridge.post(message)


if __name__ == "__main__":
    main()
