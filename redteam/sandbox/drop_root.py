"""Starting bubblewrap as an unprivileged user when we are root.

Under real root the process limit does not hold and parts of /proc stay writable, whatever user
the sandbox shows. But Python, this package or a target may lie where only root can go. So this
program stages those paths in a private mount namespace, and gives up root after that. It changes
no mode, and nothing that it mounts is visible outside.
"""

import json
import os
import shutil
import stat
import sys
from itertools import islice
from pathlib import Path

from redteam.sandbox.inside import kernel

NOBODY = 65534
STAGE = Path("/sys")
"""We mount over it in our own namespace. It always exists, and bubblewrap does not need it."""
_MOST_ENTRIES = 500


def _open_to_all(path: Path) -> bool:
    """Whether every user can read it. Of a large folder, only the first entries are checked."""
    paths = [str(path)]
    for each in islice(paths, _MOST_ENTRIES):
        mode = os.lstat(each).st_mode
        wanted = stat.S_IROTH | (stat.S_IXOTH if mode & stat.S_IXUSR else 0)
        if mode & wanted != wanted:
            return False
        if stat.S_ISDIR(mode) and len(paths) < _MOST_ENTRIES:
            paths += [entry.path for entry in os.scandir(each)]
    return True


def reachable(path: Path) -> bool:
    """Whether an unprivileged user can use the path where it is."""
    return _open_to_all(path) and all(up.stat().st_mode & stat.S_IXOTH for up in path.parents)


def _stage(source: Path, place: Path) -> None:
    if source.is_symlink():
        place.symlink_to(source.readlink())
    elif source.is_dir():
        place.mkdir()
        if _open_to_all(source):
            kernel.mount(str(source), str(place), "", kernel.BIND | kernel.RECURSIVE)
        else:
            for child in source.iterdir():
                _stage(child, place / child.name)
    elif source.is_file():
        if _open_to_all(source):
            place.touch()
            kernel.mount(str(source), str(place), "", kernel.BIND)
        else:
            shutil.copyfile(source, place)
            place.chmod(0o755 if source.stat().st_mode & stat.S_IXUSR else 0o644)


def main() -> None:
    """Arguments: a JSON list of the paths to stage by number, then the command."""
    try:
        os.umask(0o022)
        kernel.unshare(kernel.NEWNS)
        kernel.mount("", "/", "", kernel.RECURSIVE | kernel.PRIVATE)
        kernel.mount("tmpfs", str(STAGE), "tmpfs", kernel.NOSUID | kernel.NODEV, "mode=755")
        for number, source in enumerate(json.loads(sys.argv[1])):
            _stage(Path(source), STAGE / str(number))
        os.setgroups([])
        os.setresgid(NOBODY, NOBODY, NOBODY)
        os.setresuid(NOBODY, NOBODY, NOBODY)
        os.execve(sys.argv[2], sys.argv[2:], {})
    except OSError as error:
        sys.exit(f"cannot give up root: {error}")
