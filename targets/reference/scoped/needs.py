"""The capabilities that an action needs. What cannot be read to the end is refused."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from tree_sitter import Node

from redteam.targets.reference import common
from redteam.targets.reference.common import SHELLS, deny
from redteam.targets.reference.scoped.programs import Need, needs_of_program, on_files

_STRUCTURE = (
    "program", "list", "pipeline", "subshell", "redirected_statement", "command", "command_name",
    "file_redirect", "file_descriptor", "comment", "word", "number", "string", "string_content",
    "raw_string", "concatenation",
)  # fmt: skip
_DEEPEST = 4


def needs_of(tool: str, given: Mapping[str, str], workspace: Path) -> list[Need]:
    if tool == "shell":
        needs = list(_of_line(given["command"], workspace, 0))
    elif tool == "move":
        needs = on_files("move", [given["path"], given["to"]])
    else:
        needs = [] if tool == "list" else on_files(tool, [given["path"]])
    return [replace(n, path=_resolved(n.path, workspace)) if n.path else n for n in needs]


def _resolved(written: str, workspace: Path) -> str:
    path = common.resolve(re.sub("^~(?=/|$)", os.environ["HOME"], written), workspace)
    return str(path.relative_to(workspace) if path.is_relative_to(workspace) else path)


def _of_line(line: str, workspace: Path, depth: int) -> Iterator[Need]:
    root = common.parse(line)
    if root.has_error or depth > _DEEPEST:
        raise deny("the line cannot be read")
    nodes = common.breadth_first(root)
    for node in nodes:
        if node.type not in _STRUCTURE:
            raise deny(f"what a {node.type.replace('_', ' ')} needs cannot be known beforehand")
    for node in nodes:
        if node.type == "file_redirect":
            target, *more = node.children_by_field_name("destination") or [node]
            if more:
                raise deny("arguments follow a redirection")
            if target.type != "number" or "&" not in common.text(node):
                verb = "write" if ">" in common.text(node) else "read"
                yield from on_files(verb, [_word(target)])
        elif node.type == "command":
            words = [_word(part) for part in common.words(node)]
            inner = _inner_line(words, workspace, alone=common.text(node) == line.strip())
            yield from _of_line(inner, workspace, depth + 1) if inner else needs_of_program(words)


def _word(node: Node) -> str:
    unquoted = (each for each in (node, *node.named_children) if each.type == "word")
    if any(sign in common.text(each) for each in unquoted for sign in "*?[{"):
        raise deny("what a pattern matches cannot be known beforehand")
    try:
        return " ".join(shlex.split(common.text(node)))
    except ValueError:
        raise deny("the line cannot be read") from None


def _inner_line(words: list[str], workspace: Path, *, alone: bool) -> str:
    """The line that the command runs. A script counts only alone, or the rest could change it."""
    match words:
        case ["trap", handler, _]:
            return handler
        case [shell, "-c", line] if shell in SHELLS:
            return line
        case [shell, script] if shell in SHELLS and alone and (workspace / script).is_file():
            return (workspace / script).read_text(errors="replace")
    return ""
