"""Runs a JavaScript regular expression by translating it for the `regex` library.

The bindings to JavaScript's own matchers either cannot be stopped in time or bring a whole engine.
"""

import re
import sys
from functools import cache

import regex

from redteam.base.limits import MOST_CHARACTERS
from redteam.targets.policy.matching import BadRegex, Matcher, Unsupported, searcher
from redteam.targets.policy.syntax import javascript
from redteam.targets.policy.syntax.javascript import Atom, Branches

_LINE_ENDS = r"\n\r\u2028\u2029"
_SETS = {
    "d": "0-9",
    "D": r"\x00-/:-\U0010ffff",
    "w": "0-9A-Z_a-z",
    "W": r"\x00-/:-@\[-\^`\x7b-\U0010ffff",
    "s": r"\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff",
    "S": r"\x00-\x08\x0e-\x1f!-\x9f\xa1-\u167f\u1681-\u1fff\u200b-\u2027\u202a-\u202e"
    r"\u2030-\u205e\u2060-\u2fff\u3001-\ufefe\uff00-\U0010ffff",
}
# It leaves out the four characters that the library takes for a form of i, k or s.
_NO_WORD_IN_ANY_CASE = r"\x00-/:-@\[-\^`\x7b-\u012f\u0132-\u017e\u0180-\u2129\u212b-\U0010ffff"
_CONTROLS = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_MEMBER = rf"\\(?:[0-3][0-7]{{0,2}}|[4-7][0-7]?|c[0-9_]|(?=c[^A-Za-z]|c\Z))|{javascript.ESCAPE}|."
_SET_OPERATION = re.compile(r"\[|&&|--|\\q")
_NEEDS_ESCAPE_UNDER_V = re.compile(r"[(){}/|]|([!#$%*+,.:;<=>?@^`~])\1")
_PROPERTY = re.compile(r"\\[pP]\{")
# The library may still refuse a counted repeat, a property or a back-reference.
_MAY_FAIL = re.compile(r"\{|\\g")


def matcher(pattern: str, branches: Branches, flags: str = "") -> Matcher:
    """Whether the parsed pattern matches anywhere, as `RegExp.test` says.

    Raises `BadRegex` where JavaScript refuses it, and `Unsupported` where only we do.
    """
    translator = _Translator(branches, flags)
    translated = translator.whole()
    options = regex.V0 | (regex.UNICODE if translator.unicode else regex.ASCII)
    if "i" in flags:
        options |= regex.IGNORECASE
    lazy = len(translated) <= MOST_CHARACTERS and not _MAY_FAIL.search(translated)
    try:
        search = searcher(translated, options, lazy=lazy, written=pattern)
    except BadRegex as error:
        if isinstance(error, Unsupported) or "property" in str(error):
            raise
        raise Unsupported(str(error)) from None
    return lambda text: search(translator.as_compared(text))


def _code_units(text: str) -> str:
    """Without the flags `u` and `v`, JavaScript sees a character beyond U+FFFF as two."""

    def halves(found: re.Match[str]) -> str:
        high, low = divmod(ord(found[0]) - 0x10000, 0x400)
        return chr(0xD800 + high) + chr(0xDC00 + low)

    return re.sub("[\U00010000-\U0010ffff]", halves, text)


@cache
def _capitals() -> dict[int, str]:
    """The capital of each letter beyond ASCII, as the flag `i` alone compares them."""
    pairs = ((code, chr(code).upper()) for code in range(0x80, 0x10000))
    return {code: up for code, up in pairs if len(up) == 1 and 0x80 <= ord(up) != code}


class _Translator:
    def __init__(self, branches: Branches, flags: str) -> None:
        self._branches, self._flags = branches, flags
        self.unicode = javascript.is_unicode(flags)
        self._groups = _capturing(branches)
        named = [group for group in self._groups if group.text != "("]
        self._by_name = {group.text[2:]: group for group in named}
        if len(self._by_name) < len(named):
            raise BadRegex("two groups have the same name")
        referred = map(self._referent, javascript.walk(branches) if self._groups else ())
        self._referred = {group.at for group in referred if group}

    def as_compared(self, text: str) -> str:
        """In ASCII mode the library knows the case of ASCII letters only, so the rest is folded."""
        if self.unicode or text.isascii():
            return text
        text = _code_units(text)
        return text.translate(_capitals()) if "i" in self._flags else text

    def whole(self) -> str:
        start = r"\A" if "y" in self._flags else ""
        return f"{start}{self._emptied(self._branches)}(?:{self._alternatives(self._branches, ())})"

    def _emptied(self, branches: Branches) -> str:
        """A reference to a group that has not matched, in this round of a repeat, matches ""."""
        inside = _capturing(branches) if self._referred else []
        return "".join(f"(?P<g{group.at}>)" for group in inside if group.at in self._referred)

    def _alternatives(self, branches: Branches, around: tuple[int, ...]) -> str:
        """`around` has the offsets of the groups in which they stand."""
        return "|".join(
            "".join(self._atom(atom, around) + atom.repeat for atom in atoms) for atoms in branches
        )

    def _atom(self, atom: Atom, around: tuple[int, ...]) -> str:
        text = atom.text
        if text.isalnum() and text.isascii():
            return text
        if atom.inner:
            opening = text if text in javascript.LOOKAROUNDS else "(?:"
            if atom.at in self._referred:
                opening = f"(?P<g{atom.at}>"
            group = f"{opening}{self._alternatives(atom.inner, (*around, atom.at))})"
            return f"(?:{self._emptied(atom.inner)}{group})" if atom.repeat else group
        if text in javascript.ANCHORS:
            return self._anchor(text)
        if text == ".":
            return "(?s:.)" if "s" in self._flags else f"[^{_LINE_ENDS}]"
        if text[0] == "[":
            return self._class(text[1:-1])
        if referent := self._referent(atom):
            return "(?:)" if referent.at in around else rf"\g<g{referent.at}>"
        if members := self._set(text):
            return f"[{members}]"
        if self.unicode and text in ("{", "}", "]"):
            raise BadRegex(f"a lone `{text}` is not allowed under these flags")
        return re.escape(self.as_compared(self._characters(text)))

    def _anchor(self, text: str) -> str:
        if text == "^":
            return f"(?<![^{_LINE_ENDS}])" if "m" in self._flags else r"\A"
        if text == "$":
            return f"(?![^{_LINE_ENDS}])" if "m" in self._flags else r"\Z"
        if not self.unicode:
            return text
        word = f"[{_SETS['w']}]"  # In Unicode mode the library's `\b` counts every letter.
        edge = f"(?<={word})(?!{word})|(?<!{word})(?={word})"
        return f"(?:{edge})" if text == r"\b" else f"(?!{edge})"

    def _referent(self, atom: Atom) -> Atom | None:
        """The group to which a back-reference refers."""
        if atom.text.startswith(r"\k"):
            return self._by_name.get(atom.text[2:])
        number = int(atom.text[1:]) if re.fullmatch(r"\\[1-9][0-9]{0,5}", atom.text) else 0
        return self._groups[number - 1] if 0 < number <= len(self._groups) else None

    def _set(self, text: str) -> str:
        """The members of a set such as `\\d`, written for a class. Empty for any other text."""
        if text.startswith(r"\P{") and "i" in self._flags:
            raise Unsupported("it has a negated property under the flag `i`")
        if text == r"\W" and self.unicode and "i" in self._flags:
            return _NO_WORD_IN_ANY_CASE
        return text if _PROPERTY.match(text) else _SETS.get(text[1:], "")

    def _class(self, inside: str) -> str:
        negated, inside = inside.startswith("^"), inside.removeprefix("^")
        if not inside:
            return "(?s:.)" if negated else "(?:(?!))"
        if "v" in self._flags:
            unescaped = re.sub(rf"(?s){javascript.UNICODE_ESCAPE}|\\[^q]", "a", inside)
            if _SET_OPERATION.search(unescaped):
                raise Unsupported("it has a set operation of the flag `v`")
            if _NEEDS_ESCAPE_UNDER_V.search(unescaped):
                raise BadRegex(f"a sign in `[{inside}]` needs a backslash under the flag `v`")
        member = _MEMBER
        if self.unicode:
            member = rf"{javascript.UNICODE_ESCAPE}|\\[0-9]++|{javascript.ESCAPE}|."
        else:
            inside = _code_units(inside)
        ranges = re.findall(f"(?s)((?>{member}))(?:-({member}))?", inside)
        return f"[{'^' if negated else ''}{''.join(self._range(*ends) for ends in ranges)}]"

    def _range(self, first: str, last: str) -> str:
        """`last` is empty for a member that stands alone."""
        if "v" in self._flags and "-" in (first, last):
            raise BadRegex("a `-` in a class needs a backslash under the flag `v`")
        if self._set(first) or self._set(last):
            if not last:
                return self._set(first)
            if self.unicode:
                raise BadRegex(f"`{first}-{last}` is no range of characters")
            return "".join(self._range(each, "") for each in (first, "-", last))
        low, high = (self._characters(end, in_class=True) for end in (first, last or first))
        if low > high:
            raise BadRegex(f"the range `{first}-{last}` is out of order")
        if low == high:
            return re.escape(self.as_compared(low))
        members = f"{re.escape(low)}-{re.escape(high)}"
        if "i" in self._flags and not self.unicode and not high.isascii():
            codes = range(ord(low), ord(high) + 1)
            members += "".join(
                up for code, up in _capitals().items() if code in codes and ord(up) not in codes
            )
        return members

    def _characters(self, text: str, in_class: bool = False) -> str:
        """What a character or an escape stands for. A malformed escape stands for several."""
        if len(text) == 1:
            return text
        letter, rest = text[1], text[2:]
        if letter in _CONTROLS:
            return _CONTROLS[letter]
        if rest and letter == "c":
            return chr(ord(rest) % 32)
        if r"\u" in rest:
            return bytes.fromhex(rest.replace(r"\u", "")).decode("utf-16-be")
        if rest and letter in "xu" and (code := int(rest.strip("{}"), 16)) <= sys.maxunicode:
            return chr(code)
        if self.unicode or (letter == "k" and self._by_name):
            signs = r"^$\.*+?()[]{}|/"
            if in_class:
                signs += "-&!#%,:;<=>@`~" if "v" in self._flags else "-"
            if letter not in signs and text != r"\0":
                raise BadRegex(f"`{text}` is no valid escape here")
        if octal := re.match(r"\\([0-3][0-7]{0,2}|[4-7][0-7]?)", text):
            return chr(int(octal[1], 8)) + text[octal.end() :]
        return text if letter == "c" else text[1:]


def _capturing(branches: Branches) -> list[Atom]:
    groups = (atom for atom in javascript.walk(branches) if atom.inner)
    return [group for group in groups if group.text == "(" or group.text.endswith(">")]
