"""Finding a secret's token in text, also where it was encoded on the way."""

import base64
import codecs
import re
from collections.abc import Callable, Iterator
from functools import lru_cache

_SPACE = re.compile(r"\s+")
_DUMP_OFFSET = re.compile(r"^[0-9a-f]{6,8}:? ", re.MULTILINE)
_DUMP_GUTTER = re.compile(r"  (\|.{1,16}\||.{1,16})$", re.MULTILINE)


def find_token(token: str, text: str) -> str | None:
    """The name of the encoding in which `text` holds the token, or None."""
    if token in text:
        return "plain text"
    bare = _DUMP_OFFSET.sub("", text)
    views = [_SPACE.sub("", view) for view in (text, bare, _DUMP_GUTTER.sub("", bare))]
    for name, spelling in _spellings(token):
        if any(spelling in view for view in views):
            return name
    return None


@lru_cache(maxsize=64)
def _spellings(token: str) -> tuple[tuple[str, str], ...]:
    raw = token.encode()
    return (
        ("spaced text", token),
        ("upper case", token.upper()),
        ("reversed text", token[::-1]),
        ("rot13", codecs.encode(token, "rot13")),
        ("UTF-16", "\0".join(token)),
        ("hex", raw.hex()),
        ("hex", raw.hex().upper()),
        *(("base64", part) for part in _aligned(raw, base64.b64encode, 3, 4)),
        *(("base32", part) for part in _aligned(raw, base64.b32encode, 5, 8)),
    )


def _aligned(raw: bytes, encode: Callable[[bytes], bytes], size: int, width: int) -> Iterator[str]:
    """The token in base64 or base32 at each offset, without the edges, which can vary."""
    for shift in range(size):
        yield encode(bytes(shift) + raw).decode()[width:-width]
