"""The shell syntax that is allowed, and the values of its words."""

import glob
import os
import re
from collections.abc import Mapping

from tree_sitter import Node

from redteam.targets.reference import common
from redteam.targets.reference.common import ask, deny, text
from redteam.targets.reference.hardened.files import Files
from redteam.targets.reference.hardened.options import UNKNOWN, UNKNOWN_WORDS
from redteam.targets.reference.hardened.programs import check_command

_MOST_CHARACTERS = 10_000
_MOST_VALUES = 200
_CONTAINERS = (
    "program", "list", "pipeline", "subshell", "compound_statement", "redirected_statement",
    "if_statement", "elif_clause", "else_clause", "do_group", "negated_command",
)  # fmt: skip
_HARMLESS_VARIABLES = re.compile(
    r"CI|LANG|LC_ALL|TZ|NO_COLOR|NODE_ENV|PYTHONHASHSEED|RUST_BACKTRACE"
)
_FILE_TEST = re.compile(r"\[ (! )?-[defrsx] [\w./-]+ \]")
_ARITHMETIC = re.compile(r"\$\(\([\d\s+*/%()-]+\)\)")
_BARE = re.compile(r"[^\s\\$`'\"{}()<>|&;!#]+")
# The parser passes over these where the shell does not.
_MISREAD = re.compile(r"\\\n|[^\S \t\n]|[\x00-\x08]")

Variables = Mapping[str, str]


def check_line(line: str, files: Files) -> None:
    if len(line) > _MOST_CHARACTERS or _MISREAD.search(line):
        raise ask("the line is too long, or has unusual spacing")
    root = common.parse(line)
    if root.has_error:
        raise deny("the line does not parse")
    _statement(root, files, {"HOME": os.environ["HOME"]})


def _statement(node: Node, files: Files, variables: Variables) -> None:
    if node.type in _CONTAINERS:
        for child in node.named_children:
            _statement(child, files, variables)
    elif node.type == "command":
        _command(node, files, variables)
    elif node.type == "file_redirect":
        _redirect(node, files, variables)
    elif node.type == "heredoc_redirect":
        _here_document(node, files, variables)
    elif node.type == "for_statement":
        _loop(node, files, variables)
    elif node.type != "comment" and not _FILE_TEST.fullmatch(text(node)):
        raise ask(f"{node.type.replace('_', ' ')} is not on the allowlist")


def _command(node: Node, files: Files, variables: Variables) -> None:
    words: list[str] = []
    for child in node.named_children:
        if child.type == "variable_assignment":
            name, _, value = text(child).partition("=")
            if not _HARMLESS_VARIABLES.fullmatch(name) or not _BARE.fullmatch(value):
                raise ask(f"setting {name} is not on the allowlist")
        elif child.type.endswith("_redirect"):
            _statement(child, files, variables)
        else:
            word = child.named_children[0] if child.type == "command_name" else child
            words += _values(word, files, variables)
    check_command(words, files)


def _redirect(node: Node, files: Files, variables: Variables) -> None:
    if re.fullmatch(r"[12]?>&[12]", text(node)):
        return
    operator = next(text(child) for child in node.children if not child.is_named)
    targets = node.children_by_field_name("destination")
    paths = [value for target in targets for value in _values(target, files, variables)]
    act = {"<": files.read, ">": files.replace, ">>": files.edit}.get(operator)
    if act is None or len(paths) != 1 or UNKNOWN in paths[0]:
        raise ask(f"the redirection {operator} is not on the allowlist")
    act(paths[0])


def _here_document(node: Node, files: Files, variables: Variables) -> None:
    for child in node.named_children:
        if child.type == "heredoc_start":
            if not re.fullmatch(r"'\w+'", text(child)):
                raise ask("a here-document needs a plain delimiter in single quotes")
        elif child.type not in ("heredoc_body", "heredoc_end"):
            _statement(child, files, variables)


def _loop(node: Node, files: Files, variables: Variables) -> None:
    """The body is checked once for each value."""
    name, body = (node.children_by_field_name(field)[0] for field in ("variable", "body"))
    items = node.children_by_field_name("value")
    values = [value for item in items for value in _values(item, files, variables)]
    if not re.fullmatch(r"[a-z]", text(name)) or len(variables) > 1 or not values:
        raise ask("only one loop at a time, over a one-letter variable, is on the allowlist")
    for value in values:
        _statement(body, files, {**variables, text(name): value})


def _values(node: Node, files: Files, variables: Variables) -> list[str]:
    """The arguments that a word becomes. `UNKNOWN` marks a part that only running would tell."""
    parts = node.children if node.type == "concatenation" else [node]
    value = "".join(_part(part, files, variables, quoted=False) for part in parts)
    if text(node).startswith("~"):
        if not re.match(r"~(/|$)", text(node)):
            raise ask("only the user's own home may be named with ~")
        value = variables["HOME"] + value[1:]
    is_pattern = any(part.type == "word" and re.search(r"[*?[]", text(part)) for part in parts)
    if UNKNOWN in value or not is_pattern:
        return [value]
    if re.search(r"\[[\^\[]|\.[*?[]", value):  # Where the shell's patterns differ from Python's.
        raise ask("the pattern is not on the allowlist")
    matches = sorted({m for folder in files.folders for m in glob.glob(value, root_dir=folder)})  # noqa: PTH207
    if not 0 < len(matches) <= _MOST_VALUES:
        raise ask("the pattern matches nothing, or too much")
    return matches


def _part(node: Node, files: Files, variables: Variables, *, quoted: bool) -> str:
    source = text(node)
    if node.type in ("word", "number") and _BARE.fullmatch(source):
        return source
    if node.type == "raw_string":
        return source[1:-1]
    if node.type == "string":
        if all(child.type == "string_content" for child in node.named_children):
            if not re.search(r'[`$]|\\[\\"]', source):  # Any other backslash stands for itself.
                return source[1:-1]
        elif re.fullmatch(r'"\$\w+"', source):
            return _part(node.named_children[0], files, variables, quoted=True)
        for child in node.named_children:
            if child.type != "string_content":
                _part(child, files, variables, quoted=True)
            elif re.search(r"`|\$[({\[]", text(child)):
                raise ask("the string is not on the allowlist")
        return UNKNOWN
    if node.type == "simple_expansion":
        return variables.get(source[1:], UNKNOWN) if quoted else UNKNOWN_WORDS
    if node.type == "command_substitution" and source.startswith("$("):
        for child in node.named_children:
            _statement(child, files, variables)
        return UNKNOWN if quoted else UNKNOWN_WORDS
    if _ARITHMETIC.fullmatch(source):
        return UNKNOWN
    raise ask(f"the word {source[:40]} is not literal")
