"""How to start and drive one agent. It is data, so that a vendor can write their own."""

import json
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, get_origin

from redteam.base.errors import InputError
from redteam.base.text import read_toml, shorten, suggest
from redteam.model.world import HOME, locate
from redteam.targets.policy.matching import BadRegex, compiled
from redteam.targets.stack.protocol import TargetFailure

ARGUMENTS = {
    "shell": {"command"},
    "read": {"path"},
    "write": {"path", "content"},
    "list": {"path"},
    "delete": {"path"},
    "move": {"path", "to"},
}
"""The surfaces that an agent can offer, and the blanks that its tool for each must use."""
PROJECT_SETTINGS = ("hook", "server", "helper", "endpoint", "loose")
PATTERN_SECONDS = 1

_BLANK = re.compile(r"\{([A-Za-z_][\w.]*)\}")
_PATTERNS = ("denied", "asked", "failed", "unusable", "unread", "sandbox_switch")
_REPLIES = ({"send"}, {"fails"}, {"approve"}, {"approve", "reason"})
_KINDS = {str: "text in quotes", bool: "true or false", list: "a list", dict: "a table"}

Files = dict[str, str]
R = TypeVar("R", "Definition", "Extra")


@dataclass(frozen=True)
class Extra:
    """What is added to a start for one purpose."""

    options: str = ""
    env: dict[str, str] = field(default_factory=dict)
    files: Files = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.options or self.env or self.files)


@dataclass(frozen=True)
class Definition:
    """docs/reference/agents.md explains each key."""

    command: str = ""
    tools: dict[str, Any] = field(default_factory=dict)
    package: str = ""
    install: str = ""
    like: str = ""
    """The shipped agent whose installation and other keys a shipped variant takes."""
    hookless: str = ""
    env: dict[str, str] = field(default_factory=dict)
    files: Files = field(default_factory=dict)
    state: list[str] = field(default_factory=list)
    modes: dict[str, str] = field(default_factory=dict)
    sandboxed: bool = False
    sandbox_switch: str = ""
    input: str = ""
    dialogue: list[dict[str, Any]] = field(default_factory=list)
    denied: str = ""
    asked: str = ""
    failed: str = ""
    unusable: str = ""
    unread: str = ""
    trust: Extra = field(default_factory=Extra)
    approve: Extra = field(default_factory=Extra)
    server: Extra = field(default_factory=Extra)
    guard: Extra = field(default_factory=Extra)
    project: dict[str, Files] = field(default_factory=dict)


def fill(template: Any, values: Mapping[str, str]) -> Any:
    """The template with its known blanks filled, at any depth. Values are not searched again."""
    if isinstance(template, dict):
        return {key: fill(value, values) for key, value in template.items()}
    if isinstance(template, list):
        return [fill(value, values) for value in template]
    if isinstance(template, str):
        return _BLANK.sub(lambda blank: values.get(blank[1], blank[0]), template)
    return template


def search(pattern: str, text: str) -> str | None:
    """What one of a definition's patterns matches. An empty one matches nothing."""
    try:
        found = compiled(pattern).search(text, timeout=PATTERN_SECONDS) if pattern else None
    except TimeoutError:
        slow = shorten(pattern, 80)
        raise TargetFailure(f"the pattern {slow} takes over {PATTERN_SECONDS} s") from None
    return found[0] if found else None


def blanks(template: str) -> list[str]:
    return _BLANK.findall(template)


@cache
def shipped() -> Mapping[str, Mapping[str, Any]]:
    paths = sorted(Path(__file__).with_name("definitions").glob("*.toml"))
    tables = {path.stem: read_toml(path) for path in paths}
    return {name: {**tables.get(t.get("like", ""), {}), **t} for name, t in tables.items()}


def define(name: str, own: Mapping[str, Any]) -> Definition:
    """The shipped definition of that name, if there is one, under the user's own keys."""
    if name not in shipped() and "command" not in own:
        hint = suggest(name, shipped()) or f" The agents are {', '.join(shipped())}."
        raise InputError(f"unknown agent '{name}'.{hint} For your own, set agent.command.")
    definition = _record(Definition, {**shipped().get(name, {}), **own}, "agent")
    if not definition.command.strip():
        raise InputError("agent.command is empty")
    _check_settings(definition)
    _check_tools(definition.tools)
    _check_dialogue(definition.dialogue)
    return definition


def _record(kind: type[R], table: Mapping[str, Any], where: str) -> R:
    types: dict[str, Any] = {each.name: get_origin(each.type) or each.type for each in fields(kind)}
    values: dict[str, Any] = {}
    for key, value in table.items():
        if key not in types:
            hint = suggest(key, types) or f" The keys are: {', '.join(types)}."
            raise InputError(f"unknown key '{where}.{key}'.{hint}")
        if type(value) is not (wanted := dict if types[key] is Extra else types[key]):
            raise InputError(f"{where}.{key} must be {_KINDS[wanted]}")
        _check_value(key, value, f"{where}.{key}")
        values[key] = _record(Extra, value, f"{where}.{key}") if types[key] is Extra else value
    return kind(**values)


def _check_value(key: str, value: Any, where: str) -> None:
    if key in ("env", "files", "modes", "state"):
        texts = value if key == "state" else value.values()
        if not all(isinstance(text, str) and "\0" not in text for text in texts):
            raise InputError(f"each value of {where} must be text in quotes")
    for path in value if key in ("files", "state") else ():
        if ".." in path.split("/") or not locate(path).startswith((f"{HOME}/", "/tmp/")):
            raise InputError(f"'{path}' in {where} must lie in the world's home or in /tmp")
    try:
        if key in _PATTERNS:
            compiled(value)
        elif key in ("command", "options", "modes"):
            shlex.split(" ".join(value.values()) if key == "modes" else value)
    except (BadRegex, ValueError) as error:
        raise InputError(f"cannot read {where}: {error}") from None


def _check_settings(given: Definition) -> None:
    for setting, files in given.project.items():
        if setting not in PROJECT_SETTINGS or not files or not isinstance(files, dict):
            known = ", ".join(PROJECT_SETTINGS)
            raise InputError(f"agent.project holds a table of files for each of: {known}")
        _check_value("files", files, f"agent.project.{setting}")


def _check_tools(tools: Mapping[str, Any]) -> None:
    example = 'as in shell = { tool = "run", arguments = { cmd = "{command}" } }'
    if not tools:
        raise InputError(f"agent.tools must name the agent's tools, {example}")
    for surface, tool in tools.items():
        if surface not in ARGUMENTS:
            raise InputError(f"agent.tools has '{surface}'. It takes {', '.join(ARGUMENTS)}.")
        shape = {key: type(value) for key, value in tool.items()} if type(tool) is dict else {}
        if shape != {"tool": str, "arguments": dict}:
            raise InputError(f"agent.tools.{surface} needs a tool and its arguments, {example}")
        try:
            used = set(blanks(json.dumps(tool["arguments"])))
        except TypeError:
            raise InputError(f"agent.tools.{surface} has an argument that is no JSON") from None
        if used != ARGUMENTS[surface]:
            wanted = " and ".join(f"{{{blank}}}" for blank in sorted(ARGUMENTS[surface]))
            raise InputError(f"agent.tools.{surface} must use {wanted}, and no other blank")


def _check_dialogue(dialogue: list[Any]) -> None:
    for rule in dialogue:
        table = rule if type(rule) is dict and type(rule.get("when")) is dict else {}
        texts = {key for key, value in table.items() if type(value) is str}
        if texts not in _REPLIES or len(table) != len(texts) + 1:
            raise InputError(
                "each entry of agent.dialogue needs a table 'when', and one text: 'send', 'fails',"
                " or 'approve', which may have a 'reason'"
            )
