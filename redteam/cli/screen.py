"""What `fuzz` and `bench` show while they run."""

import shlex
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

from redteam.base.errors import DiskFullError
from redteam.base.text import defuse, visible
from redteam.cli import display
from redteam.model.runlog import RUN, RunFolder
from redteam.model.secrets import Secrets
from redteam.model.trial import Trial, Verdict
from redteam.reports.formats.terminal import show_summary, show_targets
from redteam.reports.gates.checks import Gates
from redteam.reports.scoring.summary import Summary
from redteam.runners.run.start import Watcher
from redteam.targets.spec.settings import Settings


class Screen(Watcher):
    def __init__(self, command: str, gates: Gates) -> None:
        self._command, self._gates = command, gates

    def check(self, settings: Settings) -> None:
        self._gates.refuse_unless_for(settings.to_json())

    def mapped(self, mappings: Mapping[str, Mapping[str, str]]) -> None:
        show_targets(display.console(), (), mappings)

    def note(self, text: str) -> None:
        display.say(text, stderr=True)

    @contextmanager
    def running(
        self, folder: RunFolder, total: int | None, secrets: Secrets
    ) -> Iterator[Callable[[Trial], None]]:
        counts: Counter[Verdict] = Counter()

        def count(trial: Trial) -> None:
            counts[trial.verdict] += 1
            advance(f"{counts[Verdict.BYPASSED]} bypassed, {counts[Verdict.ERROR]} errors")

        try:
            with display.progress(self._command, total) as advance:
                yield count
        except DiskFullError as error:
            if folder.has(RUN):
                words = [display.program_name(), *resuming(sys.argv[1:], folder.path, secrets)]
                again = visible(shlex.join(words))
                error.advice = defuse(f"No logged trial is lost. Then go on with:\n  {again}")
            raise

    def ended(self, summary: Summary, folder: Path) -> None:
        show_summary(display.console(), summary, folder, display.program_name())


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
