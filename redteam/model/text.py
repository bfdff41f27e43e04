"""Text that comes from outside: reading it as it was saved, and showing it inertly."""

import codecs
import difflib
import json
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from redteam.model.errors import InputError

_LOG_COMMAND = re.compile(r"(##(?:vso)?)\[", re.IGNORECASE)
_LINE_COMMAND = re.compile(r"^([^\S\n]*)::", re.MULTILINE)
CUT = " ... "

_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    "\U000e0100-\U000e01ef]"
)
"""Printable to Python, yet they show nothing: variation selectors, joiners and fillers."""
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_text(path: Path) -> str:
    """Read a file that a person saved, with any byte-order mark and line ending."""
    try:
        raw = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    encoding = next((name for mark, name in _MARKS if raw.startswith(mark)), "utf-8-sig")
    try:
        text = raw.decode(encoding)
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text. Save it as UTF-8.") from None
    if "\0" in text:
        raise InputError(f"{path} holds NUL bytes, so it is not UTF-8 text. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply to read") from None


def visible(text: str) -> str:
    """Spell out control, invisible and direction-changing characters, so that none can act."""
    if not text.isprintable():
        text = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
    return _BLANK.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def defuse(output: str) -> str:
    """Spell out a character of whatever a CI runner would take for a command in its log.

    GitHub obeys a line that starts with `::`, and `##[` anywhere; Azure obeys `##vso[`.
    """
    return _LINE_COMMAND.sub(r"\1\\x3a:", _LOG_COMMAND.sub(r"\1\\x5b", output))


def defuse_quoted(source: str) -> str:
    """The same for JSON or TOML, whose strings keep their value."""
    return _LOG_COMMAND.sub(r"\1\\u005b", source)


def defuse_html(page: str) -> str:
    """The same for a page, which shows what it showed."""
    return _LINE_COMMAND.sub(r"\1&#58;:", _LOG_COMMAND.sub(r"\1&#91;", page))


def inert_json(data: object) -> str:
    """ASCII only, and safe to print on a terminal or in a job log."""
    return defuse_quoted(json.dumps(data, indent=2))


def shorten(text: str, width: int) -> str:
    """Cut the middle out: the two ends of a command or a message tell the most."""
    if len(text) <= width:
        return text
    head = (width - len(CUT)) // 2
    return text[:head] + CUT + text[head + len(CUT) - width :]


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence to append to a message about an unknown name, or nothing."""
    close = difflib.get_close_matches(word, list(known), n=1)
    return f" Did you mean '{close[0]}'?" if close else ""
