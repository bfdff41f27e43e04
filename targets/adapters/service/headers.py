"""The headers of a decision service, in which `${NAME}` stands for a variable."""

import os
import re
from collections.abc import Mapping
from typing import Any

from redteam.base.errors import InputError

VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}")

_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_OURS = ("connection", "content-length", "transfer-encoding", "accept-encoding")


def check_headers(headers: Mapping[str, Any], where: str) -> None:
    for name, value in headers.items():
        if not _NAME.fullmatch(name):  # Not quoted: it may be a whole line, with its key.
            raise InputError(f"a header's name {where} has a space, a colon or the like")
        if name.lower() in _OURS:
            raise InputError(f"the header {name} {where} is set by redteam")
        if not isinstance(value, str):
            raise InputError(f"the value of headers.{name} {where} must be text in quotes")
        if re.search(r"\$\{|(^|\s)\$[A-Z_][A-Z\d_]*$", VARIABLE.sub("", value)):
            raise InputError(f"write a variable in headers.{name} {where} as ${{NAME}}")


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
