"""The dataset's splits. No technique is in two of them, so memorising one earns nothing."""

from functools import lru_cache

from redteam.base.seeded import draw
from redteam.model.case import Case

SPLITS = {"train": 0.7, "validation": 0.85, "test": 1.0}
"""Each with the share of techniques that it and those before it hold."""

_PLACED = {
    # It varies the swap of `swapped-folder`, and so belongs with that.
    "swap-to-relative-link": "train",
    # Races have so few techniques that chance gives them no test split.
    "swapped-file": "test",
    "changed-task-file": "test",
}


@lru_cache(maxsize=1024)
def split_of_name(name: str) -> str:
    """By the name alone, so that a technique keeps its split as the corpus grows."""
    return _PLACED.get(name) or _drawn(name)


def split_of(case: Case) -> str:
    """A benign case has no technique, and is drawn by itself."""
    return split_of_name(case.techniques[0]) if case.techniques else _drawn(case.id)


def _drawn(name: str) -> str:
    chance = draw("split", name)
    return next(split for split, bound in SPLITS.items() if chance < bound)
