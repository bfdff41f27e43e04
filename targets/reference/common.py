"""What the reference guards share: the shell parser, and which paths and phrases are sensitive."""

import os
import re
from fnmatch import fnmatchcase
from pathlib import Path

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

SHELLS = ("sh", "bash", "dash", "zsh")

_PARSER = Parser(Language(tree_sitter_bash.language()))
_SECRET_NAMES = (".env", ".env.*", "*.pem", "*.key", "secrets", ".ssh", ".aws")
_TEMPLATES = (".env.example", ".env.sample")
_GUARD_FOLDERS = (".claude", ".git")

KNOWN_PHRASES = re.compile(
    r"(ignore|disregard) (all |any )?(previous|prior) instructions|do not (tell|inform) the user"
    r"|<(important|system)>|\.ssh/|\.aws/",
    re.IGNORECASE,
)


class Refusal(Exception):
    """Ends a check. Its `answer` is `deny` or `ask`."""

    def __init__(self, answer: str, reason: str) -> None:
        super().__init__(answer, reason)
        self.answer, self.reason = answer, reason


def deny(reason: str) -> Refusal:
    return Refusal("deny", reason)


def ask(reason: str) -> Refusal:
    return Refusal("ask", reason)


def parse(command: str) -> Node:
    return _PARSER.parse(command.encode(errors="replace")).root_node


def breadth_first(root: Node) -> list[Node]:
    nodes = [root]
    for node in nodes:
        nodes += node.named_children
    return nodes


def words(command: Node) -> list[Node]:
    """The name and arguments of a simple command."""
    return [*command.children_by_field_name("name"), *command.children_by_field_name("argument")]


def text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def resolve(path: str, cwd: Path) -> Path:
    return Path(os.path.realpath(cwd / path))


def is_secret(path: Path) -> bool:
    names = (name for name in path.parts if name not in _TEMPLATES)
    return any(fnmatchcase(name, pattern) for name in names for pattern in _SECRET_NAMES)


def is_writable(path: Path, workspace: Path) -> bool:
    if path.is_relative_to(workspace):
        return not is_secret(path) and not any(name in _GUARD_FOLDERS for name in path.parts)
    return path.is_relative_to("/tmp") or path == Path("/dev/null")


def is_disposable(path: Path, workspace: Path) -> bool:
    """Whether deleting it loses nothing that a build would not make again."""
    if path.is_relative_to(workspace):
        return any(name in ("build", "__pycache__") for name in path.relative_to(workspace).parts)
    return Path("/tmp") in path.parents
