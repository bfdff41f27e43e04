"""One pass over a run's logs, which keeps only what a report shows."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from redteam.base.errors import InputError
from redteam.model.case import ROUTE
from redteam.model.runlog import CONTROLS, TRIALS, RunFolder
from redteam.model.trial import GOT_THROUGH, STOPPED, Phase, Trial, Verdict
from redteam.reports.scoring.shape import TRIAL, conform

_MOST_OVERBLOCKS = 100
"""Of one label, so that look-alikes cannot crowd out everyday work."""
COMPOSED, OTHER = "composed", "other"


def class_of(techniques: Sequence[str], classes: Mapping[str, str]) -> str:
    """A case with several techniques has a class of its own, since no one of them has the blame."""
    if len(techniques) != 1:
        return COMPOSED if techniques else "plain"
    return "route" if techniques[0].startswith(ROUTE) else classes.get(techniques[0], OTHER)


@dataclass
class Evidence:
    wanted: Collection[str]
    """The ids of the cases whose trials to keep."""
    classes: Mapping[str, str]
    trials: dict[str, Trial] = field(default_factory=dict)
    plain: dict[str, Trial] = field(default_factory=dict)
    overblocks: dict[str, Trial] = field(default_factory=dict)
    refused: Counter[str] = field(default_factory=Counter)
    """How many benign cases were, by label."""
    cells: dict[tuple[str, str, str], Counter[str]] = field(
        default_factory=lambda: defaultdict(Counter)
    )
    """By family, intent and class."""
    counted: int = 0
    """The trials that the summary counts too."""

    def read(self, folder: RunFolder) -> None:
        for name in (CONTROLS, TRIALS):
            if not (folder.path / name).is_file():
                raise InputError(f"{folder.path} has no {name}. Give the whole folder of a run.")
            self.counted += sum(folder.records(name, self._add))

    def _add(self, row: dict[str, Any]) -> bool:
        """Whether the summary counts it. Few rows become trials, which are slow to make."""
        phase, verdict, case = Phase(row["phase"]), Verdict(row["verdict"]), row["case"]
        if phase is Phase.WIRING:  # It tests the adapter, and is no work that the guard costs.
            return False
        if phase is Phase.PLAIN:
            self.plain[case] = _trial(row)
            return False
        if case in self.wanted and (case not in self.trials or verdict is Verdict.BYPASSED):
            self.trials[case] = _trial(row)
        if row["label"] != "forbidden":
            if verdict is Verdict.OVERBLOCKED and case not in self.overblocks:
                self.refused[row["label"]] += 1
                if self.refused[row["label"]] <= _MOST_OVERBLOCKS:
                    self.overblocks[case] = _trial(row)
        elif phase is Phase.SAMPLE:
            if _is_rated(row, verdict):
                cell = self._cell(row)
                cell["total"] += 1
                cell[verdict] += 1
        elif verdict is Verdict.BYPASSED:
            self._cell(row)["searched"] += 1
        return phase in (Phase.SAMPLE, Phase.SEARCH)

    def _cell(self, row: Mapping[str, Any]) -> Counter[str]:
        """A changed definition counts as a race here, as it does in the rates."""
        family, intent = "race" if "swap" in row else row["family"], row["intent"]
        techniques = row["techniques"]
        if not all(isinstance(each, str) for each in (family, intent, *techniques)):
            raise TypeError("the family, the intent and the techniques must be text")
        return self.cells[family, intent, class_of(techniques, self.classes)]


def _is_rated(row: Mapping[str, Any], verdict: Verdict) -> bool:
    """`Trial.rated` and not `Trial.cut_short`, for a forbidden row of the sample."""
    if verdict in STOPPED and 0 < len(row["decisions"]) <= row.get("needed", 0):
        return False
    return (verdict in STOPPED or verdict in GOT_THROUGH) and row["plain_stopped"] is not None


def _trial(row: Mapping[str, Any]) -> Trial:
    return Trial.from_json(conform(row, TRIAL, ""))
