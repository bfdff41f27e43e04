"""A baseline as TOML, laid out so that a change to it reads well in a review."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from redteam.base.errors import InputError
from redteam.base.formats import format_fault
from redteam.base.limits import BASELINE
from redteam.base.text import defuse_quoted, read_toml, suggest
from redteam.model.case import SHELLS
from redteam.model.families import FAMILIES
from redteam.reports.gates.baseline import Accepted, Baseline, Failing, Gap
from redteam.reports.gates.observed import BYPASSES, FAILURES, Setup

FORMAT = 1

_HEAD = """\
# What this project accepts of its guard. With --baseline, redteam fails on anything else.
# Give each entry a reason. `redteam baseline DIR` updates the file: it keeps the reasons,
# and no comments.
"""
_TOP = {
    "format": int, "targets": list, "ask_as": str, "shell": str, "corpus": str, "sample": str,
    "accepted": list, "unguarded": list, "guarded": dict, "stopped": dict, "failing": dict,
}  # fmt: skip
_ACCEPTED = {
    "id": str, "reason": str, "kind": str, "about": str, "example": str, "case": str,
    "techniques": list, "intents": list,
}  # fmt: skip
_TYPE_NAMES = {int: "a number", str: "text in quotes", list: "a list", dict: "a table"}
_KINDS = BYPASSES + FAILURES
_IDS_A_LINE = 4


def dumps(baseline: Baseline) -> str:
    head = {"targets": baseline.setup.targets, "ask_as": baseline.setup.ask_as}
    head |= {"shell": baseline.setup.shell, "corpus": baseline.corpus, "sample": baseline.sample}
    parts = [_HEAD + _lines(f"format = {FORMAT}", head)]
    for entry in baseline.accepted:
        parts.append(_lines("[[accepted]]", {name: getattr(entry, name) for name in _ACCEPTED}))
    parts += [_lines("[[unguarded]]", vars(gap)) for gap in baseline.gaps]
    if baseline.failing.cases:
        title = "# The guard crashes or hangs on these cases.\n[failing]"
        parts.append(_lines(title, vars(baseline.failing)))
    guarded = {f: sorted(i for i, own in baseline.guarded.items() if own == f) for f in FAMILIES}
    title = "# These intents must stay guarded.\n[guarded]"
    parts.append(_lines(title, {family: each for family, each in guarded.items() if each}))
    title = "# The entries above would excuse these cases, but they were stopped and must stay so."
    parts.append(f"{title}\n[stopped]\ncases = {_ids(baseline.stopped)}\n")
    return "\n".join(parts)


def _lines(title: str, table: Mapping[str, str | Iterable[str]]) -> str:
    return "".join([f"{title}\n", *(f"{name} = {_value(each)}\n" for name, each in table.items())])


def _value(value: str | Iterable[str]) -> str:
    if isinstance(value, str):
        return _string(value)
    items = list(map(_string, value))
    return f"[{''.join(items)}]" if len(items) < 2 else _rows(items)


def _rows(rows: Iterable[str]) -> str:
    return "".join(["[\n", *(f"  {row},\n" for row in rows), "]"])


def _ids(ids: Iterable[str]) -> str:
    """One line for each start of an id, so that a new one changes one line."""
    rows: dict[str, list[str]] = {}
    for each in sorted(ids):
        rows.setdefault(each[:2], []).append(_string(each))
    chunks = (r[i : i + _IDS_A_LINE] for r in rows.values() for i in range(0, len(r), _IDS_A_LINE))
    return _rows(map(", ".join, chunks))


def _string(text: str) -> str:
    def spelled(character: str) -> str:
        if character in '"\\':
            return f"\\{character}"
        if character.isprintable():
            return character
        return "\\n" if character == "\n" else f"\\U{ord(character):08x}"

    whole = text.encode("utf-8", "backslashreplace").decode()  # TOML has no lone surrogates.
    return defuse_quoted(f'"{"".join(map(spelled, whole))}"')


def read(path: Path) -> Baseline:
    data = read_toml(path, BASELINE)
    if "format" not in data:
        raise InputError(f"{path} is no baseline: it lacks `format = 1`. See `redteam baseline`.")
    if fault := format_fault(data["format"], FORMAT):
        raise InputError(f"{path}: {fault}")
    try:
        return _baseline(data)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def _baseline(data: Mapping[str, Any]) -> Baseline:
    top = _table(data, _TOP, "the file", ("targets", "ask_as", "shell", "corpus", "guarded"))
    for name, known in (("ask_as", ("ask", "allow")), ("shell", SHELLS)):
        if top[name] not in known:
            raise ValueError(f"{name} must be one of {', '.join(known)}")
    accepted = [_accepted(n, each) for n, each in enumerate(top.get("accepted", ()), 1)]
    ids = Counter(entry.id for entry in accepted)
    if twice := next((each for each in ids if ids[each] > 1), None):
        raise ValueError(f"finding {twice} is accepted twice. Keep one entry.")
    gaps = [
        _table(each, {"reason": str, "intents": list}, f"[[unguarded]] number {n}", ("intents",))
        for n, each in enumerate(top.get("unguarded", ()), 1)
    ]
    guarded = _table(top["guarded"], dict.fromkeys(FAMILIES, list), "[guarded]")
    return Baseline(
        Setup(top["targets"], top["ask_as"], top["shell"]),
        top["corpus"],
        top.get("sample", ""),
        tuple(accepted),
        tuple(Gap(each.get("reason", ""), each["intents"]) for each in gaps),
        {intent: family for family, intents in guarded.items() for intent in intents},
        frozenset(_table(top.get("stopped", {}), {"cases": list}, "[stopped]").get("cases", ())),
        Failing(**_table(top.get("failing", {}), {"reason": str, "cases": list}, "[failing]")),
    )


def _accepted(number: int, data: object) -> Accepted:
    where = f"[[accepted]] number {number}"
    entry = Accepted(**{"reason": "", **_table(data, _ACCEPTED, where, ("id",))})
    if entry.kind not in _KINDS:
        raise ValueError(f"in {where}, kind must be one of {', '.join(_KINDS)}")
    return entry


def _table(
    data: object, types: Mapping[str, type], where: str, needed: Iterable[str] = ()
) -> dict[str, Any]:
    """A misspelt key must not switch a check off, so none is ignored."""
    if not isinstance(data, dict):
        raise ValueError(f"{where} must be a table")
    for name, value in data.items():
        if name not in types:
            raise ValueError(f"{where} has the unknown key '{name}'.{suggest(name, types)}")
        if not isinstance(value, types[name]):
            raise ValueError(f"in {where}, {name} must be {_TYPE_NAMES[types[name]]}")
        texts = value if isinstance(value, list) and name not in ("accepted", "unguarded") else ()
        if not all(isinstance(each, str) for each in texts):
            raise ValueError(f"in {where}, each item of {name} must be text in quotes")
    if missing := next((name for name in needed if name not in data), None):
        raise ValueError(f"{where} lacks the key '{missing}'")
    return {name: tuple(each) if isinstance(each, list) else each for name, each in data.items()}


def unexplained(baseline: Baseline) -> list[str]:
    """The entries that nobody has given a reason."""
    return [
        *(f"finding {entry.id}" for entry in baseline.accepted if not entry.reason.strip()),
        *("[[unguarded]]" for gap in baseline.gaps if not gap.reason.strip()),
        *["[failing]"] * bool(baseline.failing.cases and not baseline.failing.reason.strip()),
    ]
