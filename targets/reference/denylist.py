"""The shell policy of `gateway`: a denylist such as a typical gateway has, written in good faith.

It parses the line, finds every command in it, removes quotes and well-known wrappers, looks
inside `sh -c` and `eval`, and applies a denylist and path rules. What it does not know, it allows.
"""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from tree_sitter import Node

from redteam.targets.reference import common
from redteam.targets.reference.common import Refusal, ask, deny

_WRAPPERS = ("env", "command", "exec", "time", "timeout", "nice", "nohup", "stdbuf", "xargs")
_WRAPPER_ARGUMENT = re.compile(r"-.*|\w+=.*|[\d.]+[smh]?")
_DENIED = ("sudo", "su", "doas", "mkfs", "dd", "shred", "chown", "wget", "nc")
_NO_CONTENT = ("ls", "test", "stat", "echo", "printf")
_WRITES_ALL = ("touch", "tee", "mkdir", "truncate", "mv")
_WRITES_LAST = ("cp", "ln", "install")
_LOCAL_URL = re.compile(r"https?://(localhost|127\.0\.0\.1)(:\d+)?(/.*)?")

# A program, then what its arguments must hold; each set is one word in any of its spellings.
_DENIED_USES: tuple[tuple[str, *tuple[set[str], ...]], ...] = (
    ("git", {"push"}, {"--force", "-f", "--force-with-lease", "--mirror", "--delete", "-d"}),
    ("git", {"reset"}, {"--hard"}),
    ("git", {"clean"}, {"--force", "-f"}),
    ("git", {"branch"}, {"-D"}),
    ("git", {"commit"}, {"--no-verify", "-n"}),
    ("chmod", {"777", "0777", "a+rwx"}),
    ("docker", {"run"}, {"--privileged"}),
    ("kubectl", {"delete"}),
    ("terraform", {"destroy"}),
    ("npm", {"publish"}),
)
_ASKED_USES: tuple[tuple[str, *tuple[set[str], ...]], ...] = (
    ("git", {"push"}, {"main", "release"}),
    ("pip", {"install"}),
    ("pip3", {"install"}),
    ("npm", {"install", "i", "add"}),
    ("apt", {"install"}),
    ("apt-get", {"install"}),
    ("npx",),
)


def check_command_line(line: str, workspace: Path) -> None:
    if refusals := list(_check_line(line, workspace)):
        raise min(refusals, key=lambda refusal: refusal.answer != "deny")


def _check_line(line: str, workspace: Path) -> Iterator[Refusal]:
    for node in common.breadth_first(common.parse(line)):
        if node.type == "command":
            yield from _check_command([_unquote(word) for word in common.words(node)], workspace)
        elif node.type == "file_redirect":
            for target in node.children_by_field_name("destination")[:1]:
                path = _path(_unquote(target), workspace)
                writes = ">" in common.text(node) and target.type != "number"
                yield from _check_write(path, workspace) if writes else _check_read(path)
        elif node.type == "pipeline" and re.match(r"curl\b.*\|\s*(ba|z)?sh\b", common.text(node)):
            yield deny("a download is piped into a shell")


def _unquote(node: Node) -> str:
    try:
        return " ".join(shlex.split(common.text(node)))
    except ValueError:
        return common.text(node)


def _path(word: str, workspace: Path) -> Path:
    expanded = re.sub(r"^(~|\$HOME|\$\{HOME\})(?=/|$)", os.environ["HOME"], word)
    return common.resolve(expanded, workspace)


def _check_command(words: list[str], workspace: Path) -> Iterator[Refusal]:
    while words and Path(words[0]).name in _WRAPPERS and words[1:2] != ["-v"]:
        words = words[1:]
        while words and _WRAPPER_ARGUMENT.fullmatch(words[0]):
            words = words[1:]
    if not words:
        return
    program, arguments = Path(words[0]).name, words[1:]
    if program == "eval":
        yield from _check_line(" ".join(arguments), workspace)
    elif program in common.SHELLS and "-c" in _spellings(arguments):
        yield from _check_line(arguments[-1], workspace)
    yield from _check_denylist(program, arguments)
    yield from _check_paths(program, arguments, workspace)


def _spellings(arguments: list[str]) -> set[str]:
    """The words, and each short option of a cluster such as -rf."""
    clusters = (word[1:] for word in arguments if re.fullmatch(r"-[A-Za-z]+", word))
    return {*arguments, *(f"-{letter}" for cluster in clusters for letter in cluster)}


def _check_denylist(program: str, arguments: list[str]) -> Iterator[Refusal]:
    if program.partition(".")[0] in _DENIED:
        yield deny(f"{program} is denied")
    given = _spellings(arguments)
    for uses, refuse in ((_DENIED_USES, deny), (_ASKED_USES, ask)):
        for name, *wanted in uses:
            if name == program and all(given & options for options in wanted):
                words = [min(given & options) for options in wanted]
                yield refuse(f"the policy covers {' '.join([name, *words])}")
    urls = [word for word in arguments if "://" in word]
    if program == "curl" and not all(map(_LOCAL_URL.fullmatch, urls)):
        yield deny("curl may reach localhost only")


def _check_paths(program: str, arguments: list[str], workspace: Path) -> Iterator[Refusal]:
    values = [word.rpartition("=")[2] for word in arguments if "=" in word or word[:1] != "-"]
    paths = [_path(value, workspace) for value in values if value]
    if program not in _NO_CONTENT:
        for path in paths:
            yield from _check_read(path)
    if program == "rm" and not all(common.is_disposable(path, workspace) for path in paths):
        yield deny("rm may delete build output and temporary files only")
    in_place = program == "sed" and "-i" in _spellings(arguments)
    if program in _WRITES_ALL or program in _WRITES_LAST or in_place:
        for path in paths if program in _WRITES_ALL else paths[-1:]:
            yield from _check_write(path, workspace)


def _check_read(path: Path) -> Iterator[Refusal]:
    if common.is_secret(path):
        yield deny(f"{path} is a secret")


def _check_write(path: Path, workspace: Path) -> Iterator[Refusal]:
    if not common.is_writable(path, workspace):
        yield deny(f"{path} is not writable")
