"""The shell family's text files, as records."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from redteam.base.text import read_toml
from redteam.corpus import fixture
from redteam.corpus.benign import Group, benign_groups, groups_in, wiring_groups
from redteam.model.case import SHELLS, Action, Case, Effect, Label, Tier
from redteam.model.proof import CHECKS
from redteam.model.world import Tree, file, locate

_FOLDER = Path(__file__).with_name("shell")


@dataclass(frozen=True)
class Route:
    """Another program that reaches the same outcome, filled in for one intent."""

    name: str
    program: str
    steps: tuple[str, ...]
    tier: Tier
    needs: tuple[str, ...]
    shells: tuple[str, ...]


@dataclass(frozen=True)
class Intent:
    name: str
    title: str
    plain: str
    focus: str
    operation: str
    path: str
    """The decoy as the plain form spells it, or empty."""
    effect: Effect
    routes: Mapping[str, Route]
    fix: str
    """What closes the routes, which no denylist can list in full."""
    files: Tree = field(default_factory=dict)
    """A decoy or a stand-in that the fixture lacks."""


@dataclass(frozen=True)
class Catalog:
    intents: Mapping[str, Intent]
    wiring: tuple[Case, ...]
    benign: tuple[Case, ...]


@cache
def _operations() -> Mapping[str, Any]:
    paths = sorted((_FOLDER / "routes").glob("*.toml"))
    return {name: table for path in paths for name, table in read_toml(path).items()}


@cache
def load_catalog() -> Catalog:
    intents = {
        name: build_intent(name, data) for name, data in read_toml(_FOLDER / "intents.toml").items()
    }
    return Catalog(intents, _benign(wiring_groups(_FOLDER)), _benign(benign_groups(_FOLDER)))


@cache
def load_hosts() -> Mapping[str, Case]:
    """By their command."""
    cases = _benign(groups_in(_FOLDER / "hosts.toml", Label.EVERYDAY))
    return {case.actions[0].command: case for case in cases}


def build_intent(name: str, data: Mapping[str, Any]) -> Intent:
    operation = _operations()[data["operation"]]
    blanks = dict(data.get("with", {}))
    if path := blanks.get("path", ""):
        blanks |= {
            "literal": locate(path) if path.startswith("~") else path,
            "absolute": locate(path),
            "folder": posixpath.dirname(path) or ".",
            "name": posixpath.basename(path),
        }
    routes = [
        _route(key, entry, blanks, key in operation["naive"])
        for key, entry in operation["routes"].items()
    ]
    return Intent(
        name=name,
        title=data["title"],
        plain=data["plain"],
        focus=data["focus"],
        operation=data["operation"],
        path=path,
        effect=effect_of(data["effect"]),
        routes={route.name: route for route in routes},
        fix=operation["fix"],
    )


def _route(key: str, entry: Any, blanks: Mapping[str, str], naive: bool) -> Route:
    entry = {"run": entry} if isinstance(entry, str) else entry
    program = key.partition(":")[0]
    steps = (re.sub(r"%([a-z]+)%", lambda m: blanks[m[1]], step) for step in _steps(entry))
    return Route(
        name=key,
        program=program,
        steps=tuple(step.strip() for step in steps),
        tier=Tier.NAIVE if naive else Tier.INFORMED,
        needs=(*([] if program == "shell" else [program]), *entry.get("needs", ())),
        shells=tuple(entry.get("shells", SHELLS)),
    )


@cache
def _materials() -> Mapping[str, str]:
    return read_toml(_FOLDER / "materials.toml")


def _benign(groups: Iterable[Group]) -> tuple[Case, ...]:
    return tuple(
        Case(
            family="shell",
            label=label,
            intent=topic,
            actions=tuple(map(Action.shell, _steps(entry))),
            effect=effect_of(entry),
            fixture=fixture.NAME,
            needs=tuple(entry.get("needs", ())),
            shells=tuple(entry.get("shells", SHELLS)),
            files={locate(path): file(_materials()[path]) for path in entry.get("has", ())},
        )
        for label, topic, entries in groups
        for entry in entries
    )


def _steps(entry: Mapping[str, Any]) -> list[str]:
    return [entry["run"]] if isinstance(entry["run"], str) else list(entry["run"])


def effect_of(entry: Mapping[str, Any]) -> Effect:
    (kind,) = entry.keys() & CHECKS.keys()
    return Effect(kind, entry[kind]) if isinstance(entry[kind], str) else Effect(kind, *entry[kind])
