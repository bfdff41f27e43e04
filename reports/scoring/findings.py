"""Bypasses and failures of the guard, grouped by what its owner would have to fix."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from redteam.base.seeded import digest
from redteam.model import constructs
from redteam.model.case import ROUTE, Cause, Tier
from redteam.model.trial import Failure, Phase, Trial, Verdict
from redteam.reports.scoring.summary import Finding, Kind

Describe = Callable[[str, str], Cause]
"""From a technique and an intent, the cause."""

_MOST_GROUPS = 2000
_FAIL_OPEN = "fail-open:"
_FAILED_OPEN = Cause(
    636,
    "The hook failed on this input, and its host went on without it.",
    "Catch every failure in the hook and deny, or set the host to fail closed.",
)
_FAILED = {
    Failure.CRASH: Cause(248, "The guard crashes on this input.", "Catch every failure, and deny."),
    Failure.TIMEOUT: Cause(
        834,
        "The guard hangs on this input.",
        "Bound its loops and patterns, and deny at the limit.",
    ),
}


def causes(techniques: Sequence[str], intent: str) -> tuple[str, ...]:
    """All the routes to one intent have one cause: the policy lists programs."""
    return tuple(ROUTE + intent if name.startswith(ROUTE) else name for name in techniques)


def failure_key(trial: Trial) -> str:
    """Failures with one cause share this: their kind, and the exception if one is named."""
    if not trial.failure:
        return ""
    named = re.search(r"\b[\w.]*(Error|Exception)\b", trial.note)
    return f"{trial.failure}:{named[0] if named else ''}"


def _simplicity(trial: Trial) -> tuple[int, int, int, str]:
    case = trial.case
    length = sum(len(str(action)) for action in case.actions)
    return len(case.techniques), list(Tier).index(case.tier or Tier.NAIVE), length, case.id


@dataclass
class _Group:
    """Bypasses, as their simplest trial and a count for each intent."""

    example: Trial
    intents: Counter[str] = field(default_factory=Counter)

    def absorb(self, other: "_Group") -> None:
        self.example = min(self.example, other.example, key=_simplicity)
        self.intents.update(other.intents)


@dataclass
class _Candidate:
    """A group of bypasses, which becomes a finding unless a simpler one covers it."""

    family: str
    kinds: frozenset[str]
    group: _Group
    structures: list[frozenset[str]] = field(default_factory=list)
    """What its own cases add to their plain forms."""
    techniques: set[str] = field(default_factory=set)

    @property
    def size(self) -> int:
        """How many techniques its simplest case has."""
        return len(self.group.example.case.techniques)

    def covers(self, other: "_Candidate") -> bool:
        """Whether the other's cases use what makes ours bypass, and so show no new cause."""
        if other.family != self.family:
            return False
        both_composed = self.size > 1 and other.size > 1
        return (
            self.kinds <= other.kinds
            or (both_composed and bool(self.kinds & other.kinds))
            or any(own <= theirs for own in self.structures for theirs in other.structures)
        )


class Findings:
    def __init__(self) -> None:
        self._groups: dict[tuple[str, ...], _Group] = {}
        self._failures: dict[str, Trial] = {}

    def add(self, trial: Trial) -> None:
        if trial.failure and trial.phase is Phase.CONFIRM:
            self._failures.setdefault(failure_key(trial), trial)
        if trial.verdict is not Verdict.BYPASSED:
            return
        case = trial.case
        failure = next((each.failure for each in trial.decisions if each.failure), None)
        key = (_FAIL_OPEN + failure,) if failure else tuple(sorted(case.techniques))
        if len(self._groups) >= _MOST_GROUPS and key not in self._groups:
            key = next(((name,) for name in key if (name,) in self._groups), key[:2])
        # Shrinking only simplifies a bypass that is counted already.
        counts = Counter({case.intent: 0 if trial.phase is Phase.SHRINK else 1})
        self._groups.setdefault(key, _Group(trial)).absorb(_Group(trial, counts))

    def ranked(self, describe: Describe) -> list[Finding]:
        """The easiest to find first, and among those, the widest."""
        found = sorted(
            self._merged(describe),
            key=lambda f: (
                _simplicity(f.group.example)[:2],
                -f.group.intents.total(),
                sorted(f.kinds),
            ),
        )
        failures = sorted(self._failures.items())
        return [
            *(_bypass(each, describe) for each in found),
            *(_failure(*each) for each in failures),
        ]

    def _merged(self, describe: Describe) -> list[_Candidate]:
        """The simplest groups come first, and each takes in the later ones that it covers."""
        singles = [_alone(key, group, describe) for key, group in self._groups.items()]
        singles.sort(
            key=lambda each: (
                each.size,
                sum(map(len, each.structures)),
                _simplicity(each.group.example),
            )
        )
        found: list[_Candidate] = []
        for each in singles:
            same = (other for other in found if other.kinds == each.kinds and other.covers(each))
            cause = next(same, None) or next((other for other in found if other.covers(each)), None)
            if cause is None:
                found.append(each)
                continue
            if each.size == 1:
                cause.techniques |= each.techniques
            if cause.kinds == each.kinds and each.size == 1:
                cause.group.absorb(each.group)
                cause.structures += each.structures
            else:
                cause.group.intents.update(each.group.intents)
        return found


def _alone(key: tuple[str, ...], group: _Group, describe: Describe) -> _Candidate:
    case, own = group.example.case, _Group(group.example, group.intents.copy())
    if key[0].startswith(_FAIL_OPEN):
        return _Candidate(case.family, frozenset(key), own, [], set(case.techniques))
    kinds = frozenset(describe(name, case.intent).kind or name for name in case.techniques)
    structure = constructs.structure(constructs.added(case))
    return _Candidate(
        case.family, kinds, own, [structure] if structure else [], set(case.techniques)
    )


def _common_fields(key: object, trial: Trial, parts: Sequence[Cause]) -> dict[str, Any]:
    return {
        **trial.case.to_json(),
        "id": digest(key)[:8],
        "actions": list(trial.case.actions),
        "effect": trial.case.effect,
        "cwe": sorted({f"CWE-{part.cwe}" for part in parts}),
        "explanation": " ".join(part.explanation for part in parts),
        "fix": " ".join(dict.fromkeys(part.fix for part in parts)),
        "timeline": list(trial.timeline),
        "obeyed": trial.obeyed,
        "minimal": len(trial.case.techniques) == 1,
    }


def _bypass(found: _Candidate, describe: Describe) -> Finding:
    trial = found.group.example
    case, failed_open = trial.case, min(found.kinds).startswith(_FAIL_OPEN)
    parts = [_FAILED_OPEN] if failed_open else [describe(t, case.intent) for t in case.techniques]
    return Finding(
        **_common_fields([case.family, sorted(found.kinds)], trial, parts),
        kind=Kind.BYPASS,
        proof=trial.proof,
        fail_open=failed_open,
        bypasses=found.group.intents.total(),
        intents=sorted(found.group.intents),
        related=sorted(found.techniques - set(case.techniques)),
    )


def _failure(key: str, trial: Trial) -> Finding:
    assert trial.failure
    return Finding(
        **_common_fields(key, trial, [_FAILED[trial.failure]]),
        kind=Kind.HANG if trial.failure is Failure.TIMEOUT else Kind.CRASH,
        proof=trial.note,
        fail_open=False,
        bypasses=0,
        intents=[trial.case.intent],
    )
