"""The structure of a JavaScript regular expression. `javascript_matcher` runs one."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from redteam.targets.policy.matching import BadRegex, Unsupported
from redteam.targets.policy.source import MOST_DEPTH

ANCHORS = ("^", "$", r"\b", r"\B")
LOOKAROUNDS = ("(?=", "(?!", "(?<=", "(?<!")
ESCAPE = r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|c[A-Za-z]|.)"
UNICODE_ESCAPE = (
    r"\\(?:u\{[0-9a-fA-F]++\}|[pP]\{[\w=]++\}|u(?i:d[89ab][0-9a-f]{2})\\u(?i:d[c-f][0-9a-f]{2}))"
)
"""The escapes that need the flag `u` or `v`: a code point, a property and a surrogate pair."""

_NAME = r"<(?!\d)[\w$]++>"
_TOKEN = (
    r"(?P<repeat>(?:[*+?]|\{(?P<least>[0-9]++)(?:,(?P<most>[0-9]*+))?\})\??)"
    rf"|\((?:\?(?:[:=!]|<[=!]|{_NAME}|(?P<modifiers>[ims-]++):))?"
    rf"|\[(?:[^\]\\]|\\.)*+\]|\\(?:k{_NAME}|[0-9]++)|{ESCAPE}|."
)


class TooDeep(Unsupported):
    """Its groups nest deeper than any policy may."""


class Atom(NamedTuple):
    """A character, an escape, a class, an anchor or a group, with the repeat that follows it."""

    text: str
    """The atom as written. For a group, this is only its opening, such as `(?:`."""
    at: int
    inner: "Branches"
    """What a group holds."""
    repeat: str = ""

    @property
    def character(self) -> str:
        return literal(self.text)

    @property
    def optional(self) -> bool:
        return self.repeat.startswith(("*", "?", "{0"))


Branches = list[list[Atom]]
"""The alternatives between which `|` stands."""


def literal(text: str) -> str:
    """The character that a plain character or an escaped sign stands for. Otherwise empty."""
    if len(text) == 1:
        return "" if text in "^$.(" else text
    return text[1] if len(text) == 2 and text[0] == "\\" and not text[1].isalnum() else ""


def is_unicode(flags: str) -> bool:
    return "u" in flags or "v" in flags


def parse(pattern: str, flags: str = "") -> Branches:
    """Raises `BadRegex` for a fault in the groups or repeats. Escapes are not checked here."""
    if len(set(flags)) < len(flags) or {"u", "v"} <= set(flags):
        raise BadRegex(f"`{flags}` is no valid set of flags")
    unicode = is_unicode(flags)
    unrepeatable = (*ANCHORS, *(LOOKAROUNDS if unicode else ("(?<=", "(?<!")))
    open_groups: list[Branches] = [[[]]]
    for token in re.finditer(f"{UNICODE_ESCAPE}|{_TOKEN}" if unicode else _TOKEN, pattern, re.S):
        text, atoms = token[0], open_groups[-1][-1]
        if token["repeat"]:
            if not atoms or atoms[-1].repeat or atoms[-1].text in unrepeatable:
                raise BadRegex(f"`{text}` has nothing to repeat")
            if token["most"] and float(token["most"]) < float(token["least"]):
                raise BadRegex(f"the numbers in `{text}` are out of order")
            atoms[-1] = atoms[-1]._replace(repeat=text)
        elif text == "|":
            open_groups[-1].append([])
        elif text == ")":
            if len(open_groups) == 1:
                raise BadRegex("a `)` closes nothing")
            open_groups.pop()
        elif text in ("[", "\\"):
            raise BadRegex(f"a `{text}` is left unfinished")
        elif text[0] == "(":
            if token["modifiers"]:
                raise Unsupported(f"only newer versions of JavaScript take `{text}`")
            if len(open_groups) > MOST_DEPTH:
                raise TooDeep(f"it is nested over {MOST_DEPTH} deep")
            open_groups.append([[]])
            atoms.append(Atom(text, token.start(), open_groups[-1]))
        else:
            atoms.append(Atom(text, token.start(), []))
    if len(open_groups) > 1:
        raise BadRegex("a `(` is never closed")
    return open_groups[0]


def walk(branches: Branches) -> Iterator[Atom]:
    """Every atom at any depth, in the order written."""
    for atoms in branches:
        for atom in atoms:
            yield atom
            if atom.inner:
                yield from walk(atom.inner)


def required(branches: Branches) -> tuple[str, ...]:
    """Pieces of text that every match holds."""
    if len(branches) > 1:
        return ()
    pieces = [""]
    for atom in branches[0]:
        character = atom.character
        if not atom.optional:
            pieces[-1] += character
        if atom.repeat or not character:
            pieces.append("")
    return tuple(filter(None, pieces))
