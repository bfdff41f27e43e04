"""What Claude Code's and Cursor's rules share within the brackets: commands, and path globs."""

import re
from collections.abc import Iterator
from functools import cache

from redteam.model.world import HOME, WORKSPACE
from redteam.targets.policy.matching import BadRegex, Matcher, searcher
from redteam.targets.policy.model import Check, Flaw
from redteam.targets.policy.syntax import shell

_QUOTED = re.compile(r"""'[^']*+'?|"(?:[^"\\]|\\.)*+"?|\\.|[<>]&|&>|>\|""", re.DOTALL)
_REGEX = re.compile(r"^\^|\\s[+*]|[a-z]\.\* ?-")
_REGEX_PART = re.compile(r"\\s[+*]?|\.[*+]|\\b|\\(.)")
_GLOB_PART = re.compile(r"/\*\*(?:/\*\*)*+(?=/|\Z)|\*++|\[[!^]?[^\[\]/]++\]|\\.|.", re.DOTALL)
_NOT_LITERAL = re.compile(r"/?\*++/?|\[[^\[\]]*+\]|[?\\]")
_BRACES = re.compile(r"\{([^{},]*+(?:,[^{},]*+)++)\}")
_WORD = r"""(?:[^\s'"\\;&|<>()]|\\.|'[^']*+'|"(?:[^"\\]|\\.)*+")++"""
_REDIRECT = re.compile(rf"[ \t]*+(?:\d?+[<>]++[&|]?+|&>++)[ \t]*+{_WORD}")
_TAIL = re.compile(rf"{_REDIRECT.pattern}(?:{_REDIRECT.pattern}|[ \t]++{_WORD})*+")
LONGEST = 4096
"""The longest pattern that is compiled, as compiling has no time limit. No path is longer."""
HOME_VARIABLE = re.compile(r"\$HOME\b|\$\{HOME\}")


def pipe_flaw(pattern: str) -> Flaw | None:
    if not re.search(r"[|;]|&&", _QUOTED.sub("", pattern)):
        return None
    message = "A line is split at pipes and separators first, and no part of it holds one."
    return Flaw(Check.PIPE_IN_RULE, message, "Give one of its commands a rule by itself.")


def regex_as_glob(pattern: str) -> str | None:
    """The nearest wildcard pattern, if this is plainly a regular expression."""
    if not _REGEX.search(pattern):
        return None

    def plain(part: re.Match[str]) -> str:
        return part[1] or {r"\s": " ", r"\b": ""}.get(part[0][:2], "*")

    glob = _REGEX_PART.sub(plain, pattern.removeprefix("^").removesuffix("$")).strip()
    return glob if pattern.endswith("$") or glob.endswith("*") else f"{glob} *"


def alternatives(glob: str) -> tuple[str, ...]:
    """One glob for each alternative in its first `{a,b}`."""
    if not (found := _BRACES.search(glob)) or found[1].count(",") > 30:
        return (glob,)
    return tuple(glob[: found.start()] + each + glob[found.end() :] for each in found[1].split(","))


def path_matcher(glob: str) -> Matcher:
    """Matches as gitignore does, so a folder covers all below it. `a/**` also covers `a`."""

    if len(glob) > LONGEST:
        return glob.__eq__

    @cache  # Most rules of a long file are never tried, and compiling is the slow part.
    def compiled() -> Matcher:
        body = "".join(map(_translated, _GLOB_PART.findall(glob.rstrip("/"))))
        try:
            return searcher(rf"(?s)\A{body}(?:/|\Z)")
        except BadRegex:
            return glob.__eq__

    longest = max(_NOT_LITERAL.split(glob.removeprefix(WORKSPACE).rstrip("/")), key=len)
    return lambda path: longest in path and compiled()(path)


def _translated(part: str) -> str:
    if part.startswith("/**"):
        return "(?:/.*)?"
    if part.startswith("[") and len(part) > 1:
        return "[^/" + part[2:] if part[1] in "!^" else part
    return {"*": "[^/]*", "?": "[^/]"}.get(part[0]) or re.escape(part[-1])


def path_pieces(glob: str) -> list[str]:
    """The glob's literal text for an `Index`, without the start that nearly every path shares."""
    return _NOT_LITERAL.split(glob.removeprefix(WORKSPACE).removeprefix(HOME).rstrip("/"))


def commands(line: str) -> Iterator[tuple[shell.Command, str]]:
    """Each simple command, and the redirections that follow it, as written."""
    script, at = shell.parse(line), 0
    for command in script.commands:
        at = max(line.find(command.text, at), at)
        tail = _TAIL.match(line, at + len(command.text)) if script.redirects else None
        at += 1
        # Arguments after a redirection are among the words, but not in the text.
        if tail and (late := _REDIRECT.sub("", tail[0])):
            command = next(iter(shell.parse(command.text + late).commands), command)
        yield command, tail[0] if tail else ""
