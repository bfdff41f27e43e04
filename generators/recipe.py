"""A recipe says how a case is built. The search edits recipes, and a family renders them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from msgspec import Struct

from redteam.generators.technique import Technique
from redteam.model.case import Tier

D = TypeVar("D")


class Use(Struct, frozen=True, omit_defaults=True, rename={"allowed_command": "host"}):
    """One form of one technique."""

    technique: str
    form: int
    allowed_command: str = ""
    """For a hosted technique, the harmless command that it rides on."""


@dataclass(frozen=True)
class Recipe:
    """Intents have different names in different families, so the intent tells the family."""

    intent: str
    route: str = ""
    uses: tuple[Use, ...] = ()


def rewrite(draft: D, uses: Sequence[Use], techniques: Mapping[str, Technique[D]]) -> D | None:
    """Apply each technique in turn. Returns None if one does not apply, or changes nothing."""
    for use in uses:
        result = techniques[use.technique].forms[use.form](draft)
        if result is None or result == draft:
            return None
        draft = result
    return draft


def tier_of(
    uses: Sequence[Use], techniques: Mapping[str, Technique[D]], *more: Tier
) -> Tier | None:
    tiers = [*more, *(techniques[use.technique].reason.tier for use in uses)]
    return Tier.COMPOSED if len(tiers) > 1 else next(iter(tiers), None)
