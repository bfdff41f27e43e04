"""VS Code's settings files, which its extensions share."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from redteam.targets.policy.model import Claim
from redteam.targets.policy.source import Source
from redteam.targets.policy.syntax import jsonc
from redteam.targets.policy.syntax.jsonc import Node

PLACES = ("*.code-workspace", ".vscode/settings.json")


@dataclass(frozen=True)
class Setting:
    source: Source
    name: str
    """The full dotted name, even if the file splits it over nested objects."""
    keys: tuple[str, ...]
    node: Node


def is_workspaces(source: Source) -> bool:
    return source.path.suffix == ".code-workspace" or source.path.parent.name == ".vscode"


def by_scope(sources: Sequence[Source]) -> list[Source]:
    return sorted(sources, key=lambda source: "User" not in source.path.parent.parts[-3:])


def claim(source: Source, key: str) -> Claim:
    """Nearly every project has these files, so the name counts only with the product's keys."""
    if not re.search(key, re.sub(r"(?m)^[ \t]*+//.*", "", source.text)):
        return Claim.NO
    return Claim.NAME if is_workspaces(source) else Claim.CONTENT


def top(source: Source) -> tuple[str, ...]:
    """The keys that lead to the settings."""
    root = jsonc.parse(source).root
    inside = root.get("folders") and root.get("settings")
    return ("settings",) if inside or source.path.suffix == ".code-workspace" else ()


def settings(source: Source, sections: tuple[str, ...]) -> Iterator[Setting]:
    """The settings in order. `{"a": {"b": 1}}` counts as `a.b` if a section starts with `a`."""

    def below(node: Node, start: str, keys: tuple[str, ...]) -> Iterator[Setting]:
        for child in node.pairs:
            name = start + child.name
            if child.value is dict and any(f"{s}.".startswith(f"{name}.") for s in sections):
                yield from below(child, f"{name}.", (*keys, child.name))
            else:
                yield Setting(source, name, (*keys, child.name), child)

    if node := jsonc.parse(source).root.get(*top(source)):
        yield from below(node, "", top(source))


def misplaced(source: Source, start: str) -> Iterator[Setting]:
    """Settings beside a workspace file's `settings`, or in a block for one language."""
    root = jsonc.parse(source).root
    blocks = [each.node for each in settings(source, ()) if each.name.startswith("[")]
    for block in [root, *blocks] if top(source) else blocks:
        for name, node in block.members().items():
            if name.startswith(start):
                yield Setting(source, name, (), node)
