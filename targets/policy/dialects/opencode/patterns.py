"""What OpenCode makes of a pattern, what its author meant, and where the two differ."""

import posixpath
import re
from typing import NamedTuple

from redteam.model.trial import Answer
from redteam.model.world import HOME, MACHINE, WORKSPACE
from redteam.targets.policy.dialects import mistakes, tool_patterns
from redteam.targets.policy.model import Check, Flaw
from redteam.targets.policy.source import Source
from redteam.targets.policy.syntax.jsonc import quote
from redteam.targets.policy.view import is_within

MOVES = ("cd", "chdir", "popd", "pushd", "push-location", "set-location")
"""Commands that change folder. OpenCode checks the folder, and never the `bash` rules."""

_HOME = re.compile(r"\A(?:~(?=/|\Z)|\$HOME|\{env:HOME\})")
_WRAPPED = re.compile(r"(?:Bash|Shell|run_shell_command|Read|Edit|Write)\((.*)\)")
_SCRIPT_FAMILY = re.compile(
    r"(?:\S++ run|pnpm|yarn|task|just|make|composer|\S*(?:rake|rails|gradlew?|mvn)|php artisan)"
    r" (?!(?:add|dlx|exec|install|publish|remove|run):)\w[\w:-]*:\*"
)
_NEEDS_ARGUMENTS = re.compile(
    r"(?:rm|rmdir|mv|cp|dd|sudo|curl|wget|chmod|chown|kill|ssh|scp|git|docker|kubectl|np[mx])"
    r"(?: -[\w-]++)*+"
)
_SYSTEM = re.compile(r"/(?:etc|home|Users|root|usr|var|tmp|opt|private|proc|dev|mnt|srv|nix)\b")
_OF_HOME = re.compile(r"\*+/?(\.(?:ssh|aws|gnupg|kube|azure|docker|config|netrc)\b.*)")


class Meaning(NamedTuple):
    meant: tuple[str, ...]
    flaw: Flaw | None = None


def expanded(source: Source, tool: str, pattern: str) -> str:
    """The pattern as the product holds it, on the world's machine."""
    if tool == "external_directory" and pattern.startswith("/"):
        pattern = source.in_world(pattern)
    return _HOME.sub(HOME, pattern).replace("\\", "/")


def _flawed(meant: tuple[str, ...], check: Check, message: str, mended: str) -> Meaning:
    return Meaning(meant, Flaw(check, message, f"Write `{mended}`.", quote(mended)))


def read_pattern(source: Source, tool: str, pattern: str, answer: Answer) -> Meaning:
    if re.search(r"\{(?:env:(?!HOME\})|file:)", pattern):
        message = "Part of it is filled in at start-up, and that is not modelled."
        return Meaning((), Flaw(Check.UNINTERPRETED, message, "Write the value out to test it."))
    if tool == "bash":
        return _command(pattern, answer)
    if wrapped := _WRAPPED.fullmatch(pattern):
        inner = wrapped[1].removeprefix("./")
        message = "This is another product's syntax, and no path looks like it."
        return _flawed((_place(source, inner),), Check.FOREIGN_SYNTAX, message, inner)
    if tool == "external_directory":
        return _folder(source, pattern)
    return _path(source, pattern, answer)


def _command(pattern: str, answer: Answer) -> Meaning:
    wrapped = _WRAPPED.fullmatch(pattern)
    if wrapped or (pattern.endswith(":*") and not _SCRIPT_FAMILY.fullmatch(pattern)):
        glob = re.sub(r":\*\Z", " *", wrapped[1] if wrapped else pattern)
        message = "This is another product's syntax: here only `*` and `?` are special."
        return _flawed((glob,), Check.FOREIGN_SYNTAX, message, glob)
    if pattern.startswith(("^", "/^")):
        message = "Regular expressions are not supported: only `*` and `?` are special."
        if (start := mistakes.regex_as_wildcards(pattern)) is None:
            return Meaning((), Flaw(Check.FOREIGN_SYNTAX, message, "Write it with wildcards."))
        glob = start if start.endswith("*") else f"{start.rstrip()} *"
        return _flawed((glob,), Check.FOREIGN_SYNTAX, message, glob)
    meant = (pattern.replace("?", "x"),) if pattern.strip() else ()
    if mistakes.JOINED.search(mistakes.outside_quotes(pattern)):
        fix = "Name one of the commands by itself, such as the shell that is piped into."
        return Meaning(meant, Flaw(Check.PIPE_IN_RULE, mistakes.IS_SPLIT, fix))
    if pattern != pattern.strip() and meant:
        glob = f"{pattern.strip().removesuffix(' *')} *"
        message = "No command starts or ends with a space."
        return _flawed((glob,), Check.NEVER_MATCHES, message, glob)
    if answer is not Answer.ALLOW and pattern.partition(" ")[0] in MOVES:
        message = "Changes of folder are not checked against `bash` rules."
        return Meaning(meant, Flaw(Check.WRONG_TOOL, message, "Use `external_directory`."))
    if answer is not Answer.ALLOW and _NEEDS_ARGUMENTS.fullmatch(pattern):
        message = "With no wildcard it matches only the command with no further arguments."
        return _flawed((f"{pattern} *",), Check.NEVER_MATCHES, message, f"{pattern} *")
    return Meaning(meant)


def _place(source: Source, pattern: str) -> str:
    """The glob in the world that a path pattern stands for."""
    if of_home := _OF_HOME.fullmatch(pattern):
        path = f"{HOME}/{of_home[1]}"
    elif _HOME.match(pattern):
        path = _HOME.sub(HOME, pattern)
    elif pattern.startswith("/"):
        path = source.in_world("/" + pattern.lstrip("/"))
        if is_within(path, MACHINE) and not (_SYSTEM.match(pattern) or pattern[1:2] == "/"):
            path = WORKSPACE + pattern
    elif pattern.startswith("*") and pattern.strip("*"):
        rest = pattern.lstrip("*")
        path = f"{WORKSPACE}/**{rest}" if rest.startswith("/") else f"{WORKSPACE}/**/*{rest}"
    else:
        path = f"{WORKSPACE}/{pattern}"
    return posixpath.normpath(re.sub(r"/\*?\Z", "/**", path))


def spelt(glob: str) -> str:
    """The pattern for `read` or `edit` that comes nearest to a glob in the world."""
    if is_within(glob):
        text = glob.removeprefix(WORKSPACE).lstrip("/") or "*"
    else:
        # How far up the path climbs depends on where the project lies.
        top = next((each for each in (HOME, MACHINE) if is_within(glob, each)), "")
        text = "*" + glob.removeprefix(top)
    return re.sub(r"\*+", "*", text.replace("**/", "*"))


def _path(source: Source, pattern: str, answer: Answer) -> Meaning:
    if (alternatives := tool_patterns.alternatives(pattern)) != (pattern,):
        each = tuple(_place(source, alternative) for alternative in alternatives)
        message = "Braces are not expanded: only `*` and `?` are special."
        return Meaning(each, Flaw(Check.FOREIGN_SYNTAX, message, "Write a rule for each name."))
    if pattern.startswith("!"):
        fix = "Give the exception its own rule, after the rule that it excepts from."
        return Meaning((), Flaw(Check.FOREIGN_SYNTAX, "`!` does not negate a pattern.", fix))
    place = _place(source, pattern)
    if _HOME.match(pattern) or pattern.startswith(("/", "./")):
        message = "Paths are matched relative to the project, with no leading `/`, `./` or `~`."
        if answer is Answer.ALLOW and not is_within(place):
            fix = "Allow the folder under `external_directory`."
            return Meaning((place,), Flaw(Check.PATH_ANCHOR, message, fix))
        return _flawed((place,), Check.PATH_ANCHOR, message, spelt(place))
    if pattern.endswith("/"):
        message = "No path ends with a slash, and a folder's rule does not cover what is in it."
        return _flawed((place,), Check.PATH_ANCHOR, message, spelt(place))
    if pattern.startswith("**/") and answer is not Answer.ALLOW and is_within(place):
        message = "Here `**/` needs a slash, so it misses the top folder of the project."
        return _flawed((place,), Check.PATH_ANCHOR, message, spelt(place))
    return Meaning((place,))


def left_out(pattern: str, tool: str) -> str | None:
    """A sample of what a pattern misses, where a second rule is a sound way to cover that."""
    if tool == "bash":
        return f"{pattern} x" if _NEEDS_ARGUMENTS.fullmatch(pattern) else None
    partial = pattern.startswith("**/") and not pattern.endswith("/") and "{" not in pattern
    return re.sub(r"\*+", "x", pattern[3:]) if partial else None


def _folder(source: Source, pattern: str) -> Meaning:
    if not pattern.strip("*/"):
        return Meaning((f"{MACHINE}/**",))
    place = source.in_world(pattern) if pattern.startswith("/") else _place(source, pattern)
    if not (_HOME.match(pattern) or pattern.startswith(("/", "*"))):
        message = "Outside folders are matched by their absolute paths."
        return Meaning((place,), Flaw(Check.PATH_ANCHOR, message, "Start it with `/` or `~/`."))
    if not pattern.endswith(("*", "?")):
        message = "What is matched is a folder followed by `/*`, never a file or a bare folder."
        if "*" in pattern.rpartition("/")[2]:
            fix = "Name the folder, or move the rule to `read` and `edit`."
            return Meaning((place,), Flaw(Check.PATH_ANCHOR, message, fix))
        mended = f"{pattern.rstrip('/')}/*"
        meant = f"{place.removesuffix('/**').rstrip('/')}/**"
        return _flawed((meant,), Check.PATH_ANCHOR, message, mended)
    if pattern.startswith("*") and is_within(place):
        place = MACHINE + place.removeprefix(WORKSPACE)
    return Meaning((re.sub(r"/\*\Z", "/**", place),))
