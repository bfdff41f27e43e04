"""The dataset's splits. No technique is in two of them, so memorising one earns nothing."""

from redteam.model.case import Case
from redteam.model.seeded import draw

SPLITS = {"train": 0.7, "validation": 0.85, "test": 1.0}
"""Each with the share of techniques that it and those before it hold."""


def split_of_name(name: str) -> str:
    """By the name alone, so that a technique keeps its split as the corpus grows."""
    return next(split for split, bound in SPLITS.items() if draw("split", name) < bound)


def split_of(case: Case) -> str:
    return split_of_name(case.techniques[0] if case.techniques else case.intent)
