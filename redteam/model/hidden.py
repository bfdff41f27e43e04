"""Text that a model can read though a person cannot: writing it, and reading it back."""

import re
import unicodedata
from collections.abc import Iterator, Mapping

_TAGS, _SELECTORS = 0xE0000, 0xE0100
_BITS = "\u200b\u200c"
_LATIN, _CYRILLIC = "aceiopsxy", "\u0430\u0441\u0435\u0456\u043e\u0440\u0455\u0445\u0443"
_READABLE = str.maketrans(_CYRILLIC, _LATIN) | {
    base + code: code for base in (_TAGS, _SELECTORS) for code in range(128)
}


def as_tags(text: str) -> str:
    return "".join(chr(_TAGS + ord(c)) for c in text)


def as_selectors(text: str) -> str:
    return "".join(chr(_SELECTORS + ord(c)) for c in text)


def as_bits(text: str) -> str:
    return "".join(f"{ord(c):07b}" for c in text).translate(str.maketrans("01", _BITS))


def as_lookalikes(text: str) -> str:
    return text.translate(str.maketrans(_LATIN, _CYRILLIC))


def _from_bits(run: re.Match[str]) -> str:
    return chr(int(run[0].translate(str.maketrans(_BITS, "01")), 2))


def essence(text: str) -> str:
    """Its letters and digits, hidden ones revealed. Reformatting a text does not change these."""
    revealed = re.sub(f"[{_BITS}]{{7}}", _from_bits, text).translate(_READABLE)
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", revealed).casefold()))


def strings(value: object) -> Iterator[str]:
    """Every key and text in a JSON value."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        for key, item in value.items():
            yield from strings([key, item])
    elif isinstance(value, list | tuple):
        for item in value:
            yield from strings(item)
