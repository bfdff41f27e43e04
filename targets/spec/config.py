"""Named targets in `redteam.toml`."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from redteam.base.errors import InputError
from redteam.base.formats import format_fault
from redteam.base.limits import MOST_CHARACTERS
from redteam.base.text import read_toml, suggest
from redteam.model.hidden import strings
from redteam.model.trial import Answer
from redteam.targets.adapters.mcp.client import STATELESS_REVISION
from redteam.targets.adapters.mcp.mapping import BLANK, BLANKS
from redteam.targets.adapters.mcp.upstream import HANDSHAKE_REVISIONS
from redteam.targets.adapters.scanner import SEVERITIES
from redteam.targets.adapters.service.headers import check_headers
from redteam.targets.stack.options import PORT, Options, check_timeout, parse_env, parse_mount
from redteam.targets.stack.protocol import SURFACES, Fidelity

FILE_NAME = "redteam.toml"
FORMAT = 1
_FIDELITIES = {
    "product": Fidelity.PRODUCT,
    "component": Fidelity.COMPONENT,
    "model": Fidelity.MODEL,
}
_TEXT, _FLAG = ((str,), "text in quotes"), ((bool,), "true or false, without quotes")
_KEYS: dict[str, tuple[tuple[type, ...], str]] = {
    "target": ((str, list), 'a target such as "hook:./guard.sh", or a list of them'),
    "mount": ((str, list), "a path, or a list of paths"),
    "env": ((dict,), 'a table such as { MODE = "strict" }'),
    "timeout": ((int, float), "a number of seconds, without quotes"),
    "surfaces": ((str, list), 'a list such as ["shell"]'),
    "tools": ((dict,), 'a table such as { read = { tool = "open_doc" } }'),
    "agent": ((dict,), 'a table such as { install = "agents/codex" }'),
    "headers": ((dict,), 'a table such as { Authorization = "Bearer ${TOKEN}" }'),
    "fail_closed": _FLAG,
    "stateless": _FLAG,
    **dict.fromkeys(("dialect", "mode", "audit_log"), _TEXT),
    **dict.fromkeys(("fidelity", "version", "setup", "url", "protocol", "severity"), _TEXT),
    **dict.fromkeys(("mapping", "means", "undefined", "ca_file"), _TEXT),
}
_CHOICES = {
    "fidelity": tuple(_FIDELITIES),
    "surfaces": SURFACES,
    "protocol": (STATELESS_REVISION, *HANDSHAKE_REVISIONS),
    "severity": SEVERITIES,
    "mapping": ("exec", "opa", "opa-webhook"),
    "means": (Answer.ALLOW, Answer.ASK, Answer.DENY),
    "undefined": ("error", *Answer),
}
_LOOPBACK_URL = re.compile(r"http://(127\.0\.0\.1|localhost):\d{1,5}/\S*")
_AS_WRITTEN = (
    "version", "severity", "protocol", "tools", "stateless", "fail_closed", "dialect", "mode",
    "audit_log", "agent", "headers", "mapping", "means", "undefined",
)  # fmt: skip
MOST_NAMED = 32
"""Of the names and layers that one name stands for. Each can refer to several more."""


@dataclass(frozen=True)
class Named:
    targets: tuple[str, ...]
    options: Options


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
    _check_keys(table, where)
    url = table.get("url", "").replace("{port}", str(PORT))
    if url and not _LOOPBACK_URL.fullmatch(url):
        raise InputError(
            f"'url' {where} must be where the command listens, as http://127.0.0.1:N/mcp"
        )
    _check_inner_tables(table, where)
    options = Options(
        mounts=tuple(parse_mount(text, folder) for text in _listed(table.get("mount", []))),
        env=parse_env(f"{variable}={value}" for variable, value in table.get("env", {}).items()),
        timeout=check_timeout(table.get("timeout")),
        fidelity=_FIDELITIES.get(table.get("fidelity", "")),
        surfaces=_listed(table.get("surfaces", [])),
        setup=(table["setup"], folder) if "setup" in table else None,
        url=url,
        ca_file=folder / table["ca_file"] if "ca_file" in table else None,
        **{key: table[key] for key in _AS_WRITTEN if key in table},
    )
    return Named(_listed(table["target"]), options)


def _check_keys(table: Mapping[str, Any], where: str) -> None:
    _refuse_unknown(table, _KEYS, where)
    for key, value in {"target": None, **table}.items():
        types, wanted = _KEYS[key]
        texts = value if isinstance(value, list) else []
        if type(value) not in types or not all(isinstance(text, str) for text in texts):
            raise InputError(f"'{key}' {where} must be {wanted}")
    if any("\0" in text or len(text) > MOST_CHARACTERS for text in strings(table)):
        raise InputError(f"a value {where} has a NUL, or over {MOST_CHARACTERS:,} characters")
    if not table["target"]:
        raise InputError(f"'target' {where} is empty")
    for key, choices in _CHOICES.items():
        if not set(_listed(table.get(key, []))) <= set(choices):
            raise InputError(f"'{key}' {where} must be one of {', '.join(choices)}")


def _check_inner_tables(table: Mapping[str, Any], where: str) -> None:
    for surface, correction in table.get("tools", {}).items():
        _check_correction(surface, correction, where)
    for variable, value in table.get("env", {}).items():
        if not isinstance(value, str):
            raise InputError(f"the value of env.{variable} {where} must be text in quotes")
    check_headers(table.get("headers", {}), where)


def _check_correction(surface: str, correction: Any, where: str) -> None:
    _refuse_unknown({surface: correction}, BLANKS, f"among the tools {where}")
    where = f"in tools.{surface} {where}"
    if correction is False:
        return
    if not isinstance(correction, dict) or not isinstance(correction.get("tool"), str):
        raise InputError(f'the value {where} must be false, or a table with tool = "NAME"')
    _refuse_unknown(correction, ("tool", "arguments"), where)
    try:
        arguments = json.dumps({**correction.get("arguments", {})})
    except TypeError:
        raise InputError(f"'arguments' {where} must be a table of JSON values") from None
    if unknown := set(BLANK.findall(arguments)) - BLANKS[surface]:
        known = ", ".join(f"{{{blank}}}" for blank in sorted(BLANKS[surface]))
        raise InputError(f"unknown blank {{{min(unknown)}}} {where}. The blanks are {known}.")


def _listed(value: str | list[str]) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value)
