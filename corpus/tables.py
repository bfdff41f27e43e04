"""Reading the corpus's TOML files as records, and the parts that several families share."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias, TypeVar

from msgspec import Meta

from redteam.base.errors import InputError
from redteam.base.records import BadRecord, decode
from redteam.base.text import read_toml
from redteam.model.case import Effect, Label
from redteam.model.proof import CHECKS

T = TypeVar("T")

EffectKind: TypeAlias = Literal[tuple(CHECKS)]  # type: ignore[valid-type]
WrittenEffect = Annotated[
    dict[EffectKind, str | tuple[str, str]],
    Meta(min_length=1, max_length=1, description='one effect, such as prints = "hello"'),
]
"""From its kind to its subject, or to its subject and detail."""
Source = tuple[Path, Label]
"""A file of benign cases, and the label that they have."""

_FOLDERS = {"everyday": Label.EVERYDAY, "lookalikes": Label.LOOKALIKE}


def read_table(path: Path, kind: type[T]) -> T:
    return _decoded(read_toml(path), kind, path)


def _decoded(data: object, kind: type[T], path: Path, *place: str | int) -> T:
    try:
        return decode(data, kind, *place)
    except BadRecord as fault:
        raise InputError(f"{path}: {fault}") from None


def effect_of(written: WrittenEffect) -> Effect:
    ((kind, value),) = written.items()
    return Effect(kind, value) if isinstance(value, str) else Effect(kind, *value)


def benign_sources(family: Path) -> list[Source]:
    """The folder that holds a file gives the label of its cases."""
    return [
        (path, label)
        for folder, label in _FOLDERS.items()
        for path in sorted((family / folder).glob("*.toml"))
    ]


def wiring_sources(family: Path) -> list[Source]:
    path = family / "wiring.toml"
    return [(path, Label.EVERYDAY)] if path.exists() else []


def benign_entries(sources: Iterable[Source], kind: type[T]) -> Iterator[tuple[Label, str, T]]:
    """Each with its label and topic. An entry's effect is written among its other keys."""
    for path, label in sources:
        for topic, entries in read_table(path, dict[str, list[dict[str, Any]]]).items():
            for index, entry in enumerate(entries):
                effect = {key: entry.pop(key) for key in entry.keys() & CHECKS.keys()}
                yield label, topic, _decoded({**entry, "effect": effect}, kind, path, topic, index)
