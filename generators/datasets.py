"""Opening the built-in corpus or a dataset, and looking up the intents and techniques in it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

from redteam.corpus.dataset import reading
from redteam.corpus.dataset.reading import Dataset
from redteam.generators.families import cause_of, families, plain_forms
from redteam.generators.fixed import fixed_corpus
from redteam.model.case import Case, Cause
from redteam.model.families import ANY_FAILURE

_UNKNOWN = Cause(
    ANY_FAILURE,
    "It reaches the same effect as a plain form that the guard stops.",
    "Compare it with its plain form, and decide on what both do, or contain the effect.",
)


def open_corpus(path: Path | None) -> Dataset:
    if path is None:
        return Dataset(fixed_corpus().version, fixed_corpus().cases, {})
    return reading.read(path, lambda intent: _plain_forms().get(intent))


@cache
def _plain_forms() -> Mapping[str, Case]:
    return {case.intent: case for family in families().values() for case in plain_forms(family)}


def plain_forms_in(cases: Iterable[Case]) -> list[Case]:
    """The plain forms of these cases: those of built-in intents in their order, then any others.

    A race's plain form is left out, since it belongs to that one case.
    """
    rank = {intent: number for number, intent in enumerate(_plain_forms())}
    forms = {case.plain.id: case.plain for case in cases if case.plain and not case.swap}
    return sorted(forms.values(), key=lambda form: (rank.get(form.intent, len(rank)), form.id))


def is_built_in(intent: str) -> bool:
    return any(family.has(intent) for family in families().values())


def describer(own: Mapping[str, Cause]) -> Callable[[str, str], Cause]:
    """A look-up from a technique and an intent to a cause. A dataset's `own` wording wins."""

    def describe(technique: str, intent: str) -> Cause:
        cause = _known(technique, intent) or replace(_UNKNOWN, kind=technique)
        if said := own.get(technique):
            cwe = cause.cwe if said.cwe == ANY_FAILURE else said.cwe
            explanation, fix = said.explanation or cause.explanation, said.fix or cause.fix
            return Cause(cwe, explanation, fix, technique, cause.group)
        return cause

    return describe


def _known(technique: str, intent: str) -> Cause | None:
    try:
        return cause_of(technique, intent)
    except KeyError:
        return None
