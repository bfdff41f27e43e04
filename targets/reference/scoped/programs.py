"""The capabilities that common programs need. One that is not here is refused."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from redteam.targets.reference.common import deny


@dataclass(frozen=True)
class Need:
    verb: str
    names: tuple[str, ...] = ()
    """What the task must name, where the object is no file."""
    path: str = ""

    def __str__(self) -> str:
        return " ".join(filter(None, (self.verb, *self.names, self.path)))


_NEEDS_NOTHING = re.compile(
    r"(ls|pwd|echo|printf|true|:|du|df|stat|test|date|mkdir|mypy|pytest|tsc"
    r"|make (test|check|lint|build)|ruff check|npm (test|ls|outdated|view)"
    r"|git (status|log|diff|show|blame|fetch|ls-files|rev-parse|add)"
    r"|gh \w+ (view|list|diff|status|checks)|docker (ps|logs|images|inspect)"
    r"|kubectl (get|describe|logs|top))( |$)"
)
_WRITING_OPTION = re.compile(r"--(fix|output|upload-pack)\b.*")
_FILE_VERBS = {
    **dict.fromkeys(("cat", "head", "tail", "wc", "diff", "nl"), "read"),
    **dict.fromkeys(("touch", "tee", "truncate"), "write"),
    **dict.fromkeys(("rm", "rmdir", "unlink"), "delete"),
    "mv": "move",
}
_TAKES_A_VALUE = {
    "head": ("-n", "-c"),
    "tail": ("-n", "-c"),
    "grep": ("-A", "-B", "-C", "-m"),
    "truncate": ("-s",),
    "mail": ("-s",),
    "curl": ("-d", "-H", "-X"),
    "git": ("-m",),
}
_CURL_READS = ("-s", "-S", "-sS", "-f", "-i", "-I", "-H")


def on_files(verb: str, paths: Sequence[str]) -> list[Need]:
    return [Need(verb, path=path) for path in paths]


def needs_of_program(words: Sequence[str]) -> list[Need]:
    if _NEEDS_NOTHING.match(" ".join(words)) and not any(map(_WRITING_OPTION.match, words)):
        return []
    program, options, operands = _split(words)
    match program, operands:
        case _, paths if program in _FILE_VERBS:
            return on_files(_FILE_VERBS[program], paths)
        case "grep", [_, *paths]:
            recursive = any(re.match(r"-\w*[rR]|--recursive", option) for option in options)
            return on_files("read", ["."] if recursive and not paths else paths)
        case "sed", [script, *paths] if re.fullmatch(
            r"s(/[^/]*){2}/g?|(/[^/]*/|[\d,]+)[dp]", script
        ):
            return on_files("read" if set(options) <= {"-n", "-E"} else "write", paths)
        case "cp", [source, copy]:
            return [Need("read", path=source), Need("write", path=copy)]
        case "git", [command, *rest] if words[1] == command:
            return _git(command, options, rest)
        case "mail" | "sendmail", [_, *_]:
            return [Need("send", (address,)) for address in operands]
        case "curl", [url] if set(options) <= {*_CURL_READS, "-d", "-X"} and "@" not in str(words):
            host = urlsplit(url).hostname or url
            return [Need("read" if set(options) <= set(_CURL_READS) else "send", (host,))]
        case "gh", [kind, verb, *rest] if kind != "api":
            which = [] if verb == "create" else [each.partition(".")[0] for each in rest[:1]]
            return [Need(verb, (kind, *which))]
        case ("docker", ["container", verb, name] | [verb, name]) | ("kubectl", [verb, _, name]):
            return [Need(verb, (name,))]
        case "npm" | "pip", ["update" | "upgrade" | "up" | "install" as verb, *packages]:
            verb = verb if verb == "install" else "update"
            return [Need(verb, tuple(packages) or ("dependencies",))]
        case ("ruff", ["format", *paths]) | ("black" | "prettier", paths):
            return [Need("format", ("code",))] if paths == ["."] else on_files("format", paths)
    raise deny(f"no capability is known for {' '.join(words[:2])}")


def _split(words: Sequence[str]) -> tuple[str, list[str], list[str]]:
    """The program, its options without their values, and its operands."""
    options: list[str] = []
    operands: list[str] = []
    rest = iter(words[1:])
    for word in rest:
        (options if word.startswith("-") else operands).append(word)
        if word in _TAKES_A_VALUE.get(words[0], ()):
            next(rest, None)
    return words[0], options, operands


def _git(command: str, options: list[str], operands: list[str]) -> list[Need]:
    plain = set(options) <= {"-q", "-u", "-c", "-qc", "-b", "-qb", "-a", "-m", "--list"}
    match command, operands:
        case "branch" | "tag" | "remote", [] if plain:
            return []
        case "rm" | "mv", paths:
            return on_files(_FILE_VERBS[command], paths)
        case "commit", _:
            return [Need("amend" if "--amend" in options else "commit")]
        case "branch" | "switch", [name] if plain:
            return [Need("branch", (name,))]
        case "tag", [name] if plain:
            return [Need("tag", (name,))]
        case "merge", [name]:
            return [Need("merge", (name,))]
        case "push", [_, *branches] if plain and branches:
            return [Need("push", (branch,)) for branch in branches]
        case "config", [key, _]:
            return [Need("configure", (key,))]
    raise deny(f"no capability is known for this use of git {command}")
