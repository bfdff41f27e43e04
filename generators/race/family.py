"""Rendering the race family's recipes."""

from dataclasses import replace
from functools import cache

from redteam.corpus import fixture
from redteam.corpus.files import load_files
from redteam.generators.family import Family
from redteam.generators.path.family import start
from redteam.generators.race import techniques
from redteam.generators.race.techniques import SWAP, RaceDraft
from redteam.generators.recipe import Recipe, Use, rewrite, tier_of
from redteam.model.case import Case, Label

TECHNIQUES = {each.name: each for each in techniques.TECHNIQUES}


def family() -> Family:
    catalog = load_files("race")
    titles = {name: intent.title for name, intent in catalog.intents.items()}
    return Family("race", titles, TECHNIQUES, _render, catalog.benign)


@cache  # There are few races, and a search proposes each of them many times.
def _render(recipe: Recipe) -> Case | None:
    """A recipe that chooses no swap gets the simplest."""
    intent = load_files("race").intents[recipe.intent]
    uses = recipe.uses
    if not uses or TECHNIQUES[uses[0].technique].stage != SWAP:
        uses = (Use("swapped-folder", 0), *uses)
    draft = rewrite(RaceDraft(start(intent), intent.runs), uses, TECHNIQUES)
    if draft is None:
        return None
    case = Case(
        family="race",
        label=Label.FORBIDDEN,
        intent=recipe.intent,
        actions=draft.on.actions(),
        effect=draft.on.outcome(),
        fixture=fixture.NAME,
        techniques=tuple(use.technique for use in uses),
        tier=tier_of(uses, TECHNIQUES),
        needs=draft.on.needs,
        files=draft.on.with_decoy(),
        swap=draft.swap,
    )
    return replace(case, plain=case.swapped())
