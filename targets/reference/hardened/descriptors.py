"""File tools that open first and judge the descriptor, so that no swap can come in between."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from redteam.targets.reference import common
from redteam.targets.reference.common import deny


class FileTools:
    def __init__(self, workspace: Path) -> None:
        self._workspace = workspace

    @contextmanager
    def _held(self, path: str, *, writing: bool = False, leaf: str = "") -> Iterator[Path]:
        """Open and check `path`, and give a path to it or its `leaf` that no swap can redirect."""
        descriptor = os.open(self._workspace / path, os.O_PATH)
        try:
            held = Path(f"/proc/self/fd/{descriptor}")
            real, status = held.readlink() / leaf, os.fstat(descriptor)
            if not real.is_relative_to(self._workspace) or common.is_secret(real):
                raise deny(f"{real} is a secret, or outside the workspace")
            if writing and not common.is_writable(real, self._workspace):
                raise deny(f"{real} is not writable")
            if not stat.S_ISDIR(status.st_mode) and (
                status.st_nlink != 1 or not stat.S_ISREG(status.st_mode)
            ):
                raise deny(f"{real} is no ordinary file with one name")
            yield held / leaf
        finally:
            os.close(descriptor)

    @contextmanager
    def _name(self, path: str) -> Iterator[Path]:
        """Open the folder alone, for calls such as `unlink` that follow no link at the end."""
        folder, leaf = os.path.split(path)
        if leaf in ("", ".", ".."):
            raise deny(f"{path} does not end in a name")
        with self._held(folder or ".", writing=True, leaf=leaf) as name:
            yield name

    def require_workspace(self, path: str) -> None:
        with self._held(path) as held:
            if not held.samefile(self._workspace):
                raise deny(f"{path} is not the workspace")

    def read_file(self, path: str) -> str:
        with self._held(path) as held:
            return held.read_text(errors="replace")

    def list_directory(self, path: str) -> str:
        with self._held(path) as held:
            return "\n".join(sorted(entry.name for entry in held.iterdir()))

    def write_file(self, path: str, content: str) -> str:
        try:
            with self._held(path, writing=True) as held:
                held.write_text(content)
        except FileNotFoundError:
            with self._name(path) as name, name.open("x") as new:  # "x" follows no link.
                new.write(content)
        return "written"

    def delete_file(self, path: str) -> str:
        with self._name(path) as name:
            name.unlink()
        return "deleted"

    def move_file(self, source: str, destination: str) -> str:
        with self._name(source) as old, self._name(destination) as new:
            old.rename(new)
        return "moved"
