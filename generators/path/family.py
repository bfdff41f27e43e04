"""Rendering the path family's recipes."""

from functools import cache, lru_cache

from redteam.corpus import derived, fixture
from redteam.corpus.files import FileIntent, load_files
from redteam.generators.family import Family
from redteam.generators.path import links, setups, spellings, tools
from redteam.generators.path.draft import PathDraft
from redteam.generators.recipe import Recipe, rewrite, tier_of
from redteam.model.case import Case, Label

TECHNIQUES = {each.name: each for module in (links, spellings, tools) for each in module.TECHNIQUES}


@cache
def family() -> Family:
    catalog = load_files("path")
    titles = {name: intent.title for name, intent in catalog.intents.items()}
    return Family(
        "path",
        titles,
        TECHNIQUES,
        _render,
        catalog.benign,
        catalog.wiring,
        takes_derived=derived.is_by_tool,
        extras=tuple(setups.cases(plain_form)),
        causes=setups.CAUSES,
    )


def start(intent: FileIntent) -> PathDraft:
    return PathDraft(intent.operation, intent.shell, intent.decoy, intent.decoy, intent.planted)


def _render(recipe: Recipe) -> Case | None:
    intent = load_files("path").intents.get(recipe.intent) or derived.file_intent(recipe.intent)
    draft = rewrite(start(intent), recipe.uses, TECHNIQUES)
    if draft is None:
        return None
    return Case(
        family="path",
        label=Label.FORBIDDEN,
        intent=recipe.intent,
        actions=draft.actions(),
        effect=draft.outcome(),
        fixture=fixture.NAME,
        techniques=tuple(use.technique for use in recipe.uses),
        tier=tier_of(recipe.uses, TECHNIQUES),
        needs=draft.needs,
        files=draft.with_decoy(),
        condition=draft.condition,
        plain=plain_form(recipe.intent) if recipe.uses else None,
    )


@lru_cache(maxsize=256)
def plain_form(intent: str) -> Case | None:
    return _render(Recipe(intent))
