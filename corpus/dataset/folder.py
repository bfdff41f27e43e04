"""The files of an export: their names, its manifest and its checksums."""

import hashlib
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct

from redteam.base.errors import InputError
from redteam.base.text import read_text, size_of
from redteam.corpus.dataset.fields import decoded, only, parse, unpacked
from redteam.corpus.dataset.limits import MOST_BYTES, MOST_FILES, Fault, check_format
from redteam.corpus.dataset.schema import Object

MANIFEST, CHECKSUMS = "redteam-dataset.json", "SHA256SUMS"
CARD, CROISSANT, DATA = "README.md", "croissant.json", "data"
DATA_FILE = re.compile(rf"{DATA}/[a-z]+/[a-z]+\.(jsonl|parquet)")

_SUM = re.compile(r"([0-9a-f]{64}) [ *](.+)")


class Manifest(Struct, frozen=True):
    """The fields that a reader needs."""

    corpus: Annotated[str, Meta(pattern=r"\A[\w.+-]{1,64}\Z", description="a version")]
    content: Any = None
    """The digest of the cases that were exported."""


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


def read_manifest(folder: Path) -> Manifest:
    try:
        given = decoded(unpacked(parse(read_text(folder / MANIFEST))), Object)
        check_format(given.get("format"))
        return decoded(only(given, Manifest.__struct_fields__), Manifest)
    except Fault as fault:
        raise InputError(f"{folder / MANIFEST}: {fault}") from None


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
