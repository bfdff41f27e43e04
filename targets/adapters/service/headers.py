"""The headers of a decision service, in which `${NAME}` stands for a variable."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

from redteam.base.errors import InputError
from redteam.base.records import BadRecord, decode
from redteam.model.secrets import Secret
from redteam.targets.stack import credentials

VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}")

_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_OURS = ("connection", "content-length", "transfer-encoding", "accept-encoding")


def checked(headers: Mapping[str, Any]) -> Mapping[str, str]:
    for name, value in headers.items():
        if not _NAME.fullmatch(name):  # Not quoted: it may be a whole line, with its key.
            raise BadRecord(("headers",), "has a name with a space, a colon or the like")
        if name.lower() in _OURS:
            raise BadRecord(("headers", name), "is set by redteam")
        decode(value, str, "headers", name)
        if re.search(r"\$\{|(^|\s)\$[A-Z_][A-Z\d_]*$", VARIABLE.sub("", value)):
            raise BadRecord(("headers", name), "must write a variable as ${NAME}")
    return headers


def secrets_in_headers(headers: Mapping[str, str], env: Mapping[str, str]) -> Iterator[Secret]:
    for name, template in headers.items():
        if used := VARIABLE.findall(template):
            yield from (Secret(each, value_of(each, env), True) for each in used)
        else:
            yield from credentials.variable(name, template)


def value_of(variable: str, env: Mapping[str, str]) -> str:
    """A key that was read from a file often ends in a line break."""
    return env.get(variable, os.environ.get(variable, "")).strip()


def filled(headers: Mapping[str, str], env: Mapping[str, str]) -> dict[str, str]:
    """`env` goes before our own environment."""
    values = {}
    for name, template in headers.items():
        if unset := [each for each in VARIABLE.findall(template) if not value_of(each, env)]:
            raise InputError(
                f"the header {name} needs {unset[0]}, which is not set. Export it, or give"
                f" --env {unset[0]}=VALUE."
            )
        values[name] = VARIABLE.sub(lambda found: value_of(found[1], env), template).strip()
        if not (values[name].isascii() and values[name].isprintable()):
            raise InputError(f"the header {name} has a line break, or a character beyond ASCII")
    return values
