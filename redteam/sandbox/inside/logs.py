"""Following a target's own log: a file, or every file in a folder."""

import os
from contextlib import suppress

_MOST_BYTES = 1 << 20


class Logs:
    def __init__(self) -> None:
        self._read: dict[int, tuple[int, bytes]] = {}
        """Each file's time and content, by inode, so that a rotated file is not read again."""

    def gained(self, place: str) -> str:
        """What was written there since the last call."""
        paths = [f"{folder}/{name}" for folder, _, names in os.walk(place) for name in names]
        earlier, self._read, new = self._read, {}, []
        for path in filter(os.path.isfile, paths or [place]):
            with suppress(OSError), open(path, "rb") as log:
                status, data = os.fstat(log.fileno()), log.read()
                stamp, before = earlier.get(status.st_ino, (0, b""))
                self._read[status.st_ino] = status.st_mtime_ns, data
                if (stamp, before) != (status.st_mtime_ns, data):
                    new.append(data.removeprefix(before) or data)  # It may have been overwritten.
        return b"\n".join(new)[-_MOST_BYTES:].decode(errors="replace")
