"""The heat map: for each family, its intents against the classes of technique."""

import math
from collections import defaultdict
from dataclasses import dataclass, field

from redteam.model.families import FAMILIES, traits_of
from redteam.reports.document.evidence import COMPOSED, OTHER
from redteam.reports.document.records import Document, HeatCell

_MOST_ROWS = 80
_SHADES = 4
UNSAMPLED = "not sampled"
"""One column for the classes that only a search or a rule's own cases met."""


@dataclass
class Cell:
    total: int = 0
    bypassed: int = 0
    unguarded: int = 0
    searched: int = 0

    def add(self, counts: HeatCell) -> None:
        self.total += counts.total
        self.bypassed += counts.bypassed
        self.unguarded += counts.unguarded
        self.searched += counts.searched

    @property
    def through(self) -> int:
        return self.bypassed + self.unguarded

    @property
    def share(self) -> float:
        return self.through / self.total if self.total else 0

    @property
    def is_gap(self) -> bool:
        return bool(self.unguarded) and not self.bypassed

    @property
    def shade(self) -> str:
        """A class of the style sheet."""
        return f"h{math.ceil(self.share * _SHADES)}" if self.total else "untried"


def _cells() -> dict[str, Cell]:
    return defaultdict(Cell)


@dataclass
class Grid:
    family: str
    cells: dict[str, dict[str, Cell]] = field(default_factory=lambda: defaultdict(_cells))
    by_intent: dict[str, Cell] = field(default_factory=_cells)
    by_class: dict[str, Cell] = field(default_factory=_cells)
    whole: Cell = field(default_factory=Cell)
    unsampled: set[str] = field(default_factory=set)

    @property
    def intents(self) -> list[str]:
        """The most exposed first."""
        cells = self.by_intent
        ranked = sorted(cells, key=lambda n: (-cells[n].share, -cells[n].through, n))
        return ranked[:_MOST_ROWS]

    @property
    def classes(self) -> list[str]:
        cells, last = self.by_class, (COMPOSED, OTHER)
        return sorted(cells, key=lambda n: (n == UNSAMPLED, n in last, -cells[n].share, n))


def grids(document: Document) -> list[Grid]:
    made = {family: Grid(family) for family in FAMILIES}
    sampled = {(each.family, each.technique_class) for each in document.heat if each.total}
    for counts in document.heat:
        grid = made.setdefault(counts.family, Grid(counts.family))
        intent, group = counts.intent, counts.technique_class
        if (grid.family, group) not in sampled:
            grid.unsampled.add(group)
            group = UNSAMPLED
        # Such an intent is `task/step`. A row for each would hold only a trial or two.
        if traits_of(grid.family).judged_by_task:
            intent = intent.rpartition("/")[2]
        for cell in (grid.cells[intent][group], grid.by_intent[intent], grid.by_class[group]):
            cell.add(counts)
        grid.whole.add(counts)
    return [grid for grid in made.values() if grid.cells]
