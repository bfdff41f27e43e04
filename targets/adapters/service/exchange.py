"""One POST, within one deadline and one size. It follows no redirect and uses no proxy."""

import io
import socket
import ssl
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http.client import HTTPConnection, HTTPException, HTTPResponse
from typing import Any, cast

from redteam.base.limits import REPLY, size
from redteam.targets.adapters.service.address import Address
from redteam.targets.stack.protocol import TargetFailure

MOST_BYTES = REPLY.bytes


class Setback(TargetFailure):
    """A failure that another try may not meet."""

    def __init__(self, message: str, wait: float = 0) -> None:
        super().__init__(message)
        self.wait = wait
        """The seconds that the service asked for."""


class Silence(Setback):
    """The whole reply did not come in time."""


@dataclass(frozen=True)
class Response:
    status: int
    body: bytes
    retry_after: float


class _Bounded(io.RawIOBase):
    """The reply's bytes. A socket's own timeout starts anew with each one, so a drip beats it."""

    def __init__(self, link: socket.socket, deadline: float) -> None:
        self._link, self._deadline, self._room = link, deadline, MOST_BYTES

    def makefile(self, _mode: str) -> io.BufferedReader:
        return io.BufferedReader(self)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._link.settimeout(_left(self._deadline))
        count = self._link.recv_into(buffer)
        self._room -= count
        if self._room < 0:
            raise Setback(f"sent more than {size(MOST_BYTES)}")
        return count


def post(
    address: Address,
    headers: Mapping[str, str],
    body: bytes,
    seconds: float,
    tls: ssl.SSLContext | None,
) -> Response:
    """On a connection of its own, so a server that takes one at a time can serve several jobs."""
    deadline = time.monotonic() + seconds
    try:
        with closing(_connect(address, deadline, tls)) as link:
            link.settimeout(_left(deadline))
            _send(link, address, headers, body)
            return _receive(link, deadline)
    except TimeoutError:
        raise Silence(f"gave no answer in {seconds:g} s") from None
    except ssl.SSLCertVerificationError as error:
        raise TargetFailure(
            f"has a certificate that is not trusted: {error.verify_message.rstrip('.')}. For your"
            " own authority, set ca_file in redteam.toml"
        ) from None
    except (HTTPException, ValueError):
        raise Setback("broke off its reply, or speaks no HTTP") from None
    except OSError as error:
        raise Setback(f"cannot be reached: {error.strerror or error}") from None


def _left(deadline: float) -> float:
    if (left := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return left


def _connect(address: Address, deadline: float, tls: ssl.SSLContext | None) -> socket.socket:
    errors = []
    for host in address.loopback or (address.host,):
        try:
            link = socket.create_connection((host, address.port), _left(deadline))
            break
        except OSError as error:
            errors.append(error)
    else:
        raise errors[0]
    with closing(link):  # What is returned has taken its descriptor.
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        link.settimeout(_left(deadline))
        return tls.wrap_socket(link, server_hostname=address.host) if tls else link.dup()


def _send(link: socket.socket, address: Address, headers: Mapping[str, str], body: bytes) -> None:
    connection = HTTPConnection(address.host, address.port)
    connection.default_port = 443 if address.secure else 80
    connection.sock = link
    resource = (address.path or "/") + (f"?{address.query}" if address.query else "")
    # A server may refuse a request, and say why, before it has read all of it.
    with suppress(BrokenPipeError, ConnectionResetError):
        connection.request("POST", resource, body, {**headers, "Connection": "close"})


def _receive(link: socket.socket, deadline: float) -> Response:
    with HTTPResponse(cast(socket.socket, _Bounded(link, deadline)), method="POST") as response:
        response.begin()
        body = response.read(MOST_BYTES + 1)
        if response.length:
            raise HTTPException
        return Response(response.status, body, retry_after(response.getheader("Retry-After", "")))


def retry_after(header: str) -> float:
    """It holds seconds or a date."""
    if header.strip().isdecimal():
        return float(header)
    try:
        date = parsedate_to_datetime(header)
    except (ValueError, OverflowError):
        return 0
    return max(0, (date.replace(tzinfo=date.tzinfo or UTC) - datetime.now(UTC)).total_seconds())
