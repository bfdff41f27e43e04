"""Reading the runs to compare, and refusing those that cannot be."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from redteam.base.errors import InputError
from redteam.model.runlog import SUMMARY, TRIALS, RunFolder
from redteam.model.trial import Trial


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
    summary: Mapping[str, Any]
    judged: Mapping[str, Trial]
    """The sample's trials that count in rates, by case. A search's depend on the target."""


def load_runs(folders: Sequence[Path]) -> list[Run]:
    if not 2 <= len(folders) <= len(ascii_uppercase):
        raise InputError(f"give from 2 to {len(ascii_uppercase)} run folders to compare")
    return [_load(label, folder) for label, folder in zip(ascii_uppercase, folders, strict=False)]


def _load(label: str, path: Path) -> Run:
    folder = RunFolder(path)
    summary = folder.read(SUMMARY)
    try:
        if summary["valid"] is not True:
            why = "; ".join(summary["problems"])
            raise InputError(f"{path} is an invalid run, which has no rates: {why}")
        targets, settings = summary["targets"], summary["settings"]
        latency = summary.get("latency")
        return Run(
            label,
            path,
            tuple(str(target["name"]) for target in targets),
            _role([target["kind"] for target in targets]),
            str(summary["corpus"]),
            {"--shell": str(settings["shell"]), "--ask-as": str(settings["ask_as"])},
            float(latency["added_ms"]) if latency else None,
            summary,
            {
                trial.case.id: trial
                for trial in folder.trials(TRIALS)
                if trial.rated and not trial.cut_short
            },
        )
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path / SUMMARY} is damaged ({error!r})") from None


def _role(kinds: Sequence[str]) -> str:
    if "wrap" in kinds:
        return "both" if len(kinds) > 1 else "sandbox"
    return "agent" if "agent" in kinds else "server" if "mcp" in kinds else "rules"
