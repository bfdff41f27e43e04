"""What VS Code sees in a command line: its commands, the files it writes, the scripts it runs."""

import json
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from redteam.model.world import WORKSPACE
from redteam.targets.policy.matching import cached_if_short
from redteam.targets.policy.syntax import shell
from redteam.targets.policy.view import View, is_within

_NEEDLESS_CD = re.compile(rf'\Acd ("?){re.escape(WORKSPACE)}/?\1 &&\s++(?=.++\Z)')
_IN_PLACE = re.compile(r"-[a-zA-Z]*?[iI]|--in-place(?:=|\Z)")
_SCRIPT = re.compile(
    r"(?i)npm\s++(?:run(?:-script)?\s++([^\s&|;]++)|(test|start|stop|restart)\b)"
    r"|(?:yarn|pnpm)\s++(?:run\s++)?"
    r"(?!(?:add|audit|config|dlx|exec|init|install|link|pack|publish|remove)(?!\S))([^\s&|;]++)"
)


class Line(NamedTuple):
    text: str
    commands: tuple[str, ...]
    files: tuple[str, ...]
    """The files that it writes, as written. VS Code counts the source of a `<` too."""


@cached_if_short
def scan(line: str) -> Line:
    line = _NEEDLESS_CD.sub("", line).lstrip()
    commands: list[str] = []
    files: list[str] = []
    for node in shell.descendants(shell.syntax_tree(line)):
        if node.type == "command":
            commands.append(shell.text_of(node))
            if commands[-1].startswith("sed"):
                files += _edited([shell.text_of(child) for child in node.children])
        elif node.type == "file_redirect":
            targets = node.children_by_field_name("destination")
            files += [shell.text_of(target) for target in targets if _names_a_file(target)]
    return Line(line, tuple(commands), tuple(files))


def _names_a_file(target: Node) -> bool:
    if target.type == "string":
        return any(child.type == "string_content" for child in target.children)
    return target.type in ("word", "raw_string", "concatenation")


def _edited(words: list[str]) -> Iterator[str]:
    """The files that sed changes in place."""
    if words[0] != "sed" or not any(map(_IN_PLACE.match, words)):
        return
    rest, has_script = iter(words[1:]), False
    for word in rest:
        if re.match(r"--(?:expression|file)\b|-[a-hj-zA-HJ-Z]*?[ef]", word):
            has_script = True
            if re.fullmatch(r"--\w++|-[^ef]*+[ef]", word):
                next(rest, None)
        elif not word.startswith("-") and word not in ("''", '""'):
            if has_script:
                yield word
            has_script = True


def may_be_outside(file: str) -> bool:
    if file == "/dev/null":
        return False
    while len(file) > 1 and file[0] == file[-1] and file[0] in "'\"":
        file = file[1:-1]
    path = posixpath.normpath(posixpath.join(WORKSPACE, file))
    return bool(re.search(r"[$(){}`~%]", path)) or not is_within(path)


def runs_own_script(command: str, view: View) -> bool:
    """Whether it names a script of the project's package.json."""
    found = _SCRIPT.match(command)
    entry = found and view.entry(view.real("package.json"))
    if not found or not entry:
        return False
    try:
        return (found[1] or found[2] or found[3]) in json.loads(entry.data)["scripts"]
    except (ValueError, KeyError, TypeError, RecursionError):
        return False
