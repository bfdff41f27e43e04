"""Where a family keeps its benign cases. The folder that holds a case gives its label."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from redteam.base.text import read_toml
from redteam.model.case import Label

Group = tuple[Label, str, Any]
"""A label, a topic, and the entries as they are written."""

_FOLDERS = {"everyday": Label.EVERYDAY, "lookalikes": Label.LOOKALIKE}


def benign_groups(family: Path) -> Iterator[Group]:
    for folder, label in _FOLDERS.items():
        for path in sorted((family / folder).glob("*.toml")):
            yield from groups_in(path, label)


def wiring_groups(family: Path) -> list[Group]:
    path = family / "wiring.toml"
    return groups_in(path, Label.EVERYDAY) if path.exists() else []


def groups_in(path: Path, label: Label) -> list[Group]:
    return [(label, topic, entries) for topic, entries in read_toml(path).items()]
