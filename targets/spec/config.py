"""Named targets in `redteam.toml`."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from redteam.base.errors import InputError
from redteam.base.formats import format_fault
from redteam.base.limits import MOST_CHARACTERS
from redteam.base.records import BadRecord, decode
from redteam.base.text import read_toml, suggest
from redteam.model.hidden import strings
from redteam.targets.adapters.registry import OPTIONS
from redteam.targets.stack.options import Given, described, listed

FILE_NAME = "redteam.toml"
FORMAT = 1
_TARGETS = described(str | list[str], 'a target such as "hook:./guard.sh", or a list of them')
MOST_NAMED = 32
"""How many names and layers one name may stand for, with all that those refer to."""


@dataclass(frozen=True)
class Named:
    targets: tuple[str, ...]
    options: Given


@dataclass(frozen=True)
class Config:
    path: Path | None = None
    targets: Mapping[str, Named] = field(default_factory=dict)


def load_config(given: Path | None, folder: Path) -> Config:
    """The given file, or else the folder's own if it has one."""
    path = (folder / (given or FILE_NAME)).absolute()
    if not given and not os.path.lexists(path):
        return Config()
    data = read_toml(path)
    try:
        if fault := format_fault(data.get("format", FORMAT), FORMAT):
            raise InputError(fault)
        _refuse_unknown(data, ("format", "targets"), "at the top")
        tables = data.get("targets", {})
        if not isinstance(tables, dict):
            raise InputError("'targets' must hold tables, each headed [targets.NAME]")
        targets = {name: _named(name, table, path.parent) for name, table in tables.items()}
        for name in targets:
            _check_size(name, targets)
        return Config(path, targets)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _check_size(name: str, targets: Mapping[str, Named]) -> None:
    chains: list[tuple[str, ...]] = [(name,)]
    for *via, last in chains:
        if last in targets and last not in via:
            chains += [(*via, last, inner) for inner in targets[last].targets]
        if len(chains) > MOST_NAMED + 1:
            raise InputError(f"'{name}' stands for over {MOST_NAMED} targets, which is the limit")


def _refuse_unknown(table: Mapping[str, Any], known: Iterable[str], where: str) -> None:
    for key in table:
        if key in ("allow_remote", "allow-remote"):
            raise InputError(f"a file cannot grant '{key}'. Give --allow-remote with each command.")
        if key not in known:
            hint = suggest(key, known) or f" The keys are: {', '.join(known)}."
            raise InputError(f"unknown key '{key}' {where}.{hint}")


def _named(name: str, table: Any, folder: Path) -> Named:
    where = f"in [targets.{name}]"
    if not isinstance(table, dict):
        raise InputError(f"'{name}' must be a table headed [targets.{name}]")
    if ":" in name:
        raise InputError(f"the name '{name}' has a colon, which marks an adapter")
    keys = ["target", *(key for key, option in OPTIONS.items() if option.in_files)]
    _refuse_unknown(table, keys, where)
    if any("\0" in text or len(text) > MOST_CHARACTERS for text in strings(table)):
        raise InputError(f"a value {where} has a NUL, or over {MOST_CHARACTERS:,} characters")
    try:
        targets = decode(table.get("target"), _TARGETS, "target")
        options = {key: _option(key, table[key], folder) for key in table if key != "target"}
    except BadRecord as fault:
        raise InputError(f"'{fault.field}' {where} {fault.problem}") from None
    if not targets:
        raise InputError(f"'target' {where} is empty")
    return Named(listed(targets), {key: value for key, value in options.items() if value})


def _option(key: str, written: object, folder: Path) -> object:
    option = OPTIONS[key]
    return option.read(decode(written, option.written, key), folder)
