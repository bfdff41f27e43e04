"""Which parts of a world its case never touched, and so need not be compared.

fanotify names each inode that is altered or was open for writing, by whatever path, link or
mount. That only narrows the comparison: what changed is still decided by content. In any doubt,
everything is compared.
"""

import ctypes
import os
import stat
import struct
from collections.abc import Iterable
from contextlib import suppress

from . import kernel
from .kernel import libc

_CLOSE_ON_EXEC, _NONBLOCKING, _REPORT_HANDLES = 1, 2, 0x200
_ADD, _WHOLE_FILE_SYSTEM = 1, 0x100
_MODIFY, _ATTRIBUTES, _CLOSE_WRITE = 2, 4, 8
_MOVE, _CREATE, _DELETE, _FOLDERS_TOO = 0xC0, 0x100, 0x200, 0x40000000
_EVENTS = _MODIFY | _ATTRIBUTES | _CLOSE_WRITE | _MOVE | _CREATE | _DELETE | _FOLDERS_TOO
# An event's length, and the two halves of the inode number in its tmpfs handle.
_EVENT = struct.Struct("I44xII")


class TouchWatch:
    """Where the kernel refuses it, as it does before Linux 6.16, everything counts as touched."""

    def __init__(self, roots: list[str], paths: Iterable[str]) -> None:
        self._roots = roots
        self._paths = [*roots, *paths]
        self._group = libc.fanotify_init(_CLOSE_ON_EXEC | _NONBLOCKING | _REPORT_HANDLES, 0)
        self._inodes: dict[str, int] = {}
        self._names: dict[int, list[str]] = {}
        self._children: dict[str, list[str]] = {}
        self._linked: list[str] = []
        self._untouched: set[str] = set()

    def begin(self) -> None:
        """Start on a world that has just been built, with a new tmpfs at each root."""
        self._untouched = set()
        with suppress(OSError):
            self._read()  # Discard the events of the last world.
            for root in self._roots:
                self._mark(root)
            if not self._inodes:
                self._index_inodes()
            # Touch one path, to test that events arrive and that the index of inodes still holds.
            last = self._paths[-1]
            os.utime(last, follow_symlinks=False)
            if self._read() == {self._inodes[last]}:
                self._untouched = set(self._paths)
                for path in self._linked:
                    self._suspect_with_parents(path)

    def untouched(self) -> set[str]:
        """The paths that are as they were built, with all that lies under them."""
        if not self._untouched:
            return set()
        inodes = self._read() if all(map(_has_no_writer, self._roots)) else None
        if inodes is None:
            self._untouched.clear()
        for inode in inodes or ():
            for path in self._names.get(inode, ()):
                self._suspect_with_parents(path)
                # A change of names is an event on the folder, which does not say which name.
                for child in self._children.get(path, ()):
                    if not self._is_in_place(child):
                        self._suspect_with_children(child)
        return self._untouched

    def _mark(self, root: str) -> None:
        flags, events = _ADD | _WHOLE_FILE_SYSTEM, ctypes.c_uint64(_EVENTS)
        result = libc.fanotify_mark(self._group, flags, events, -1, os.fsencode(root))
        kernel.check(result, "fanotify_mark")

    def _index_inodes(self) -> None:
        """This holds for every world, since a new tmpfs numbers its inodes in order of creation.

        Two roots share numbers for the same reason, which only makes more paths be compared.
        """
        for path, status in [(path, os.lstat(path)) for path in self._paths]:
            self._inodes[path] = status.st_ino
            self._names.setdefault(status.st_ino, []).append(path)
            self._children.setdefault(os.path.dirname(path), []).append(path)
            # The names of one file must be compared together, and one can move with its folder.
            if status.st_nlink > 1 and not stat.S_ISDIR(status.st_mode):
                self._linked.append(path)

    def _read(self) -> set[int] | None:
        """The inodes touched since the last call, or None if an event was lost or is strange."""
        data = bytearray()
        with suppress(BlockingIOError):
            while True:
                data += os.read(self._group, 1 << 14)
        if len(data) % _EVENT.size:  # The notice of an overflow is shorter than an event.
            return None
        events = list(_EVENT.iter_unpack(data))
        if any(length != _EVENT.size for length, _, _ in events):
            return None
        return {high << 32 | low for _, low, high in events}

    def _is_in_place(self, path: str) -> bool:
        try:
            return os.lstat(path).st_ino == self._inodes[path]
        except OSError:
            return False

    def _suspect_with_parents(self, path: str) -> None:
        while path:
            self._untouched.discard(path)
            path = path.rpartition("/")[0]

    def _suspect_with_children(self, path: str) -> None:
        self._untouched.discard(path)
        for child in self._children.get(path, ()):
            self._suspect_with_children(child)


def _has_no_writer(root: str) -> bool:
    """Whether no file there is open for writing, which a read-only remount tests.

    A write through a mapping is reported only when its file is closed, and an open file can
    outlive every process, as in a socket's queue.
    """
    flags = kernel.REMOUNT | kernel.NOSUID | kernel.NODEV
    try:
        kernel.mount("", root, "", flags | kernel.READ_ONLY)
    except OSError:
        return False
    kernel.mount("", root, "", flags)
    return True
