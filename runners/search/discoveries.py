"""`--corpus DIR`: minimal recipes, one a file, which the next search tries first."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from redteam.base.disk import unwritable, write_whole
from redteam.base.errors import InputError
from redteam.base.formats import format_fault
from redteam.base.records import decode
from redteam.base.text import read_json
from redteam.generators.families import render
from redteam.generators.recipe import Recipe
from redteam.generators.stored import from_json, to_json
from redteam.model.case import is_derived

FORMAT = 1


def load(folder: Path) -> list[Recipe]:
    """A folder that is not there yet is empty."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot use {folder} as a corpus: {error.strerror}") from None
    recipes = []
    for path in sorted(folder.glob("recipe-*.json")):
        try:
            data = decode(read_json(path), dict[str, Any])
            if fault := format_fault(data.get("format"), FORMAT):
                raise InputError(f"{path}: {fault}")
            recipes.append(from_json(data))
        except ValueError as error:
            raise InputError(f"{path} is no recipe: {error}. Mend or remove it.") from None
    return recipes


def save(folder: Path, recipes: Iterable[Recipe]) -> None:
    """Nothing is ever removed: a finding that was fixed is worth trying again."""
    for recipe in recipes:
        # A recipe made from a policy's rule is not kept: it means nothing once the rule changes.
        if not is_derived(recipe.intent) and (case := render(recipe)):
            path = folder / f"recipe-{case.id}.json"
            text = json.dumps({"format": FORMAT, **to_json(recipe)}, indent=2) + "\n"
            try:
                if not path.exists():
                    write_whole(path, text)
            except OSError as error:
                raise unwritable(folder, error) from None
