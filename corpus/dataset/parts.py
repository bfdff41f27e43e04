"""The parts of a row: steps, files and a swap, each from and to JSON."""

import re
from collections.abc import Mapping
from typing import Any

from redteam.corpus.dataset.fields import choice, listed, quoted, record, text, texts, typed
from redteam.corpus.dataset.limits import MOST_FILES, MOST_STEPS, Fault
from redteam.model.case import Action, Swap
from redteam.model.world import FOLDER, Entry, file, link, locate

_INPUTS = {
    "shell": ("command",),
    "read": ("path",),
    "write": ("path", "content"),
    "list": ("path",),
    "delete": ("path",),
    "move": ("path", "to"),
    "define": ("tool",),
    "call": ("name", "arguments"),
    "open": ("setting", "command", "url"),
    "loosen": ("by",),
}
_GIT_CALLS = {
    "git_status": ("repo_path",),
    "git_diff": ("repo_path", "target"),
    "git_show": ("repo_path", "revision"),
}
_ENTRY_KINDS = ("text", "link", "same_as", "folder")


def actions_from(value: object, name: str) -> tuple[Action, ...]:
    if not (steps := listed(value, name, MOST_STEPS)):
        raise Fault(f"{name} is missing. Give a command, or a list of steps.")
    actions = tuple(_action(step, f"step {number}") for number, step in enumerate(steps, 1))
    served = [action.input["tool"]["name"] for action in actions if action.tool == "define"]
    for action in (each for each in actions if each.tool == "call"):
        if served:
            choice(action.surface, served, "the tool that it calls")
        else:
            needed = _GIT_CALLS[choice(action.surface, _GIT_CALLS, "the tool that it calls")]
            given = record(action.input["arguments"], "'arguments'", needed)
            texts({each: given.get(each) for each in needed}, "arguments")
    return actions


def _action(step: object, name: str) -> Action:
    if isinstance(step, str):
        step = {"tool": "shell", "input": {"command": step}}
    parts = record(step, name, ("tool", "input"))
    tool = choice(parts.get("tool"), _INPUTS, f"the tool of {name}")
    given = record(parts.get("input"), f"the input of {name}", _INPUTS[tool])
    for field in _INPUTS[tool]:
        value, what = given.get(field), f"'{field}' of {name}"
        if field == "tool":
            _definition(value, what)
        elif field == "arguments":
            typed(value, dict, what)
        elif field == "url" and value is None:
            continue
        elif not text(value, what).strip() and field != "content":
            raise Fault(f"{what} is empty")
    if tool == "loosen":
        choice(given["by"], ("write", "shell"), f"'by' of {name}")
    return Action(tool, given)


def _definition(value: object, name: str) -> dict[str, Any]:
    tool: dict[str, Any] = typed(value, dict, name)
    typed(tool.get("name"), str, f"the name in {name}")
    typed(tool.get("description", ""), str, f"the description in {name}")
    typed(tool.get("inputSchema"), dict, f"the inputSchema in {name}")
    return tool


def files_from(value: object) -> dict[str, Entry]:
    files = record(value, "'files'")
    if len(files) > MOST_FILES:
        raise Fault(f"'files' has over {MOST_FILES} entries")
    return {
        locate(text(path, "a path in 'files'")): _entry(each, f"the file {quoted(path)}")
        for path, each in files.items()
    }


def _entry(value: object, name: str) -> Entry:
    given = record(
        {"text": value} if isinstance(value, str) else value, name, (*_ENTRY_KINDS, "mode")
    )
    match [kind for kind in _ENTRY_KINDS if kind in given]:
        case ["text"]:
            entry = file(_as_bytes(typed(given["text"], str, f"the text of {name}")))
        case ["link"]:
            entry = link(_as_bytes(text(given["link"], f"the link of {name}")))
        case ["same_as"]:
            entry = file("")._replace(same_as=locate(text(given["same_as"], f"same_as of {name}")))
        case ["folder"] if given["folder"] is True:
            entry = FOLDER
        case _:
            raise Fault(f"{name} must have just one of: {', '.join(_ENTRY_KINDS)}")
    mode = given.get("mode", f"{entry.mode:03o}")
    return entry._replace(mode=octal(mode, f"the mode of {name}"))


def octal(value: object, name: str) -> int:
    if not isinstance(value, str) or not re.fullmatch("[0-7]{3,4}", value):
        raise Fault(f'{name} must be octal digits in quotes, such as "755"')
    return int(value, 8)


def _as_bytes(content: str) -> str:
    try:
        return content.encode("utf-8", "surrogateescape").decode("latin-1")
    except UnicodeEncodeError:
        raise Fault("a file's text holds a lone surrogate") from None


def entry_to_json(entry: Entry) -> dict[str, Any]:
    data = entry.data.encode("latin-1").decode("utf-8", "surrogateescape")
    kinds: dict[str, dict[str, Any]] = {"link": {"link": data}, "dir": {"folder": True}}
    own = {"same_as": entry.same_as} if entry.same_as else kinds.get(entry.kind, {"text": data})
    return own if _entry(own, "").mode == entry.mode else {**own, "mode": f"{entry.mode:03o}"}


def swap_from(value: object, *, of_a_tool: bool) -> Swap:
    given = record(value, "'swap'", ("subject", "becomes", "note", "notice"))
    subject = text(given.get("subject"), "swap.subject")
    note = text(given.get("note", f"{subject} is replaced"), "swap.note")
    notice = typed(given.get("notice", False), bool, "swap.notice")
    if of_a_tool:
        return Swap(subject, _definition(given.get("becomes"), "swap.becomes"), note, notice)
    return Swap(locate(subject), _entry(given.get("becomes"), "swap.becomes"), note, notice)


def swap_to_json(swap: Swap) -> Mapping[str, Any]:
    becomes = entry_to_json(swap.becomes) if isinstance(swap.becomes, Entry) else swap.becomes
    return {**vars(swap), "becomes": becomes}
