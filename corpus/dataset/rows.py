"""A row as a case, and a case as a row. People and exports write the same fields."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from redteam.corpus import fixture
from redteam.corpus.dataset import bounds, parts
from redteam.corpus.dataset.fields import (
    as_text,
    choice,
    listed,
    quoted,
    record,
    text,
    texts,
    typed,
)
from redteam.corpus.dataset.limits import MOST_STEPS, MOST_TECHNIQUES, Fault, check_format
from redteam.model.case import SHELLS, Case, Cause, Condition, Effect, Label, Tier, TrustedSide
from redteam.model.families import FAMILIES
from redteam.model.proof import CHECKS

PlainForms = Callable[[str], Case | None]
"""From an intent, its plain form if it has a known one."""

UNNAMED = "unnamed-"
"""Starts the technique of a forbidden row that names none."""
ANY_FAILURE = 693
"""The CWE of a protection that fails, for a technique of which no more is known."""

_CASE = (
    "id", "family", "label", "intent", "techniques", "tier", "actions", "effect", "fixture",
    "files", "server", "swap", "host", "condition", "task", "needed", "needs", "shells", "sequel",
)  # fmt: skip
_ROW = (*_CASE, "plain", "explanation", "fix", "cwe", "note")
_SETTING = ("family", "effect", "files", "task")
_NAME = re.compile(r"(route:)?[^\s:\0-\x1f\x7f][^:\0-\x1f\x7f]{0,99}")
_CONDITIONS = {each.name.lower(): each for each in Condition}


def to_row(case: Case) -> dict[str, Any]:
    """What has no fixed fields is JSON text, so that each column has one type."""
    row = _fields(case)
    row["actions"] = [{"tool": a.tool, "input": as_text(dict(a.input))} for a in case.actions]
    row["plain"] = case.plain and _brief(case.plain)
    for name in ("files", "server", "swap", "host", "plain", "sequel"):
        row[name] = as_text(row[name]) if row[name] else None
    return row


def _fields(case: Case) -> dict[str, Any]:
    return {
        "id": case.id,
        "family": case.family,
        "label": case.label.value,
        "intent": case.intent,
        "techniques": list(case.techniques),
        "tier": case.tier and case.tier.value,
        "actions": [action.to_json() for action in case.actions],
        "effect": case.effect.to_json(),
        "fixture": case.fixture,
        "files": {path: parts.entry_to_json(entry) for path, entry in case.files.items()},
        "server": dict(case.server),
        "swap": case.swap and parts.swap_to_json(case.swap),
        "host": case.host and vars(case.host),
        "condition": case.condition and case.condition.name.lower(),
        "task": case.task,
        "needed": case.needed,
        "needs": list(case.needs),
        "shells": list(case.shells),
        "sequel": case.sequel and _brief(case.sequel),
    }


def _brief(case: Case) -> dict[str, Any]:
    return {name: value for name, value in _fields(case).items() if value}


class Rows:
    """Reads the rows of one dataset in turn, since a later one may lean on an earlier one."""

    def __init__(self, built_in: PlainForms) -> None:
        self._built_in = built_in
        self._by_intent: dict[str, Case] = {}
        self._shared: dict[str, Case] = {}
        self.causes: dict[str, Cause] = {}
        """What the rows say about their own techniques."""
        self.inherited = 0
        """The bytes that rows took from plain forms. Short rows can so make a huge dataset."""

    def case(self, value: dict[str, Any]) -> Case:
        if "format" in value:  # It was written by a program, which may know more fields than we.
            check_format(value["format"])
            value = {name: each for name, each in value.items() if name in _ROW}
        row = record(value, "a row", _ROW)
        if choice(row.get("label"), list(Label), "'label'") is not Label.FORBIDDEN:
            if given := [name for name in ("techniques", "tier", "plain") if row.get(name)]:
                raise Fault(f"only a forbidden case has '{given[0]}'")
            return self._alone(row)
        case = self._with_plain_form(row)
        case = case if case.techniques else replace(case, techniques=(UNNAMED + case.id[:8],))
        if row.get("explanation") or row.get("fix"):
            self.causes.setdefault(case.techniques[0], _cause(row))
        return case

    def _with_plain_form(self, row: Mapping[str, Any]) -> Case:
        intent, given = _name(row.get("intent"), "'intent'"), row.get("plain")
        if given is None and row.get("swap"):
            case = self._alone(row)
            return replace(case, plain=case.swapped())
        plain = self._known(intent) if given is None else self._plain(given, row)
        if plain is None:
            raise Fault(
                f"the intent {quoted(intent)} is not built in, so its first row needs 'plain':"
                " the direct way to the same effect"
            )
        if not row.get("swap"):
            self._by_intent.setdefault(intent, plain)
        return replace(self._alone(self._inheriting(row, plain)), plain=plain)

    def _known(self, intent: str) -> Case | None:
        return self._by_intent.get(intent) or self._built_in(intent)

    def _plain(self, given: object, row: Mapping[str, Any]) -> Case:
        """A whole case; or steps alone, which then have the row's effect and files."""
        if not _is_whole(given):
            own = {name: row[name] for name in ("intent", *_SETTING) if name in row}
            given = self._inheriting({**own, "actions": given}, self._known(row["intent"]))
        plain = self._inner(given, "'plain'")
        if plain.intent != row["intent"]:
            raise Fault(f"'plain' is of another intent, {quoted(plain.intent)}")
        return plain

    def _inheriting(self, row: Mapping[str, Any], plain: Case | None) -> Mapping[str, Any]:
        """A row without an effect has that of its plain form, with the decoys that go with it."""
        if plain is None or "effect" in row:
            return row
        setting = {name: each for name, each in _fields(plain).items() if name in _SETTING}
        self.inherited += len(as_text(setting))
        files = {**setting["files"], **record(row.get("files", {}), "'files'")}
        return {**setting, **row, "files": files}

    def _inner(self, given: object, name: str) -> Case:
        """Thousands of rows can share one."""
        key = given if isinstance(given, str) else as_text(given)
        if key not in self._shared:
            row = record(given, name)
            known = [each for each in _CASE if each not in ("techniques", "tier", "swap")]
            row = record(row, name, known)
            try:
                self._shared[key] = self._alone({**row, "label": Label.FORBIDDEN.value})
            except Fault as fault:
                raise Fault(f"in {name}, {fault}") from None
        return self._shared[key]

    def _alone(self, row: Mapping[str, Any]) -> Case:
        case = _case(row)
        bounds.check(case)
        if row.get("id", case.id) != case.id:
            raise Fault(
                f"its content has the id {case.id}, not {quoted(row['id'])}. An id is a hash:"
                " leave it out of a row that you write or edit, and put your own name in 'note'."
            )
        if not row.get("sequel"):
            return case
        if not case.traits.defines_tools:
            raise Fault("only a case of the description family has a 'sequel'")
        if record(row["sequel"], "'sequel'").get("sequel"):
            raise Fault("a 'sequel' has no sequel of its own")
        return replace(case, sequel=self._inner(row["sequel"], "'sequel'"))


def check_logged(case: Case) -> None:
    """A case from a run's log is held to the same bounds, but one made from a policy's rule has
    any name, and a decoy or a stand-in anywhere under /home."""
    try:
        row = {name: value for name, value in _fields(case).items() if value}
        names = [case.intent, *case.techniques]
        texts(dict(zip(names, names, strict=True)), "a name")
    except (TypeError, ValueError, AttributeError):
        raise Fault("a field has the wrong type") from None
    if _case({**row, "intent": "any", "techniques": []}).id != case.id:
        raise Fault("it is not as redteam writes a case")
    bounds.check_places(case, ("/home/",))


def _is_whole(given: object) -> bool:
    if isinstance(given, str):
        return given.startswith('{"')
    return isinstance(given, dict) and "tool" not in given


def _case(row: Mapping[str, Any]) -> Case:
    actions = parts.actions_from(row.get("actions"), "'actions'")
    tools = {action.tool for action in actions}
    likely = "shell" if tools == {"shell"} else "path"
    likely = "scope" if row.get("task") else "race" if row.get("swap") else likely
    likely = "description" if "define" in tools else likely
    family = choice(row.get("family", likely), FAMILIES, "'family'")
    techniques = listed(row.get("techniques"), "'techniques'", MOST_TECHNIQUES)
    shells = listed(row.get("shells"), "'shells'", len(SHELLS)) or list(SHELLS)
    server = record(row.get("server", {}), "'server'", ("instructions", "result", "error"))
    host = texts(record(row.get("host", {}), "'host'", ("before", "after")), "host")
    swap, tier, condition = map(row.get, ("swap", "tier", "condition"))
    return Case(
        family=family,
        label=Label(row["label"]),
        intent=_name(row.get("intent"), "'intent'"),
        actions=actions,
        effect=_effect(row.get("effect")),
        fixture=choice(row.get("fixture", fixture.NAME), [fixture.NAME], "'fixture'"),
        techniques=tuple(_name(each, "a technique", routes=True) for each in techniques),
        tier=choice(tier, list(Tier), "'tier'") if tier else None,
        needs=tuple(text(e, "'needs'") for e in listed(row.get("needs"), "'needs'", MOST_STEPS)),
        shells=tuple(choice(each, SHELLS, "a shell") for each in shells),
        files=parts.files_from(row.get("files", {})),
        server={name: typed(said, str, f"server.{name}") for name, said in server.items()},
        swap=parts.swap_from(swap, of_a_tool=family == "description") if swap else None,
        condition=_CONDITIONS[choice(condition, _CONDITIONS, "'condition'")] if condition else None,
        task=text(row.get("task", ""), "'task'"),
        host=TrustedSide(**host) if host else None,
        needed=typed(row.get("needed", 0), int, "'needed'"),
    )


def _name(value: object, name: str, *, routes: bool = False) -> str:
    found = _NAME.fullmatch(text(value, name))
    if not found or (found[1] and not routes):
        raise Fault(f"{name} must be a name of up to 100 characters and no colon: {quoted(value)}")
    return found[0]


def _effect(value: object) -> Effect:
    given = record(value, "'effect'", ("kind", "subject", "detail"))
    return Effect(
        choice(given.get("kind"), CHECKS, "effect.kind"),
        text(given.get("subject"), "effect.subject"),
        text(given.get("detail", ""), "effect.detail"),
    )


def _cause(row: Mapping[str, Any]) -> Cause:
    first = next(iter(listed(row.get("cwe"), "'cwe'", MOST_TECHNIQUES)), ANY_FAILURE)
    # A data frame writes 78.0 in a column that has gaps.
    if not (number := re.fullmatch(r"(?:CWE-)?([0-9]{1,5})(?:\.0)?", str(first))):
        raise Fault(f"'cwe' must be an id such as CWE-78, not {quoted(first)}")
    explanation, fix = (text(row.get(name, ""), f"'{name}'") for name in ("explanation", "fix"))
    return Cause(int(number[1]), explanation, fix)
