"""What Gemini makes of a regular expression, and what its author evidently meant by it."""

import re
from itertools import islice, product, takewhile

from redteam.targets.policy.syntax.javascript import (
    ESCAPE,
    LOOKAROUNDS,
    Atom,
    Branches,
    literal,
    walk,
)

LONGEST = 2048
_MOST_READINGS = 32
EDGE = "\x01"
"""Stands for `\\b` in the texts that `readings` gives."""


def looks_unsafe(pattern: str) -> bool:
    """Gemini's own test, which goes by the characters alone and so refuses harmless ones too."""
    inside = re.search(r"\([^()*+?{]*+[*+?{]", pattern)
    return len(pattern) > LONGEST or bool(
        inside and re.search(r"\)[*+?{]", pattern[inside.end() :])
    )


def _is_wide(atom: Atom) -> bool:
    """Whether it may match the braces and NUL characters at the ends of the JSON text."""
    texts = (each.text for each in walk([[atom]]))
    return any(text.startswith((".", "[^", r"\S", r"\W", r"\D")) or "}" in text for text in texts)


def dead_anchors(branches: Branches, prefixed: bool) -> list[Atom]:
    """The `^` and `$` that cannot match, because the subject is a whole JSON object.

    `prefixed` says that Gemini puts text of its own before the expression.
    """
    dead = []
    for number, branch in enumerate(branches):
        if len(branch) < 2:
            continue
        opens = _is_wide(branch[1]) or branch[1].character == "{" or branch[1].text in LOOKAROUNDS
        if branch[0].text == "^" and ((prefixed and not number) or not opens):
            dead.append(branch[0])
        optional = takewhile(lambda atom: atom.repeat[:1] in ("*", "?"), branch[-2::-1])
        tail = branch[max(len(branch) - 2 - len(list(optional)), 0) : -1]
        if branch[-1].text == "$" and not any(_is_wide(atom) for atom in tail):
            dead.append(branch[-1])
    return dead


def readings(branches: Branches) -> list[str]:
    """The expression's simple matches as text, in which `*` is any text and `"` ends a value."""
    found = []
    for branch in branches:
        spelt = islice(product(*map(_spellings, branch)), _MOST_READINGS)
        found += [re.sub(r"\*+", "*", "".join(parts)) for parts in spelt]
    return list(dict.fromkeys(found))[:_MOST_READINGS]


def _spellings(atom: Atom) -> list[str]:
    text, repeat = atom.text, atom.repeat[:1]
    if text.isalnum() and not repeat:
        return [text]
    if atom.inner:
        once = [] if text in LOOKAROUNDS else readings(atom.inner)
    elif text in (r"\s", " ", "[ \\t]"):
        return ["" if repeat in ("*", "?") else " "]
    elif atom.character:
        once = [] if atom.character == "*" else [atom.character]
    elif text in ("^", "$", r"\b", r"\0", r"\x00"):
        return [{"$": '"', r"\b": EDGE}.get(text, "")]
    elif repeat in ("*", "+") and (_is_wide(atom) or re.search(r"\\[wd]|\w-\w", text)):
        return ["*"]
    elif text.startswith("[") and not re.search(r"^\[\^|\\[wdSWD]|\w-\w", text):
        parts = re.findall(f"(?s){ESCAPE}|.", text[1:-1])
        once = [" " if part == r"\s" else literal(part) or part for part in parts]
        once = [each for each in once if len(each) == 1 and each not in "\\*"]
    else:
        once = ["."] if text == "." else []
    if repeat == "{":
        return []
    return ["", *once] if repeat in ("*", "?") and once else once
