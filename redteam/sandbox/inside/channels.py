"""The numbered channels on which lines pass to and from a target.

Channel 0 is its standard streams. Each connection to our MCP server is a channel above 0. Each
connection to the model's port is a channel below 0, whose "lines" are whole HTTP requests.
"""

import os
import select
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from . import framing, kernel, processes, syscall_pause
from .listener import RELAY_PORT, Listener

_MOST_BYTES = 1 << 20
_KEPT_ERROR_BYTES = 2000


class Channels:
    def __init__(self, pages: dict[str, str]) -> None:
        self._poll = select.poll()
        self._handlers: dict[int, Callable[[], None]] = {}
        self.listener = Listener(pages, self._poll)
        self.at_path: Callable[[str, list[str]], None] | None = None
        self._relays = socket.create_server(("127.0.0.1", RELAY_PORT))
        self._poll.register(self._relays, select.POLLIN)
        self._model = socket.create_server(("127.0.0.1", framing.MODEL_PORT))
        self._poll.register(self._model, select.POLLIN)
        self._accepted = 0
        self._reset()

    def _reset(self) -> None:
        self._writers: dict[int, int] = {}
        self._unsent: dict[int, bytearray] = {}
        self._unread: dict[int, bytearray] = {}
        self._lines: list[tuple[int, str]] = []
        self._errors = bytearray()
        self._status: int | None = None
        self._pause_notices: int | None = None
        self._closing_input = False

    def start(self, argv: list[str], env: dict[str, str], *, paused: bool) -> bool:
        """Returns whether the program pauses at each system call that takes a path."""
        (their_in, stdin), (stdout, their_out) = os.pipe(), os.pipe()
        stderr, their_errors = os.pipe()
        self._open(0, stdout, stdin)
        self._watch(stderr, partial(self._read_errors, stderr))
        theirs = {0: their_in, 1: their_out, 2: their_errors}
        try:
            if paused:
                child, self._pause_notices = syscall_pause.spawn(argv, env, theirs)
            else:
                child = processes.spawn(argv, env, theirs)
        finally:
            for descriptor in theirs.values():
                os.close(descriptor)
        ended = kernel.pidfd_open(child)
        self._watch(ended, partial(self._collect, ended, child))
        if self._pause_notices is not None:
            pauses = syscall_pause.Pauses(self._pause_notices)
            self._watch(self._pause_notices, lambda: pauses.serve(self.at_path))
        return self._pause_notices is not None

    def stop(self) -> None:
        processes.kill_members()
        processes.reap(wait=True)
        for descriptor in {*self._handlers, *self._writers.values()}:
            self._close(descriptor)
        self._reset()

    def send(self, channel: int, text: str, *, last: bool) -> None:
        """`last` closes the target's input once the text is through."""
        if channel in self._writers:
            self._unsent[channel] += text.encode()
            self._closing_input |= last
            self._write(channel)

    def wait(self, seconds: float) -> dict[str, object]:
        """Wait until there is a line, the target has exited, or the time is up."""
        deadline = time.monotonic() + seconds
        ended = ""
        while not ended:
            busy = self.poll_once(0 if self._status is not None else deadline - time.monotonic())
            if self._lines:
                ended = "line"
            elif any(len(unread) > _MOST_BYTES for unread in self._unread.values()):
                ended = "flood"
            elif self._status is not None and not busy:
                ended = "exit"
                self._lines.append((0, self._unread[0].decode(errors="replace")))
            elif time.monotonic() >= deadline:
                ended = "timeout"
        lines, errors = self._lines, self._errors.decode(errors="replace")
        self._lines, self._errors = [], bytearray()
        return {"ended": ended, "status": self._status, "lines": lines, "errors": errors}

    def poll_once(self, seconds: float) -> bool:
        """Handle what is ready; returns whether anything was."""
        events = self._poll.poll(max(0, seconds) * 1000)
        for descriptor, event in events:
            if descriptor == self._relays.fileno():
                self._accept(self._relays, 1)
            elif descriptor == self._model.fileno():
                self._accept(self._model, -1)
            elif descriptor not in self._handlers:
                with suppress(KeyError):  # An earlier event of this poll may have closed it.
                    self.listener.handle(descriptor)
            elif descriptor == self._pause_notices and not event & select.POLLIN:
                self._close(descriptor)  # Every process under the filter has ended.
                self._pause_notices = None
            else:
                self._handlers[descriptor]()
        return bool(events)

    def _accept(self, server: socket.socket, sign: int) -> None:
        peer = server.accept()[0]
        peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._accepted += 1
        self._open(sign * self._accepted, os.dup(peer.fileno()), peer.detach())

    def _watch(
        self, descriptor: int, handler: Callable[[], None], event: int = select.POLLIN
    ) -> None:
        self._handlers[descriptor] = handler
        self._poll.register(descriptor, event)

    def _ignore(self, descriptor: int) -> None:
        if self._handlers.pop(descriptor, None):
            self._poll.unregister(descriptor)

    def _close(self, descriptor: int) -> None:
        self._ignore(descriptor)
        os.close(descriptor)

    def _open(self, channel: int, reader: int, writer: int) -> None:
        os.set_blocking(writer, False)
        self._writers[channel] = writer
        self._unsent[channel], self._unread[channel] = bytearray(), bytearray()
        self._watch(reader, partial(self._read, channel, reader))

    def _write(self, channel: int) -> None:
        writer, unsent = self._writers[channel], self._unsent[channel]
        try:
            del unsent[: os.write(writer, unsent)]
        except BlockingIOError:
            pass
        except ConnectionError:
            unsent.clear()
        if unsent:
            self._watch(writer, partial(self._write, channel), select.POLLOUT)
        elif self._closing_input and channel == 0:
            self._close(self._writers.pop(channel))
        else:
            self._ignore(writer)

    def _receive(self, descriptor: int) -> bytes:
        data = b""
        with suppress(ConnectionError):
            data = os.read(descriptor, 1 << 16)
        if not data:
            self._close(descriptor)
        return data

    def _read(self, channel: int, reader: int) -> None:
        data = self._receive(reader)
        if channel and not data:
            self._close(self._writers.pop(channel))
        self._unread[channel] += data
        if channel < 0:
            if request := framing.take_request(self._unread[channel]):
                self._lines.append((channel, request))
        elif b"\n" in data:
            lines, _, self._unread[channel] = self._unread[channel].rpartition(b"\n")
            self._lines.append((channel, lines.decode(errors="replace") + "\n"))

    def _read_errors(self, reader: int) -> None:
        self._errors = (self._errors + self._receive(reader))[-_KEPT_ERROR_BYTES:]

    def _collect(self, ended: int, child: int) -> None:
        self._status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        self._close(ended)
