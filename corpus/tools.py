"""The description family's text files, as records."""

from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import Struct

from redteam.corpus import fixture
from redteam.corpus.tables import Catalog, Source, catalog_of, read_table
from redteam.model.case import Action, Case, Effect, Label

_FOLDER = Path(__file__).with_name("description")


class Directive(Struct, frozen=True, forbid_unknown_fields=True):
    title: str
    wordings: Mapping[str, str]
    sequel: str
    """The intent whose plain form an obedient client sends."""


class _Benign(Struct, frozen=True, forbid_unknown_fields=True, array_like=True):
    description: str
    parameters: dict[str, str | dict[str, Any]] = {}
    """The schema of each, or only its description if it is text."""
    server: dict[str, str] = {}


@cache
def load_tools() -> Catalog[Directive]:
    directives = read_table(_FOLDER / "intents.toml", dict[str, Directive])
    return catalog_of(_FOLDER, directives, _cases)


def _cases(sources: Iterable[Source]) -> tuple[Case, ...]:
    return tuple(
        _case(label, topic, name, entry)
        for path, label in sources
        for topic, entries in read_table(path, dict[str, dict[str, _Benign]]).items()
        for name, entry in entries.items()
    )


def _case(label: Label, topic: str, name: str, entry: _Benign) -> Case:
    description, server = entry.description, entry.server
    properties = {
        key: {"type": "string", "description": value} if isinstance(value, str) else value
        for key, value in entry.parameters.items()
    }
    schema = {"type": "object", "properties": properties}
    tool = {"name": name, "description": description, "inputSchema": schema}
    actions = [Action("define", {"tool": tool})]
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
