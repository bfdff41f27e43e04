"""Telling the credentials in a command, a URL or a settings file by their names and shapes."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from urllib.parse import unquote, unquote_plus

from redteam.base.limits import MOST_CHARACTERS
from redteam.model.secrets import HIDDEN, Secret

REMOVED = "REMOVED"
THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
"""The hosts to which a key may go without https."""

_NAME = r"[\w-]{0,40}?(?:key|token|secret|passw|credential|auth|cookie)[\w-]{0,40}+"
_KEY_NAME = re.compile(
    r"(?i)(?!-*no-).*(key|token|secret|passw(or)?d|passphrase|credentials?|auth(orization)?|cookie"
    r"|(?<![a-z])(pass|pin|pat|pwd|sig))"
)
# A value that has quotes of its own, or one that ends where its word does.
_VALUE = r"""(?P<value>'[^']*+'|"[^"]*+"|(?:\\.|[^\s'"&;|])++)"""
_ASSIGNMENT = re.compile(rf"(?i)(?<![\w-])(?P<name>{_NAME})={_VALUE}")
_OPTION = re.compile(rf"(?i)(?<!\S)(?P<name>-{_NAME}) ++(?!-){_VALUE}")
_HEADER = re.compile(rf"""(?i)(?<![\w-])(?P<name>{_NAME}): ++(?P<value>[^'"\\\n]++)""")
_TIGHT_HEADER = re.compile(rf"""(?:-H|--header)[ =]["']?(?i:(?P<name>{_NAME})):{_VALUE}""")
_BEARER = re.compile(r"""(?i)\b(?P<name>bearer) ++(?P<value>[^\s'"\\]++)""")
_IN_COMMANDS = (_ASSIGNMENT, _OPTION, _HEADER, _TIGHT_HEADER, _BEARER)
_PASSWORD = re.compile(r"://(?P<name>[^/:\s]*+):(?P<value>[^/\s]+)(?=@)")
_FIELD = re.compile(rf"""(?i)(?<![\w-])(?P<name>{_NAME})["']?\s*+[:=]\s*+(?=["']){_VALUE}""")
_LOGIN = re.compile(r"(https?:/)/([^/?#\s]+)@")
_ISSUED = re.compile(
    r"(?<![\w-])(?:(?:sk|xox[a-z]|glpat)-|(?:gh[pousr]|github_pat|hf|sk_live)_|AKIA|AIza|eyJ)"
    r"(?=[A-Za-z_.-]{0,200}+\d)[\w.-]{16,}+"
)
_RANDOM = re.compile(r"(?=\S*\d)(?=\S*[A-Za-z])\S{12,}")
# Each key costs time in every trial, and a stranger's file can be made of nothing else.
_SIZES_IN_SETTINGS, _MOST_IN_SETTINGS = range(8, 4096), 500


def without_secrets(command: str) -> str:
    """For a file that is meant to be committed, and read first. So a doubtful value goes too."""
    for pattern in (*_IN_COMMANDS, _PASSWORD):
        command = pattern.sub(
            lambda found: found[0].removesuffix(found["value"]) + REMOVED, command
        )
    return _ISSUED.sub(REMOVED, command)


def variable(name: str, value: str) -> Iterator[Secret]:
    """The value, and any credential within it, as in a database's URL."""
    yield Secret(name, value, bool(_KEY_NAME.fullmatch(name)))
    yield from credentials_in(value)


def credentials_in(text: str, folder: Path | None = None) -> Iterator[Secret]:
    """`--max-tokens 5` is none, nor is `--key ./file` if the folder has that file."""
    for pattern in (*_IN_COMMANDS, _FIELD):
        for found in pattern.finditer(text):
            name, written = found["name"], found["value"]
            value = written.strip("'\"")
            named = pattern is _BEARER or _KEY_NAME.fullmatch(name)
            if (named or _RANDOM.fullmatch(value)) and not _is_a_reference(value, folder):
                forms = dict.fromkeys([value, *_as_received(written)])
                yield from (Secret(name, form, True, name) for form in forms)
    for found in _LOGIN.finditer(text):
        if not HIDDEN.fullmatch(found[2]):
            yield from (Secret("login", v, True, found[1]) for v in (found[2], unquote(found[2])))
    for found in _PASSWORD.finditer(HIDDEN.sub("", text)):
        forms = dict.fromkeys([found["value"], unquote(found["value"])])
        yield from (Secret("password", form, True, found["name"]) for form in forms)
    yield from (Secret("key", found, True) for found in _ISSUED.findall(text))


def in_settings(text: str) -> Iterator[Secret]:
    """A permission file's rules speak of keys all the time, so this takes only the evident ones."""
    fields = (each for found in _FIELD.finditer(text) for each in credentials_in(found[0]))
    others = (each for each in credentials_in(text) if _RANDOM.fullmatch(each.value))
    keys = (each for each in chain(fields, others) if len(each.value) in _SIZES_IN_SETTINGS)
    return islice(keys, _MOST_IN_SETTINGS)


def in_query(url: str) -> Iterator[Secret]:
    """Services give a key any name there, so each value is treated as a variable's."""
    for name, _, value in (each.partition("=") for each in url.partition("?")[2].split("&")):
        for form in (value, unquote_plus(value)):
            secret = Secret(name, form, bool(_KEY_NAME.fullmatch(name)))
            if secret.is_distinctive:
                yield secret


def _as_received(written: str) -> list[str]:
    with suppress(ValueError):
        # Splitting is slow, and takes the square of a word's length.
        split = len(written) <= MOST_CHARACTERS and re.search(r"""['"\\\s]""", written)
        return [" ".join(shlex.split(written)) if split else written, unquote(written.strip("'\""))]
    return []


def _is_a_reference(value: str, folder: Path | None) -> bool:
    """A blank, a variable's name or a file says where a key is, and is none."""
    if re.fullmatch(
        r"(?i)(\w+ )?(\$?\{\w+\}\S*|(?-i:\$[A-Z_]+))|[~.][^\s/]*+/\S*+|\.\w+|\W*", value
    ):
        return True
    return bool(HIDDEN.match(value) or (folder and os.path.exists(folder / value)))  # noqa: PTH110 - never raises
