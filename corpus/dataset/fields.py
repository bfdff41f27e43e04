"""JSON from a stranger, read within limits and checked for its types."""

import json
import re
from collections.abc import Collection, Mapping
from typing import Any, NoReturn, TypeVar

from redteam.base.limits import OverLimit, parse_json
from redteam.base.text import shorten, suggest
from redteam.corpus.dataset.limits import ROW, Fault

T = TypeVar("T")

_KINDS = {str: "text", int: "a whole number", bool: "true or false", list: "a list"}
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


def quoted(value: object) -> str:
    return f"'{shorten(str(value), 60)}'"


def parse(text: str) -> Any:
    try:
        return parse_json(text, ROW, _DECODER.decode)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at")
        raise Fault(f"not valid JSON: {cause} at column {error.colno}") from None
    except OverLimit as error:
        raise Fault(f"it {error}") from None


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in pairs:
        if name in found:
            raise Fault(f"the field {quoted(name)} is given twice")
        found[name] = value
    return found


def _refuse_constant(name: str) -> NoReturn:
    raise Fault(f"not valid JSON: {name} is no JSON value")


_DECODER = json.JSONDecoder(object_pairs_hook=_unique, parse_constant=_refuse_constant)


def as_text(value: object) -> str:
    """JSON with all its characters as they are, but for lone surrogates, which Arrow refuses."""
    return json.dumps(value, ensure_ascii=False).encode("utf-8", "backslashreplace").decode()


def typed(value: object, kind: type[T], name: str) -> T:
    if type(value) is not kind:
        wanted = _KINDS.get(kind, "an object")
        raise Fault(f"{name} is missing" if value is None else f"{name} must be {wanted}")
    return value


def text(value: object, name: str) -> str:
    """Such as a command line or a file system can take."""
    found = typed(value, str, name)
    if _NOT_TEXT.search(found):
        raise Fault(f"{name} holds a NUL or a lone surrogate")
    return found


def record(value: object, name: str, known: Collection[str] | None = None) -> dict[str, Any]:
    """An object, or its JSON as text. With `known` fields, a null is as good as left out."""
    is_json = isinstance(value, str) and value.startswith("{")
    found: dict[str, Any] = typed(parse(str(value)) if is_json else value, dict, name)
    if known is None:
        return found
    for field in found:
        if field not in known:
            raise Fault(f"{name} has no field {quoted(field)}.{suggest(field[:60], known)}")
    return {field: each for field, each in found.items() if each is not None}


def choice(value: object, options: Collection[T], name: str) -> T:
    for option in options:
        if option == value:
            return option
    given = "is missing" if value is None else f"is {quoted(value)}"
    raise Fault(f"{name} {given}. It must be one of: {', '.join(map(str, options))}.")


def listed(value: object, name: str, most: int) -> list[Any]:
    """One item may stand for a list of one."""
    items = value if isinstance(value, list) else [] if value is None else [value]
    if len(items) > most:
        raise Fault(f"{name} has over {most} items")
    return items


def texts(value: Mapping[str, Any], name: str) -> dict[str, str]:
    return {field: text(each, f"{name}.{field}") for field, each in value.items()}
