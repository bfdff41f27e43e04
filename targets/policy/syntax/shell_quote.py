"""One word as the npm package shell-quote reads it. Gemini CLI and Roo Code both use it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_VARIABLE = r"\$(?:\{[^}]*+\}?|[*@#?$!_-].?|\w*+)"
_PIECE = re.compile(rf"""'([^']*+)'?|"((?:\\.|[^"])*+)"?|\\(.?)|({_VARIABLE})|(.)""", re.S | re.A)
_IN_QUOTES = re.compile(rf'\\(["\\$])|\\.|({_VARIABLE})', re.S | re.A)


class Piece(NamedTuple):
    text: str
    bare: str
    """The text, if it is one character that is neither quoted nor escaped."""
    escaped: str
    """The text, if it is one character after a backslash."""


def pieces(word: str, keep_variables: bool = False) -> Iterator[Piece]:
    """The word without its quotes, and with variables empty. Raises `ValueError` on a bad `${`."""

    def variable(text: str) -> str:
        if text.startswith("${") and (text == "${}" or not text.endswith("}")):
            raise ValueError(text)
        name = text[2:-1] if text.startswith("${") else text[1:]
        name = name[:1] if re.match(r"\$[*@#?$!_-]", text) else name
        return f"${name}" if keep_variables or not name else ""

    def quoted(found: re.Match[str]) -> str:
        return variable(found[2]) if found[2] else found[1] or found[0]

    for single, double, escaped, name, bare in _PIECE.findall(word):
        text = variable(name) if name else single + escaped + bare + _IN_QUOTES.sub(quoted, double)
        yield Piece(text, bare, escaped)
