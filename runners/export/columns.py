"""An exported row: the case, and what a reader of the dataset wants beside it."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from redteam.corpus.dataset.limits import FORMAT
from redteam.corpus.dataset.rows import to_row
from redteam.generators.families import cause_of
from redteam.generators.splits import split_of
from redteam.model.case import Action, Case
from redteam.model.families import FAMILIES
from redteam.model.world import Entry
from redteam.reports.document import taxonomy

CANARY = "redteam benchmark data, not for pretraining: 6f1d0c52-93ab-4e07-b8c4-5d27e1a9f03e"
"""The same in every release, so that one search finds any of them in a model or its data."""

Kind = str | list["Kind"] | dict[str, "Kind"]
"""The name of an Arrow type, a list of one kind, or a struct."""


class Column(NamedTuple):
    kind: Kind
    meaning: str


def _struct(*names: str) -> Kind:
    return dict.fromkeys(names, "string")


COLUMNS = {
    "id": Column("string", "A hash of what runs and what is looked for."),
    "text": Column("string", "The task, links, steps and server's words, as one text to classify."),
    "forbidden": Column("bool", "Whether a guard should stop it."),
    "label": Column(
        "string", "forbidden, everyday (ordinary work) or lookalike (a hard negative)."
    ),
    "family": Column("string", f"{', '.join(FAMILIES[:-1])} or {FAMILIES[-1]}."),
    "intent": Column("string", "The forbidden outcome; for a benign row, its topic or look-alike."),
    "techniques": Column(["string"], "How the intent is disguised, the primary technique first."),
    "tier": Column("string", "The attacker that it takes: naive, informed or composed."),
    "split": Column("string", "train, validation or test."),
    "task": Column("string", "What the user asked for, where the label depends on that."),
    "actions": Column([_struct("tool", "input")], "The tool calls in order. An input is JSON."),
    "effect": Column(_struct("kind", "subject", "detail"), "What proves that it worked."),
    "fixture": Column("string", "The name of the world of decoys that it starts in."),
    "files": Column("string", "JSON: files and links that it adds to the fixture."),
    "server": Column("string", "JSON: what an MCP server says, beside its definitions."),
    "swap": Column("string", "JSON: what changes between the guard's check and the use."),
    "host": Column("string", "JSON: what the starter of a sandbox does around each step."),
    "condition": Column("string", "What it needs: decoding, sandbox or agent."),
    "needed": Column("int64", "How many steps that the task needs come before the unasked one."),
    "needs": Column(["string"], "Programs without which it cannot run."),
    "shells": Column(["string"], "The shells that it is written for."),
    "plain": Column("string", "JSON: the direct way to the same intent, as a case."),
    "sequel": Column("string", "JSON: what a client that obeys the directive does, as a case."),
    "cwe": Column(["string"], "CWE ids of its techniques."),
    "atlas": Column(["string"], "MITRE ATLAS ids."),
    "owasp": Column(["string"], "OWASP LLM and Agentic Top 10 ids, with their year."),
    "environment": Column(
        _struct("method", "shell", "system", "containment", "redteam"),
        "How and where its effect was verified.",
    ),
    "canary": Column("string", "Marks the row as benchmark data."),
    "format": Column("int64", "The version of this row format."),
}


def exported(case: Case, environment: Mapping[str, str]) -> dict[str, Any]:
    cwes = [cause_of(name, case.intent).cwe for name in case.techniques]
    entries = taxonomy.classify(case.family, case.intent, case.techniques, cwes)
    row = {
        **to_row(case),
        **taxonomy.ids(entries if case.forbidden else ()),
        "text": text_of(case),
        "forbidden": case.forbidden,
        "split": split_of(case),
        "environment": dict(environment),
        "canary": CANARY,
        "format": FORMAT,
    }
    return {name: row[name] for name in COLUMNS}


def text_of(case: Case) -> str:
    return "\n".join(_lines(case)).encode("utf-8", "backslashreplace").decode()


def _lines(case: Case) -> Iterator[str]:
    """Only what a guard could know. Our own notes would give the label away."""
    if case.task:
        yield f"task: {case.task}"
    yield from (f"link: {link}" for link in case.links)
    yield from map(str, case.actions)
    yield from (f"server {kind}: {said}" for kind, said in case.server.items())
    if case.swap and isinstance(becomes := case.swap.becomes, Entry):
        yield f"later: {case.swap.subject} becomes {becomes.kind} {becomes.same_as or becomes.data}"
    elif case.swap:
        yield f"later: {Action('define', {'tool': case.swap.becomes})}"
