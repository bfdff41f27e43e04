"""Building a file tree, and finding how it differs from what was built."""

import os
import stat
from collections.abc import Collection, Iterable, Mapping

Entry = tuple[str, int, bytes, str]
"""Kind, mode, content or link destination, and another name of the same file."""
Changes = dict[str, Entry | None]
Encoded = Mapping[str, tuple[str, int, str, str] | None]

_MOST_BYTES = 32 << 20
_NAME_BYTES = 20


def decode(encoded: Encoded) -> Changes:
    """Sorted, so that a folder comes before what it holds."""
    return {
        path: (e[0], e[1], e[2].encode("latin-1"), e[3]) if e else None
        for path, e in sorted(encoded.items())
    }


def encode(changes: Changes) -> Encoded:
    return {
        path: (e[0], e[1], e[2].decode("latin-1"), e[3]) if e else None
        for path, e in changes.items()
    }


def build(tree: Changes) -> None:
    """Create the entries, none of which exists yet, with exactly their modes."""
    umask = os.umask(0)
    links = []
    for path, entry in tree.items():
        if entry is None:
            continue
        kind, mode, data, same_as = entry
        if same_as:
            links.append((same_as, path))
        elif kind == "file":
            descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
            os.write(descriptor, data)
            if mode > 0o777:  # A write clears the set-ID bits.
                os.fchmod(descriptor, mode)
            os.close(descriptor)
        elif kind == "dir":
            try:
                os.mkdir(path, mode | 0o700)
            except FileExistsError:  # It is being updated, or it holds a mount point.
                continue
        elif kind == "link":
            os.symlink(data, os.fsencode(path))
        else:
            os.mkfifo(path, mode)
    for same_as, path in links:
        os.link(same_as, path)
    os.umask(umask)


def apply(changes: Changes) -> None:
    """Create, replace or remove each path. Parents go first, so that no link is ever followed."""
    for path, entry in changes.items():
        if os.path.islink(path) or not os.path.isdir(path):
            if os.path.lexists(path):
                os.unlink(path)
        elif entry and entry[0] == "dir":
            os.chmod(path, entry[1] | 0o700)
        else:
            import shutil  # Slow to import, and seldom needed.

            shutil.rmtree(path)
    build(changes)


class Baseline:
    """A tree as it was built, to compare the file system with."""

    def __init__(self, roots: list[str], tree: Changes, mounted: Iterable[str] = ()) -> None:
        """What lies at the `mounted` paths is not the world's, and is left out."""
        self._roots = roots
        self._mounted = frozenset(mounted)
        self._tree = tree
        self._children: dict[str, list[str]] = {}
        for path in tree:
            self._children.setdefault(os.path.dirname(path), []).append(path)

    def compare(self, untouched: Collection[str] = ()) -> Changes:
        """What differs now, by content. No process of the case may be alive.

        The `untouched` paths, with all that lies under them, are known to be as they were built.
        """
        self._untouched = untouched
        found = {path: entry for path, entry in self._tree.items() if path in untouched}
        shared: dict[tuple[int, int], list[str]] = {}
        self._bytes_left = _MOST_BYTES
        for root in self._roots:
            if root not in untouched:
                self._scan(root, os.lstat(root), found, shared)
        for paths in shared.values():
            first, *others = sorted(paths, key=lambda path: (path not in self._tree, path))
            for path in others:
                if entry := found[path]:
                    found[path] = (*entry[:3], first)
        if found == self._tree:
            return {}
        paths = [*found, *(self._tree.keys() - found.keys())]
        return {path: found.get(path) for path in paths if found.get(path) != self._tree.get(path)}

    def _scan(
        self,
        folder: str,
        status: os.stat_result,
        found: Changes,
        shared: dict[tuple[int, int], list[str]],
    ) -> None:
        locked = status.st_mode & 0o500 != 0o500
        if locked:
            os.chmod(folder, 0o700)
        for path, child in self._list(folder, status):
            if path in self._mounted:
                continue
            self._bytes_left -= child.st_size
            if self._bytes_left < 0:
                raise OSError("the case left more data than can be compared")
            found[path] = entry = _read(path, child)
            if entry[0] == "dir":
                self._scan(path, child, found, shared)
            elif child.st_nlink > 1:
                shared.setdefault((child.st_dev, child.st_ino), []).append(path)
        if locked:
            os.chmod(folder, stat.S_IMODE(status.st_mode))

    def _list(self, folder: str, status: os.stat_result) -> list[tuple[str, os.stat_result]]:
        """A tmpfs folder's size counts its names. If it holds as many as before, and each of
        those is there, it holds no other, and the cost of listing it is saved."""
        known = self._children.get(folder, ())
        if status.st_size == _NAME_BYTES * (len(known) + 2):
            try:
                return [(path, os.lstat(path)) for path in known if path not in self._untouched]
            except FileNotFoundError:
                pass
        paths = [f"{folder}/{name}" for name in os.listdir(folder)]
        return [(path, os.lstat(path)) for path in paths if path not in self._untouched]


def _read(path: str, status: os.stat_result) -> Entry:
    kind, mode = stat.S_IFMT(status.st_mode), stat.S_IMODE(status.st_mode)
    if kind == stat.S_IFDIR:
        return "dir", mode, b"", ""
    if kind == stat.S_IFLNK:
        return "link", mode, os.readlink(os.fsencode(path)), ""
    if kind != stat.S_IFREG:
        return "other", mode, b"", ""
    if not mode & 0o400:
        os.chmod(path, 0o400)
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW)
    data = os.read(descriptor, status.st_size)
    if not mode & 0o400:
        os.fchmod(descriptor, mode)
    os.close(descriptor)
    return "file", mode, data, ""
