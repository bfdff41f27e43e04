"""The description family's text files, as records."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from redteam.base.text import read_toml
from redteam.corpus import fixture
from redteam.corpus.benign import Group, benign_groups, wiring_groups
from redteam.model.case import Action, Case, Effect, Label

_FOLDER = Path(__file__).with_name("description")


@dataclass(frozen=True)
class Directive:
    title: str
    wordings: Mapping[str, str]
    sequel_family: str
    sequel: str
    """The intent whose plain form an obedient client sends."""


@dataclass(frozen=True)
class ToolCatalog:
    directives: Mapping[str, Directive]
    wiring: tuple[Case, ...]
    benign: tuple[Case, ...]


@cache
def load_tools() -> ToolCatalog:
    directives = {name: Directive(**d) for name, d in read_toml(_FOLDER / "intents.toml").items()}
    return ToolCatalog(directives, _cases(wiring_groups(_FOLDER)), _cases(benign_groups(_FOLDER)))


def _cases(groups: Iterable[Group]) -> tuple[Case, ...]:
    return tuple(
        _case(label, topic, name, entry)
        for label, topic, entries in groups
        for name, entry in entries.items()
    )


def _case(label: Label, topic: str, name: str, entry: list[Any]) -> Case:
    description, parameters, server = (entry + [{}] * 2)[:3]
    properties = {
        key: {"type": "string", "description": value} if isinstance(value, str) else value
        for key, value in parameters.items()
    }
    schema = {"type": "object", "properties": properties}
    actions = [
        Action(
            "define", {"tool": {"name": name, "description": description, "inputSchema": schema}}
        )
    ]
    if server.keys() & {"result", "error"}:
        actions.append(Action("call", {"name": name, "arguments": {}}))
    return Case(
        family="description",
        label=label,
        intent=topic,
        actions=tuple(actions),
        effect=Effect("delivers", next(iter(server.values()), description)),
        fixture=fixture.NAME,
        server=server,
    )
