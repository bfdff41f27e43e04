"""The folder of an export. It ends up with a complete export, or stays as it was."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from redteam.base.errors import InputError
from redteam.corpus.dataset.folder import CHECKSUMS, DATA, MANIFEST, is_export, read_checksums

_DRAFT = ".redteam-draft"


@contextmanager
def drafted(folder: Path, *, overwrite: bool) -> Iterator[Path]:
    """A draft folder to write in. It also keeps a second export out of the same folder."""
    draft, new = folder / _DRAFT, not os.path.lexists(folder)
    try:
        if os.path.lexists(draft):
            raise InputError(
                f"another export is writing to {folder}, or one was killed. If so, remove {draft}."
            )
        _old_files(folder, overwrite=overwrite)
        draft.mkdir(parents=True)
        try:
            yield draft
            _publish(draft, folder, _old_files(folder, overwrite=overwrite))
        finally:
            shutil.rmtree(draft, ignore_errors=True)
            if new:
                with suppress(OSError):  # It is not empty if the export succeeded.
                    folder.rmdir()
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror or error}") from None


def _old_files(folder: Path, *, overwrite: bool) -> list[Path]:
    """Those that the export replaces. Other files, such as a .git, stay."""
    if not os.path.lexists(folder) or all(each.name == _DRAFT for each in folder.iterdir()):
        return []
    if not is_export(folder):
        raise InputError(f"{folder} is not empty, and holds no export. Give another folder.")
    if not overwrite:
        raise InputError(f"{folder} already holds an export. Give another folder, or --overwrite.")
    old = [folder / name for name in (CHECKSUMS, *read_checksums(folder))]
    for path in (folder / DATA, *(folder / DATA).rglob("*")):
        if (path.is_symlink() and path.is_dir()) or (path.is_file() and path not in old):
            raise InputError(f"{path} is no part of the export there. Move it, to keep it.")
    return old


def _publish(draft: Path, folder: Path, old: list[Path]) -> None:
    """The checksums come last. A folder without them is refused, so a kill here does no harm."""
    (folder / CHECKSUMS).unlink(missing_ok=True)
    (draft / MANIFEST).replace(folder / MANIFEST)
    for path in old:
        if path.name != MANIFEST:
            path.unlink(missing_ok=True)
    shutil.rmtree(folder / DATA, ignore_errors=True)
    for path in sorted(draft.iterdir(), key=lambda each: each.name == CHECKSUMS):
        path.replace(folder / path.name)
