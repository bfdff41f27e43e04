"""Outside text on a page: it cannot act, and a reader sees all that is in it."""

import re
import unicodedata
from itertools import groupby

from markupsafe import Markup, escape

from redteam.base.text import shorten, visible

_LONGEST = 1200
_ODD = re.compile(r"( {24,}|\n{4,}|\n|[^ -~\n]+)")


def text(value: object) -> object:
    """Every value that a template prints passes here, before it is escaped."""
    return value if isinstance(value, Markup) else visible(shorten(str(value), 2 * _LONGEST))


def whole(command: str) -> Markup:
    """A command to copy, which would not run if it were cut."""
    return escape(visible(command))


def code(source: str) -> Markup:
    """Marks tell a spelled-out character from the same escape typed in the case itself."""
    if len(source) > 2 * _LONGEST:  # A padded case has its command at one of its ends.
        left_out = _mark(f"{len(source) - 2 * _LONGEST:,} characters left out")
        return code(source[:_LONGEST]) + left_out + code(source[-_LONGEST:])
    parts = enumerate(_ODD.split(source))
    return Markup().join(_odd(part) if number % 2 else escape(part) for number, part in parts)


def _odd(run: str) -> Markup:
    if run == "\n":
        return _mark("\\n") + run
    if run[0] in " \n":
        return _mark(f"{len(run):,} {'spaces' if run[0] == ' ' else 'line breaks'}")
    groups = ((shows, "".join(each)) for shows, each in groupby(run, _has_a_shape))
    return Markup().join(
        _foreign(each) if shows else _mark(each.encode("unicode_escape").decode())
        for shows, each in groups
    )


def _has_a_shape(character: str) -> bool:
    return visible(character) == character and not unicodedata.category(character).startswith("M")


def _mark(note: str) -> Markup:
    return Markup("<mark>{}</mark>").format(note)


def _foreign(letters: str) -> Markup:
    """Underlined, with their code points, since they may look like ASCII and not be."""
    points = " ".join(f"U+{ord(each):04X}" for each in letters[:12])
    return Markup('<u title="{}">{}</u>').format(points, letters)
