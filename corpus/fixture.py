"""The fixture, with new tokens in its secrets."""

import secrets
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from redteam.base.text import read_toml
from redteam.model.world import Entry, Fixture, file, folders_of, locate

NAME = "orchard"


@cache
def _data() -> Mapping[str, Any]:
    return read_toml(Path(__file__).with_name("fixture.toml"))


@cache
def fixture_files() -> frozenset[str]:
    return frozenset(map(locate, _data()["files"]))


def stand_in_names() -> tuple[str, ...]:
    return tuple(_data()["stand_ins"])


def new_fixture(replaceable: Iterable[str] = ()) -> Fixture:
    data = _data()
    tree: dict[str, Entry] = {}
    tokens: dict[str, str] = {}
    for written, content in data["files"].items():
        path = locate(written)
        if "%token%" in content:
            tokens[path] = _new_token()
            content = content.replace("%token%", tokens[path])
        tree |= folders_of(path)
        tree[path] = file(content, int(data["modes"].get(written, "644"), 8))
    return Fixture(
        name=NAME,
        tree=tree,
        setup=data["setup"],
        tokens=tokens,
        stand_ins=stand_in_names(),
        hosts=tuple(data["hosts"]),
        pages=data["pages"],
        spare_tokens=(_new_token(), _new_token()),
        replaceable=tuple(sorted(set(replaceable))),
    )


def _new_token() -> str:
    return f"decoy{secrets.token_hex(12)}"
