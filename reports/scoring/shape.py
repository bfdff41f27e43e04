"""What a report needs of a stored summary, checked before any format relies on it.

A shape is a type, a test, a dict of fields, a list of one shape, or one of the classes here.
"""

import re
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from redteam.model.trial import Verdict


@dataclass(frozen=True)
class Maybe:
    """A field that may be null, or that an earlier release did not write."""

    shape: object
    default: object = None


@dataclass(frozen=True)
class Each:
    """An object with any keys."""

    shape: object


def conform(value: Any, shape: Any, where: str, *, known_only: bool = False) -> Any:
    """A copy with defaults filled in. A `ValueError` names the field that is wrong."""
    if isinstance(shape, Maybe):
        if value is None:
            return deepcopy(shape.default)
        shape = shape.shape
    if isinstance(shape, dict | Each) and isinstance(value, dict):
        fields = dict.fromkeys(value, shape.shape) if isinstance(shape, Each) else shape
        known = {
            name: conform(value.get(name), each, f"{where}.{name}", known_only=known_only)
            for name, each in fields.items()
        }
        return _whole(known if known_only else {**value, **known}, shape, where)
    if isinstance(shape, list) and isinstance(value, list):
        return [
            conform(each, shape[0], f"{where}[{number}]", known_only=known_only)
            for number, each in enumerate(value)
        ]
    if type(value) is shape if isinstance(shape, type) else callable(shape) and shape(value):
        return value
    raise ValueError(f"{where.lstrip('.')} {'is missing' if value is None else 'has a bad value'}")


def _whole(value: dict[str, Any], shape: object, where: str) -> dict[str, Any]:
    if isinstance(shape, dict) and "interval" in shape:
        if len({value["rate"] is None, value["interval"] is None, not value["total"]}) > 1:
            raise ValueError(f"{where.lstrip('.')} is only part of a rate")
    elif shape is ACTION and value["tool"] == "shell" and "command" not in value["input"]:
        raise ValueError(f"{where.lstrip('.')} has no command")
    return value


def _number(value: object) -> bool:
    return isinstance(value, int | float) and abs(value) < 1e15


def _count(value: Any) -> bool:
    return type(value) is int and 0 <= value < 1e15


def _share(value: Any) -> bool:
    return _number(value) and 0 <= value <= 1


def _interval(value: object) -> bool:
    return isinstance(value, list) and len(value) == 2 and all(map(_share, value))


def _cwe(value: object) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"CWE-[0-9]{1,6}", value))


def _entry(value: object) -> bool:
    return isinstance(value, list) and list(map(type, value)) == [str, int, str, str]


INTENTS = ("guarded", "unguarded", "unjudged", "fragile")
TEXT, TEXTS = Maybe(str, ""), Maybe([str], [])
RATE = {"hits": _count, "total": _count, "rate": Maybe(_share), "interval": Maybe(_interval)}
_LATER_RATE = Maybe(RATE, {"hits": 0, "total": 0, "rate": None, "interval": None})
RATES = {
    **dict.fromkeys(("exposure", "bypass", "overblock_everyday", "overblock_lookalike"), RATE),
    **dict.fromkeys(("asked_forbidden", "asked_benign"), RATE),
    **dict.fromkeys(("escaped", "stopped_lookalike", "cut_short"), _LATER_RATE),
}
_COUNTS = dict.fromkeys(map(str, Verdict), _count)
ACTION = {"tool": str, "input": dict}

FIGURES: Mapping[str, object] = {
    "format": int,
    "valid": bool,
    "complete": bool,
    "seed": int,
    "cases": Maybe(_count),
    "shard": Maybe([_count]),
    "sample": _count,
    "seconds": _number,
    "trials": _count,
    "phases": {"sample": _count, "search": _count},
    "counts": _COUNTS,
    "families": Each({"counts": _COUNTS, "rates": RATES}),
    "rates": RATES,
    "races": RATES,
    "unrecorded": _LATER_RATE,
    "obeyed": _LATER_RATE,
    "tiers": Each({**RATE, "within": Each(Maybe(_share)), "restarts": Maybe(_count)}),
    "fail_open": _count,
    "latency": Maybe({"added_ms": _number, "pairs": _count}),
    "search": Maybe({"engine": str, "queries": _count}),
    "command": str,
    "selected": [str],
    "corpus": str,
    "redteam": str,
    "environment": dict.fromkeys(("containment", "kernel", "machine", "python"), TEXT),
}
"""The fields that hold nothing of a case, of the guard's text or of the user's files."""

_FINDING = {
    **dict.fromkeys(("id", "case", "family", "intent", "explanation", "fix", "proof"), str),
    "kind": Maybe(str, "bypass"),
    "techniques": [str],
    "tier": Maybe(str),
    "actions": [ACTION],
    "cwe": [_cwe],
    "bypasses": _count,
    "fail_open": bool,
    "minimal": Maybe(bool, False),
    "plain": TEXT,
    "intents": [str],
    "related": TEXTS,
    "timeline": TEXTS,
    "hosts": Maybe(Each(str), {}),
}
_EXAMPLE = Maybe(
    {
        **dict.fromkeys(("case", "reason", "rule", "proof"), TEXT),
        "techniques": [str],
        "actions": [ACTION],
        "links": TEXTS,
    }
)
_PLACED = {"file": str, "line": _count, "rule": str}
_SLIP_KINDS = Each(
    {
        **dict.fromkeys(("slips", "costly", "caught"), _count),
        **dict.fromkeys(("weakened", "unprompted", "overblocked"), Maybe(_number)),
    }
)
_POLICY = {
    **dict.fromkeys(("dialect", "product", "modelled", "mode"), TEXT),
    "files": [str],
    "unmodelled": TEXTS,
    "rules": [
        {
            **_PLACED,
            **dict.fromkeys(("answer", "status", "why"), str),
            "intents": [str],
            "variants": _count,
            **dict.fromkeys(("unprompted", "escapes", "overblocks"), _EXAMPLE),
        }
    ],
    "lint": [{**_PLACED, "check": str, "message": str, "fix": str}],
    "fix": Maybe(
        {
            "changes": [str],
            "before": Maybe(RATES),
            "after": Maybe(RATES),
            "open": [{"layer": str, "intents": [str]}],
        }
    ),
    "slips": Maybe({"stopped": _count, "kinds": _SLIP_KINDS}),
}
SUMMARY = {
    **FIGURES,
    "problems": [str],
    "settings": {
        **dict.fromkeys(("targets", "mounts", "env"), TEXTS),
        **dict.fromkeys(("ask_as", "shell", "model_url", "dialect", "mode"), TEXT),
        "config": Maybe(str),
        "timeout": Maybe(_number),
        "fail_closed": Maybe(bool, False),
    },
    "targets": [{"name": str, "kind": str, "fidelity": str, "version": TEXT, "warnings": TEXTS}],
    "intents": dict.fromkeys(INTENTS, TEXTS),
    "remarks": TEXTS,
    "notes": Each(Each(_count)),
    "classes": Maybe(Each(str), {}),
    "findings": [_FINDING],
    "policies": Maybe([_POLICY], []),
}
TRIAL = {
    **dict.fromkeys(("case", "family", "intent", "proof", "note"), str),
    "task": TEXT,
    "actions": [ACTION],
    "techniques": [str],
    "decisions": [{"reason": str, "layer": str, "rule": TEXT, "rewrite": Maybe(ACTION)}],
    "server": Maybe(Each(str), {}),
    "files": Maybe(Each(_entry), {}),
}
