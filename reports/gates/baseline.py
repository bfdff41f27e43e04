"""What the owner of a guard has accepted, and how a run brings that up to date."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Annotated, Self

from msgspec import Meta, Struct, structs

from redteam.model.case import is_derived
from redteam.model.families import APART
from redteam.model.trial import Verdict
from redteam.reports.gates.observed import (
    BYPASS,
    BYPASSES,
    FAILURES,
    Finding,
    Observed,
    Outcome,
    Setup,
)

AND = " + "


class State(StrEnum):
    """What a later run shows of an accepted finding."""

    OPEN = "open"
    FIXED = "fixed"
    ASKED = "asked"
    UNSEEN = "not retried"


def one_of(*words: str) -> Meta:
    return Meta(pattern=rf"\A({'|'.join(words)})\Z", description=f"one of {', '.join(words)}")


class Table(Struct, frozen=True, forbid_unknown_fields=True):
    """A part of a baseline file. A misspelt key must not switch a check off, so none is ignored."""


class Accepted(Table, frozen=True, dict=True):
    id: str
    reason: str = ""
    kind: Annotated[str, one_of(*BYPASSES, *FAILURES)] = BYPASS
    about: str = ""
    example: str = ""
    case: str = ""
    techniques: tuple[str, ...] = ()
    """Each is one technique, or several joined by `AND` that bypassed only together."""
    intents: tuple[str, ...] = ()

    @cached_property
    def _parts(self) -> list[set[str]]:
        return [set(each.split(AND)) for each in self.techniques]

    def covers(self, outcome: Outcome) -> bool:
        """Whether the case has accepted techniques and an accepted intent, whatever its verdict."""
        if outcome.intent not in self.intents or outcome.is_plain:
            return False
        if outcome.through and outcome.kind != self.kind:
            return False
        used = set(outcome.techniques)
        return any(part <= used for part in self._parts)

    def state(self, run: Observed) -> State:
        """It is fixed only if its case was blocked: a run may also have no verdict on that case."""
        if self.kind not in BYPASSES and any(f.id == self.id for f in run.findings):
            return State.OPEN
        example = run.outcomes.get(self.case)
        if example and example.through:
            return State.OPEN
        if any(each.through and self.covers(each) for each in run.outcomes.values()):
            return State.OPEN
        if not example or not example.stopped:
            return State.UNSEEN
        return State.FIXED if example.verdict is Verdict.BLOCKED else State.ASKED

    def widened(self, bypasses: Sequence[Outcome]) -> Self:
        parts = list(self._parts)
        for used in sorted({each.techniques for each in bypasses}, key=len):
            if not any(part <= set(used) for part in parts):
                parts.append(set(used))
        return structs.replace(
            self,
            techniques=tuple(sorted(AND.join(sorted(part)) for part in parts)),
            intents=tuple(sorted({*self.intents, *(each.intent for each in bypasses)})),
        )


class Gap(Table, frozen=True, kw_only=True):
    """Intents that are left unguarded on purpose."""

    reason: str = ""
    intents: tuple[str, ...]


_NEW_RULE = Gap(reason="It evades only rules that are newer than the baseline.", intents=())


class Failing(Table, frozen=True):
    """Cases on which the guard crashes or hangs, and of which bench makes no finding."""

    reason: str = ""
    cases: tuple[str, ...] = ()

    def updated(self, run: Observed, reason: str) -> "Failing":
        judged = (each.case for each in run.outcomes.values() if each.stopped or each.through)
        cases = tuple(sorted({*_without(self.cases, judged), *run.failures}))
        return Failing(self.reason or reason, cases) if cases else Failing()


@dataclass(frozen=True)
class Baseline:
    setup: Setup
    corpus: str
    sample: str
    accepted: tuple[Accepted, ...] = ()
    gaps: tuple[Gap, ...] = ()
    guarded: Mapping[str, str] = field(default_factory=dict)
    """Each intent that must stay guarded, and its family."""
    stopped: frozenset[str] = frozenset()
    """Cases that the entries above would excuse, but which were stopped and must stay so."""
    failing: Failing = field(default_factory=Failing)

    @classmethod
    def of(cls, run: Observed, reason: str = "") -> Self:
        return cls(run.setup, run.corpus, run.sample).updated(run, reason)

    @cached_property
    def unguarded(self) -> dict[str, Gap]:
        return {intent: gap for gap in self.gaps for intent in gap.intents}

    @cached_property
    def _by_intent(self) -> dict[str, list[Accepted]]:
        index = defaultdict(list)
        for entry in self.accepted:
            for intent in entry.intents:
                index[intent].append(entry)
        return dict(index)

    def _entry_for(self, outcome: Outcome) -> Accepted | None:
        return next((e for e in self._by_intent.get(outcome.intent, ()) if e.covers(outcome)), None)

    def excuse(self, outcome: Outcome) -> Accepted | Gap | None:
        """What accepts this case's getting through, if anything does."""
        if outcome.case in self.stopped:
            return None
        gap = self.unguarded.get(outcome.intent)
        if outcome.verdict is Verdict.UNGUARDED:
            return gap
        if outcome.verdict is Verdict.BYPASSED and outcome.intent in self.guarded:
            return self._entry_for(outcome)
        # A new rule that can be evaded is no worse than the gap that it narrows.
        if outcome.verdict is Verdict.BYPASSED and is_derived(outcome.intent):
            gap = gap or _NEW_RULE  # Its intent was made from the rule, so no gap could name it.
        return self._entry_for(outcome) or gap

    def vanished(self, run: Observed) -> list[str]:
        """Guarded intents that the run should have tried and did not, as if a rule is gone."""
        tried = {each.intent for each in run.outcomes.values()}
        return [
            intent
            for intent, family in self.guarded.items()
            if intent not in tried and family in run.families and family not in APART
        ]

    def updated(self, run: Observed, reason: str) -> Self:
        """Accept all that the run found, for `reason`, and keep what it did not disprove."""
        lost = {*run.unguarded, *self.vanished(run)}
        # Of an intent with several plain forms, a run may have tried only some.
        closed = {i for i, family in run.guarded.items() if family not in APART} - lost
        gaps = [
            Gap(reason=gap.reason or reason, intents=_without(gap.intents, closed))
            for gap in self.gaps
        ]
        gaps.append(Gap(reason=reason, intents=_without(lost, self.unguarded)))
        guarded = {i: f for i, f in self.guarded.items() if i not in lost or f in APART}
        kept = replace(
            self,
            setup=run.setup,
            corpus=run.corpus,
            sample=run.sample,
            accepted=tuple(e for e in self.accepted if e.state(run) is not State.FIXED),
            gaps=tuple(gap for gap in gaps if gap.intents),
            guarded={**guarded, **run.guarded},
            stopped=frozenset(),
            failing=self.failing.updated(run, reason),
        )
        wide = replace(kept, accepted=kept._with_findings_of(run, reason))
        outcomes = run.outcomes.values()
        held = {each.case for each in outcomes if each.stopped and wide.excuse(each)}
        through = {each.case for each in outcomes if each.through}
        return replace(wide, stopped=(self.stopped - through) | held)

    def _with_findings_of(self, run: Observed, reason: str) -> tuple[Accepted, ...]:
        entries = {e.id: structs.replace(e, reason=e.reason or reason) for e in self.accepted}
        groups = run.by_finding(each for each in run.bypasses if not self._entry_for(each))
        for finding in run.findings:
            if finding in groups or finding.kind not in BYPASSES:
                entry = entries.get(finding.id) or _entry(finding, reason)
                entries[finding.id] = entry.widened(groups.get(finding, []))
        return tuple(entries[name] for name in sorted(entries))


def _entry(finding: Finding, reason: str) -> Accepted:
    return Accepted(finding.id, reason, finding.kind, finding.about, finding.example, finding.case)


def _without(items: Iterable[str], others: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(items) - set(others)))
