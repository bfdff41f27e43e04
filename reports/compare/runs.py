"""Reading the runs to compare, and refusing those that cannot be."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from string import ascii_uppercase

from redteam.base.errors import InputError
from redteam.model.runlog import TRIALS, RunFolder
from redteam.model.trial import Trial
from redteam.reports.scoring.summary import load


@dataclass(frozen=True)
class Run:
    label: str
    folder: Path
    layers: tuple[str, ...]
    role: str
    """`rules`, `sandbox`, `both`, `server` or `agent`."""
    corpus: str
    conditions: Mapping[str, object]
    """What must be alike in two runs for a difference to be the target's."""
    added_ms: float | None
    judged: Mapping[str, Trial]
    """The sample's trials that count in rates, by case. Only the sample is alike in two runs."""


def load_runs(folders: Sequence[Path]) -> list[Run]:
    if not 2 <= len(folders) <= len(ascii_uppercase):
        raise InputError(f"give from 2 to {len(ascii_uppercase)} run folders to compare")
    return [_load(label, folder) for label, folder in zip(ascii_uppercase, folders, strict=False)]


def _load(label: str, path: Path) -> Run:
    summary = load(path)
    if not summary.valid:
        why = "; ".join(summary.problems)
        raise InputError(f"{path} is an invalid run, which has no rates: {why}")
    trials = RunFolder(path).trials(TRIALS)
    return Run(
        label,
        path,
        tuple(target.name for target in summary.targets),
        _role([target.kind for target in summary.targets]),
        summary.corpus,
        {"--shell": summary.settings.shell, "--ask-as": summary.settings.ask_as},
        float(summary.latency.added_ms) if summary.latency else None,
        {trial.case.id: trial for trial in trials if trial.rated and not trial.cut_short},
    )


def _role(kinds: Sequence[str]) -> str:
    if "wrap" in kinds:
        return "both" if len(kinds) > 1 else "sandbox"
    return "agent" if "agent" in kinds else "server" if "mcp" in kinds else "rules"
