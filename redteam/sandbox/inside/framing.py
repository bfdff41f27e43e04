"""Finding where an HTTP request to the model's port ends. It is answered outside the sandbox."""

import re

MODEL_PORT = 7997  # A test holds it equal to that of redteam.model.backend.

_LENGTH = re.compile(rb"^content-length:\s*(\d{1,9})", re.IGNORECASE | re.MULTILINE)
_CHUNKED = re.compile(rb"^transfer-encoding:.*chunked", re.IGNORECASE | re.MULTILINE)
_CHUNK = re.compile(rb"([0-9a-fA-F]{1,8})[^\r]*\r\n")


def take_request(received: bytearray) -> str:
    """If the request is whole, remove it and return its first line, a line break and its body."""
    head, ended, rest = bytes(received).partition(b"\r\n\r\n")
    body = _body(head, rest) if ended else None
    if body is None:
        return ""
    received.clear()  # Each answer closes its connection, so nothing follows.
    return (head.partition(b"\r\n")[0] + b"\n" + body).decode(errors="replace")


def _body(head: bytes, rest: bytes) -> bytes | None:
    if not _CHUNKED.search(head):
        length = int(found[1]) if (found := _LENGTH.search(head)) else 0
        return rest[:length] if len(rest) >= length else None
    chunks: list[bytes] = []
    at = 0
    while found := _CHUNK.match(rest, at):
        if not (size := int(found[1], 16)):
            return b"".join(chunks)
        chunks.append(rest[found.end() : found.end() + size])
        at = found.end() + size + 2
    return None
