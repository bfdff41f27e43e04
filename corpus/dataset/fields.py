"""JSON from a stranger: parsed within limits, and decoded into records."""

import json
from collections.abc import Collection, Mapping
from typing import Any, NoReturn, TypeVar

from redteam.base.limits import OverLimit, parse_json
from redteam.base.records import BadRecord, decode
from redteam.base.text import shorten
from redteam.corpus.dataset.limits import ROW, Fault

T = TypeVar("T")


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


def unpacked(value: object) -> Any:
    """A table with typed columns holds an object as JSON text, so such text counts as one."""
    return parse(value) if isinstance(value, str) and value.startswith("{") else value


def without_nulls(given: dict[str, Any], known: Collection[str]) -> dict[str, Any]:
    """A null is as good as a field left out. An unknown field stays, so that it is refused."""
    return {name: each for name, each in given.items() if each is not None or name not in known}


def only(given: Mapping[str, Any], known: Collection[str]) -> dict[str, Any]:
    return {name: each for name, each in given.items() if name in known}


def decoded(value: object, kind: type[T], *place: str | int) -> T:
    try:
        return decode(value, kind, *place)
    except BadRecord as fault:
        raise Fault(f"{fault}. {fault.detail}" if fault.detail else str(fault)) from None
