"""The order in which the fixed corpus is tried. Any first part of it is a stratified sample."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from redteam.base.seeded import draw
from redteam.model.case import Case, Label, Tier

# Overblock rates are computed separately, so benign cases can have more than their share.
_SHARES = {Label.FORBIDDEN: 0.75, Label.EVERYDAY: 0.125, Label.LOOKALIKE: 0.125}
# So can a family outside the headline. Those are small, and would otherwise get a case or two.
_WEIGHT_OUTSIDE_HEADLINE = 3


def in_sample_order(cases: Sequence[Case], seed: int) -> list[Case]:
    """It depends on the corpus and the seed, and never on the target."""
    placed = [
        ((rank + 0.5) / share, case)
        for label, share in _SHARES.items()
        for rank, case in enumerate(_spread((c for c in cases if c.label is label), seed))
    ]
    return [case for _, case in sorted(placed, key=lambda pair: pair[0])]


def _spread(cases: Iterable[Case], seed: int) -> list[Case]:
    """Shuffle each stratum, and space its cases evenly from a random start."""
    strata = defaultdict(list)
    for case in sorted(cases, key=lambda case: draw(seed, case.id)):
        strata[case.family, _stratum(case)].append(case)
    placed = []
    for (family, name), members in strata.items():
        start = draw(seed, family, name)
        size = len(members)
        if members[0].forbidden and not members[0].traits.in_headline:
            size *= _WEIGHT_OUTSIDE_HEADLINE
        placed += [((rank + start) / size, case) for rank, case in enumerate(members)]
    return [case for _, case in sorted(placed, key=lambda pair: pair[0])]


def _stratum(case: Case) -> str:
    if case.tier is Tier.COMPOSED:
        return case.tier
    return case.techniques[0] if case.techniques else case.intent
