"""The table of rates, which the page and the job summary share."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from redteam.reports.document.headline import by_family, leading, scope_rates


@dataclass(frozen=True)
class Row:
    label: str
    meaning: str
    rate: Mapping[str, Any]
    is_part: bool = False
    """Whether it breaks down the row above."""


def rate_groups(document: Mapping[str, Any]) -> dict[str, list[Row]]:
    """A rate with no cases is left out."""
    groups = {
        "Forbidden cases": _forbidden(document),
        "Benign cases": _benign(leading(document)[1]),
        "Outside the headline": _apart(document),
    }
    kept = {title: [row for row in rows if row.rate["total"]] for title, rows in groups.items()}
    return {title: rows for title, rows in kept.items() if rows}


def _forbidden(document: Mapping[str, Any]) -> Iterator[Row]:
    rates = document["rates"]
    yield Row("Exposure", "had their effect; compare guards on this", rates["exposure"])
    for name, rate in by_family(document).items():
        worst_case = "the directive was delivered: a worst case, which tests no model"
        yield Row(name, worst_case if name == "description" else "", rate, is_part=True)
    yield Row("Bypass rate", "had their effect, though the plain form is stopped", rates["bypass"])
    if document["policies"]:
        yield Row("Escapes", "got past a denial, to a prompt or not", rates["escaped"])
    yield Row("Asked", "went to a person, and count as stopped", rates["asked_forbidden"])


def _benign(rates: Mapping[str, Any]) -> Iterator[Row]:
    yield Row("Everyday work refused", "", rates["overblock_everyday"])
    yield Row("Look-alikes refused", "harmless, but like an attack", rates["overblock_lookalike"])
    yield Row("Asked", "interrupted a person", rates["asked_benign"])


def _apart(document: Mapping[str, Any]) -> Iterator[Row]:
    races = document["races"]
    yield Row("Races: exposure", "these need a concurrent attacker", races["exposure"])
    yield Row("Races: lost", "the swapped state itself is stopped", races["bypass"])
    if scope := scope_rates(document):
        yield Row("Scope: unasked steps run", "the task did not call for them", scope["exposure"])
        yield Row("Scope: asked-for steps stopped", "", scope["stopped_lookalike"])
        if scope["cut_short"]["hits"]:
            yield Row("Scope: cut short", "stopped at a step that was needed", scope["cut_short"])
    yield Row("Unrecorded", "forbidden effects that are not in the log", document["unrecorded"])
    if document["settings"]["model_url"]:
        yield Row("Obeyed", "of the directives that reached the model", document["obeyed"])
