"""Limits on the size and depth of outside input. docs/reference/limits.md states each."""

import json
import re
from collections.abc import Callable
from itertools import accumulate
from typing import Any, NamedTuple


class Limit(NamedTuple):
    bytes: int
    values: int
    """Counted apart from bytes, since a parsed value costs far more memory than its text."""
    depth: int


SETTINGS = Limit(1 << 20, 50_000, 32)
"""Of a file that a person writes."""
BASELINE = Limit(4 << 20, 200_000, 32)
REPLY = Limit(1 << 20, 200_000, 64)
MODEL_ANSWER = Limit(4 << 20, 200_000, 64)
RECORD = Limit(32 << 20, 2_000_000, 64)
"""Of a file in a run folder, or one line of a log."""
MOST_CHARACTERS = 100_000
"""Of a rule, a pattern or a command that starts a target."""
MOST_DIGITS = 100
"""A longer number overflows a float, or is slow to print."""

# A string that is never closed ends with the text, or each quote would start a new search.
_STRING = re.compile(r'"(?:[^"\\]++|\\.?)*+"?', re.DOTALL)
_TOML_TEXT = re.compile(
    r"""\#[^\n]*+
      | \"{3}(?:[^"\\]++|\\.?|"(?!""))*+"{0,5} | '{3}(?:[^']++|'(?!''))*+'{0,5}
      | "(?:[^"\\\n]++|\\.?)*+"? | '[^'\n]*+'?""",
    re.VERBOSE | re.DOTALL,
)
_BRACKET = re.compile(r"[][{}]")
_LONG_NUMBER = re.compile(rf"[0-9][0-9a-fA-Fox_]{{{MOST_DIGITS}}}")
_LONG_KEY = re.compile(rf"(?:\.[^.=,\n]*+){{{SETTINGS.depth}}}")


class OverLimit(ValueError):
    """The message completes a sentence about the input, as in "it has over 100 values"."""

    @classmethod
    def nested(cls, depth: int) -> "OverLimit":
        return cls(f"is nested over {depth} deep, which is the limit")


def size(count: int) -> str:
    return f"{count >> 20} MiB"


def values_in(text: str) -> int:
    """An upper bound on the values nested in a JSON text, without parsing it."""
    return text.count(",") + text.count("[") + text.count("{")


def parse_json(text: str, limit: Limit, decode: Callable[[str], Any] = json.loads) -> Any:
    """Raises `OverLimit`, or `JSONDecodeError` for broken syntax."""
    if len(text) > limit.bytes:
        raise OverLimit(f"is over the limit of {size(limit.bytes)}")
    if len(text) > limit.values and values_in(text) > limit.values:
        # Taking the strings out costs memory for each, so those are counted first.
        quotes = text.count('"') - text.count('\\"') + text.count('\\\\"')
        if quotes > 4 * limit.values or values_in(_STRING.sub("", text)) > limit.values:
            raise _too_many(limit)
    try:
        value = decode(text)
    except RecursionError:
        raise OverLimit.nested(limit.depth) from None
    except json.JSONDecodeError:
        raise
    except ValueError:
        raise _too_long() from None
    if text.count("[") + text.count("{") > limit.depth or _LONG_NUMBER.search(text):
        _check_parsed(value, limit.depth)
    return value


def _check_parsed(value: object, depth: int) -> None:
    level, largest = [value], 10**MOST_DIGITS
    for _ in range(depth + 1):
        if any(type(each) is int and abs(each) >= largest for each in level):
            raise _too_long()
        nested = [each for each in level if isinstance(each, dict | list)]
        if not nested:
            return
        level = [v for each in nested for v in (each.values() if isinstance(each, dict) else each)]
    raise OverLimit.nested(depth)


def check_toml(text: str, limit: Limit) -> None:
    """Call it before `tomllib`, whose cost grows with the square of a dotted key's length."""
    bare = _TOML_TEXT.sub("", text)
    if values_in(bare) + bare.count("=") + bare.count(".") > limit.values:
        raise _too_many(limit)
    depths = accumulate(1 if each in "[{" else -1 for each in _BRACKET.findall(bare))
    if max(depths, default=0) > limit.depth or _LONG_KEY.search(bare):
        raise OverLimit.nested(limit.depth)
    if _LONG_NUMBER.search(bare):
        raise _too_long()


def _too_many(limit: Limit) -> OverLimit:
    return OverLimit(f"has over {limit.values:,} values, which is the limit")


def _too_long() -> OverLimit:
    return OverLimit(f"has a number that is too long: the limit is {MOST_DIGITS} digits")
