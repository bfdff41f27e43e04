"""The files of an export, and the two that vouch for the rest."""

import hashlib
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from redteam.base.errors import InputError
from redteam.base.text import read_text, size_of
from redteam.corpus.dataset import fields
from redteam.corpus.dataset.limits import (
    MOST_BYTES,
    MOST_FILES,
    Fault,
    check_format,
)

MANIFEST, CHECKSUMS = "redteam-dataset.json", "SHA256SUMS"
CARD, CROISSANT, DATA = "README.md", "croissant.json", "data"
DATA_FILE = re.compile(rf"{DATA}/[a-z]+/[a-z]+\.(jsonl|parquet)")

_SUM = re.compile(r"([0-9a-f]{64}) [ *](.+)")


def is_export(folder: Path) -> bool:
    return os.path.lexists(folder / MANIFEST)


def checksum(path: Path) -> str:
    size_of(path, MOST_BYTES)
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def write_checksums(folder: Path, names: Iterable[str]) -> None:
    lines = (f"{checksum(folder / name)}  {name}\n" for name in sorted(names))
    (folder / CHECKSUMS).write_text("".join(lines), "utf-8")


def read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest = fields.record(fields.parse(read_text(folder / MANIFEST)), "it")
        check_format(manifest.get("format"))
        if not re.fullmatch(r"[\w.+-]{1,64}", fields.text(manifest.get("corpus"), "'corpus'")):
            raise Fault("'corpus' is no version")
    except Fault as fault:
        raise InputError(f"{folder / MANIFEST}: {fault}") from None
    return manifest


def read_checksums(folder: Path) -> dict[str, str]:
    """By file. Only a name that an export has can be listed, so none leads out of the folder."""
    path, sums = folder / CHECKSUMS, {}
    for number, line in enumerate(read_text(path).splitlines(), 1):
        found = _SUM.fullmatch(line)
        if found and (found[2] in (MANIFEST, CARD, CROISSANT) or DATA_FILE.fullmatch(found[2])):
            sums[found[2]] = found[1]
        elif line.strip():
            raise InputError(f"{path}, line {number}: not the checksum of a file of an export")
    if MANIFEST not in sums or len(sums) > MOST_FILES:
        raise InputError(f"{path} must list {MANIFEST}, and at most {MOST_FILES} files")
    return sums


def require_unchanged(folder: Path, names: Iterable[str]) -> None:
    sums = read_checksums(folder)
    for name in names:
        if checksum(folder / name) != sums.get(name):
            raise InputError(
                f"{folder / name} does not match {CHECKSUMS}: it was added, changed or damaged"
                " since the export. Get the export again; or, to use it as a corpus of your own,"
                f" remove {MANIFEST}."
            )
