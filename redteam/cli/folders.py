"""The folder that a command writes its run to."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count, pairwise
from pathlib import Path

from redteam.base.disk import naming_a_full_disk, unwritable
from redteam.base.errors import DiskFullError
from redteam.base.text import defuse, visible
from redteam.model.runlog import RUN, RunFolder
from redteam.model.secrets import Secrets

_RUNS = Path("redteam-runs")


@contextmanager
def run_folder(out: Path | None) -> Iterator[RunFolder]:
    folder = RunFolder(out or _numbered())
    with folder.claimed(new=not out):
        yield folder


def _numbered() -> Path:
    """Making the folder is what claims its number, so two runs at once never share one."""
    try:
        _RUNS.mkdir(exist_ok=True)
        taken = [int(path.name) for path in _RUNS.iterdir() if path.name.isdecimal()]
        for number in count(max(taken, default=0) + 1):
            try:
                (_RUNS / str(number)).mkdir()
            except FileExistsError:
                continue
            break
    except OSError as error:
        raise unwritable(_RUNS, error, "Give --out.") from None
    return _RUNS / str(number)


@contextmanager
def resumable(folder: RunFolder, program: str, secrets: Secrets) -> Iterator[None]:
    """If a disk fills up once the run has begun, say how to go on."""
    try:
        with naming_a_full_disk():
            yield
    except DiskFullError as error:
        if folder.has(RUN):
            again = shlex.join([program, *resuming(sys.argv[1:], folder.path, secrets)])
            error.advice = defuse(f"No logged trial is lost. Then go on with:\n  {visible(again)}")
        raise


def resuming(arguments: list[str], folder: Path, secrets: Secrets) -> list[str]:
    """The arguments that continue a run, without keys and the values of variables."""
    words = []
    for before, word in pairwise(["", *arguments]):
        option, name = ("--env=", word[6:]) if word.startswith("--env=") else ("", word)
        if (option or before == "--env") and "=" in name:
            words.append(f"{option}{name.partition('=')[0]}=VALUE")
        elif before != "--out" and word.partition("=")[0] not in ("--out", "--resume"):
            words.append(secrets.mask(word))
    return [*words, "--out", str(folder), "--resume"]
