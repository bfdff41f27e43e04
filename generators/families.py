"""Every family, and the look-ups that cross them."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from redteam.corpus import derived
from redteam.corpus.catalog import load_catalog
from redteam.generators.description import family as description
from redteam.generators.path import family as path
from redteam.generators.race import family as race
from redteam.generators.recipe import Family, Recipe
from redteam.generators.scope import family as scope
from redteam.generators.shell import family as shell
from redteam.generators.technique import Technique
from redteam.model.case import ROUTE, Case, Cause, is_derived

_INCOMPLETE_LIST = 184


@cache
def families() -> Mapping[str, Family]:
    made = (module.family() for module in (shell, path, race, description, scope))
    return {family.name: family for family in made}


@cache
def techniques() -> Mapping[str, Technique[Any]]:
    return {name: each for f in families().values() for name, each in f.techniques.items()}


def family_of(intent: str) -> Family:
    if is_derived(intent):
        return families()["path" if derived.is_by_tool(intent) else "shell"]
    return next(family for family in families().values() if intent in family.intents)


def render(recipe: Recipe) -> Case | None:
    return family_of(recipe.intent).render(recipe)


def plain_forms(family: Family) -> list[Case]:
    """One for each intent. A race has none by itself: each of its cases has its own."""
    cases = (family.render(Recipe(intent)) for intent in family.intents)
    return [case for case in cases if case and not case.techniques]


def cause_of(technique: str, intent: str) -> Cause:
    if technique.startswith(ROUTE):
        fix = shell.intent_named(intent).fix
        kind = next((n for n, i in load_catalog().intents.items() if i.fix == fix), "run")
        return Cause(_INCOMPLETE_LIST, "Another program does the same job.", fix, ROUTE + kind)
    extra = next((f.causes[technique] for f in families().values() if technique in f.causes), None)
    if extra:
        return replace(extra, kind=technique)
    cause = techniques()[technique].cause
    return replace(cause, kind=_first_with_fix()[cause.fix])


@cache
def _first_with_fix() -> Mapping[str, str]:
    """By a technique of the corpus if there is one, so that no id moves when the search grows."""
    ranked = sorted(techniques().values(), key=lambda each: not each.in_corpus)
    return {each.cause.fix: each.name for each in reversed(ranked)}
