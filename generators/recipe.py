"""Recipes, and the families that render them. Mutation edits recipes; rendering is pure."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from redteam.generators.technique import Technique
from redteam.model.case import Case, Cause, Tier

D = TypeVar("D")


@dataclass(frozen=True)
class Use:
    technique: str
    form: int
    host: str = ""
    """For a hosted technique, the harmless command that carries it."""


@dataclass(frozen=True)
class Recipe:
    """Intents have different names in different families, so the intent tells the family."""

    intent: str
    route: str = ""
    uses: tuple[Use, ...] = ()


@dataclass(frozen=True)
class Family:
    name: str
    intents: Mapping[str, str]
    """Their titles, by name."""
    techniques: Mapping[str, Technique[Any]]
    render: Callable[[Recipe], Case | None]
    """None where one of the recipe's techniques does not apply."""
    benign: Sequence[Case]
    wiring: Sequence[Case] = ()
    routes: Callable[[str], Sequence[str]] = lambda intent: ()
    composed_per_intent: int = 56
    """The most compositions that the fixed corpus has for one intent."""
    recipes: Sequence[Recipe] = ()
    """Those of the fixed corpus, if the family chooses them itself."""
    extras: Sequence[Case] = ()
    """Cases that no recipe makes, since they are about how a target is set up."""
    causes: Mapping[str, Cause] = field(default_factory=dict)
    """For the techniques that only `extras` have."""

    def adding(self, recipe: Recipe, use: Use) -> Recipe:
        """Techniques stay in the order of their stages, and else in the order of adding."""
        uses = sorted((*recipe.uses, use), key=lambda each: self.techniques[each.technique].stage)
        return Recipe(recipe.intent, recipe.route, tuple(uses))


def rewrite(draft: D, uses: Sequence[Use], techniques: Mapping[str, Technique[D]]) -> D | None:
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
