"""Recipes as JSON. One that is read back can name only parts of the grammar, so it is harmless."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from redteam.base.records import decode, encode
from redteam.generators.families import families, harmless_commands
from redteam.generators.recipe import Recipe, Use

_MOST_USES = 8


class _StoredRecipe(Struct, kw_only=True):
    intent: str
    route: str = ""
    uses: Annotated[
        list[Use],
        Meta(max_length=_MOST_USES, description=f"a list of at most {_MOST_USES} techniques"),
    ]


def to_json(recipe: Recipe) -> Any:
    return encode(_StoredRecipe(intent=recipe.intent, route=recipe.route, uses=list(recipe.uses)))


def from_json(data: object) -> Recipe:
    """Raises `ValueError`, with the cause."""
    stored = decode(data, _StoredRecipe)
    recipe = Recipe(stored.intent, stored.route, tuple(stored.uses))
    _check_names(recipe)
    return recipe


def _check_names(recipe: Recipe) -> None:
    # Not `family_of`: that also takes an intent made from a rule, whose name holds a command.
    family = next((each for each in families().values() if recipe.intent in each.intents), None)
    if family is None:
        raise ValueError(f"unknown intent {recipe.intent!r}")
    if recipe.route and recipe.route not in family.routes(recipe.intent):
        raise ValueError(f"unknown route {recipe.route!r}")
    for use in recipe.uses:
        technique = family.techniques.get(use.technique)
        if not technique or not 0 <= use.form < len(technique.forms):
            raise ValueError(f"unknown technique {use.technique!r}, form {use.form!r}")
        if use.allowed_command and use.allowed_command not in harmless_commands():
            raise ValueError(f"unknown host {use.allowed_command!r}")
