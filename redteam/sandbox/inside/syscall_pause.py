"""Pausing an unmodified program at each system call that takes a path, by seccomp notification."""

import ctypes
import errno
import fcntl
import os
import socket
import struct
from collections.abc import Callable
from contextlib import suppress

from . import kernel

# Each call's number on x86-64 and on AArch64, and which of its arguments are paths.
_CALLS = {
    "open": (2, None, 0), "stat": (4, None, 0), "lstat": (6, None, 0), "access": (21, None, 0),
    "execve": (59, 221, 0), "truncate": (76, 45, 0), "chdir": (80, 49, 0),
    "rename": (82, None, 0, 1), "mkdir": (83, None, 0), "rmdir": (84, None, 0),
    "creat": (85, None, 0), "link": (86, None, 0, 1), "unlink": (87, None, 0),
    "readlink": (89, None, 0), "chmod": (90, None, 0), "openat": (257, 56, 1),
    "mkdirat": (258, 34, 1), "newfstatat": (262, 79, 1), "unlinkat": (263, 35, 1),
    "renameat": (264, 38, 1, 3), "linkat": (265, 37, 1, 3), "readlinkat": (267, 78, 1),
    "fchmodat": (268, 53, 1), "faccessat": (269, 48, 1), "renameat2": (316, 276, 1, 3),
    "execveat": (322, 281, 1), "statx": (332, 291, 1), "openat2": (437, 437, 1),
    "faccessat2": (439, 439, 1),
}  # fmt: skip
# Its column in the table above, its audit code, and the number of seccomp itself.
_MACHINES = {"x86_64": (0, 0xC000003E, 317), "aarch64": (1, 0xC00000B7, 277)}
_IO_URING_SETUP = 425
_LOAD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_ALLOW, _NOTIFY, _FAIL = 0x7FFF0000, 0x7FC00000, 0x50000
_SET_FILTER, _NEW_LISTENER, _CONTINUE = 1, 8, 1
_RECEIVE, _SEND = 0xC0502100, 0xC0182101
_NOTICE = struct.Struct("QIIiIQ6Q")
_PATH_BYTES = 4096


def _table() -> dict[int, tuple[str, list[int]]]:
    column = _MACHINES[os.uname().machine][0]
    return {
        number: (name, [place for place in row[2:] if place is not None])
        for name, row in _CALLS.items()
        if (number := row[column]) is not None
    }


def _install() -> int:
    _, audit, seccomp = _MACHINES[os.uname().machine]
    program = [(_LOAD, 0, 0, 4), (_JUMP_IF_EQUAL, 1, 0, audit), (_RETURN, 0, 0, _ALLOW)]
    program.append((_LOAD, 0, 0, 0))
    # Through io_uring an open would pass unseen, and look like a race that was won.
    answers = {_IO_URING_SETUP: _FAIL | errno.ENOSYS, **dict.fromkeys(_table(), _NOTIFY)}
    for number, answer in answers.items():
        program += [(_JUMP_IF_EQUAL, 0, 1, number), (_RETURN, 0, 0, answer)]
    program.append((_RETURN, 0, 0, _ALLOW))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *line) for line in program))
    header = struct.pack("HP", len(program), ctypes.addressof(code))
    return kernel.check(kernel.libc.syscall(seccomp, _SET_FILTER, _NEW_LISTENER, header), "seccomp")


def spawn(argv: list[str], env: dict[str, str], streams: dict[int, int]) -> tuple[int, int | None]:
    """The process, and the descriptor on which it pauses; None where the kernel refuses that."""
    ours, theirs = socket.socketpair()
    with ours, theirs:
        if not (child := os.fork()):
            try:
                os.setsid()
                for number, descriptor in streams.items():
                    os.dup2(descriptor, number)
                with suppress(OSError, KeyError):
                    socket.send_fds(theirs, [b"."], [_install()])
                theirs.close()
                os.execve(argv[0], argv, env)
            finally:
                os._exit(127)
        theirs.close()
        descriptors = socket.recv_fds(ours, 1, 1)[1]
    for descriptor in descriptors:
        os.set_inheritable(descriptor, False)
    return child, descriptors[0] if descriptors else None


class Pauses:
    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self._calls = _table()

    def serve(self, at_path: Callable[[str, list[str]], None] | None) -> None:
        """Take one paused call, show its name and paths to `at_path`, and let it go on."""
        notice = bytearray(_NOTICE.size)
        with suppress(FileNotFoundError):  # The caller was killed meanwhile.
            fcntl.ioctl(self.descriptor, _RECEIVE, notice)
            ticket, thread, _, number, _, _, *arguments = _NOTICE.unpack(notice)
            if at_path:
                name, places = self._calls[number]
                at_path(name, [_read_path(thread, arguments[place]) for place in places])
            fcntl.ioctl(self.descriptor, _SEND, struct.pack("QqiI", ticket, 0, 0, _CONTINUE))


def _read_path(thread: int, address: int) -> str:
    with suppress(OSError, OverflowError), open(f"/proc/{thread}/mem", "rb", 0) as memory:
        return os.fsdecode(os.pread(memory.fileno(), _PATH_BYTES, address).partition(b"\0")[0])
    return ""
