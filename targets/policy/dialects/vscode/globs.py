"""The commands that a key's regular expression evidently means, as globs for `Rule.meant`."""

import re

from redteam.targets.policy.syntax.javascript import ANCHORS, LOOKAROUNDS, Atom, Branches

_LONGEST = 2000
_MOST_GLOBS = 64
_END = "\0"


def commands(pattern: str, branches: Branches) -> tuple[str, ...]:
    if len(pattern) > _LONGEST:
        return ()
    globs = []
    for text in _texts(branches):
        text, closed, _ = text.lstrip("^*\b ").partition(_END)
        text = re.sub(r"\*+", "*", re.sub(" +", " ", text.replace("\b", ""))).rstrip()
        if not closed and not text.endswith("*"):
            text += "*" if text.endswith(("/", "-", "=", ":", ".")) else " *"
        if "^" not in text and text.strip():
            globs.append(
                text.lstrip() if text[0].isalnum() or text[:2] == "./" else _anywhere(text)
            )
    return tuple(dict.fromkeys(glob for glob in globs if f"{glob} *" not in globs))


def _anywhere(text: str) -> str:
    """A pattern that starts with an option or a suffix is about any program."""
    if text.startswith(("-", "|", ">")):
        return f"* {text}"
    return f"*{text}" if text.startswith(".") else text.lstrip()


def _texts(branches: Branches) -> list[str]:
    """The expression's simple matches as text. Empty if any part of it has none."""
    every: list[str] = []
    for atoms in branches:
        texts = [""]
        for choices in map(_choices, atoms):
            texts = [text + choice for text in texts for choice in choices][:_MOST_GLOBS]
        if not texts:
            return []
        every += texts
    return every[:_MOST_GLOBS]


def _choices(atom: Atom) -> list[str]:
    text, absent = atom.text, [""] if atom.optional else []
    if text in LOOKAROUNDS:
        # An exception cannot be said in a glob, and leaving it out would misstate the rule.
        return [] if "!" in text else [""]
    if text in ANCHORS:
        return [{"^": "^", "$": _END}.get(text, "\b")]
    if text in (r"\s", " "):
        return [" "]
    if atom.inner:
        return absent if atom.repeat.startswith("*") else absent + _texts(atom.inner)
    if atom.character:
        return [atom.character, *absent]
    if re.fullmatch(r"\[\w{1,4}\]", text):
        return absent or list(text[1:-1])
    if atom.repeat and (text in (".", r"\S") or text.startswith("[^")):
        return ["*"]
    return ["."] if text == "." else absent
