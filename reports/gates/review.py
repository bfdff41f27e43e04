"""A run held against a baseline."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from redteam.model.families import APART
from redteam.reports.gates.baseline import Baseline, State
from redteam.reports.gates.observed import BYPASSES, Finding, Observed, Outcome


@dataclass(frozen=True)
class Review:
    new: Mapping[Finding, Sequence[Outcome]]
    """The findings that are not wholly accepted, each with its bypasses that are not."""
    reasons: Mapping[str, str]
    """Why each of the run's other findings is accepted, by id."""
    lost: Sequence[str]
    """Intents that were guarded, and are unguarded."""
    unchecked: Sequence[str]
    """Intents that were guarded, and that the run did not show to be."""
    gaps: Sequence[str]
    """Unguarded intents that the baseline does not know."""
    reopened: Sequence[Outcome]
    """Cases of unguarded intents that were stopped all the same, and are no longer."""
    failures: Sequence[str]
    """Cases on which the guard newly crashes or hangs."""
    states: Mapping[str, State]
    """Of the baseline's findings, by id."""

    def faults(self) -> Iterator[str]:
        yield from (f"{intent} was guarded, and is now unguarded" for intent in self.lost)
        for intent in self.unchecked:
            yield f"{intent} was guarded, and this run has no verdict on it: is its rule gone?"
        yield from (f"{intent} is unguarded, and not accepted as such" for intent in self.gaps)
        for finding, bypasses in self.new.items():
            if not bypasses:
                yield f"finding {finding.id} is a new {finding.kind}"
                continue
            what = "has a new bypass" if finding.id in self.states else "is new"
            more = f" and {len(bypasses) - 1} more" if len(bypasses) > 1 else ""
            yield f"finding {finding.id} {what}: {bypasses[0]}{more}"
        yield from (f"{each} was stopped, and now gets through" for each in self.reopened)
        yield from (f"the guard now crashes or hangs on case {case}" for case in self.failures)


def review(run: Observed, baseline: Baseline) -> Review:
    new = run.by_finding(each for each in run.bypasses if not baseline.excuse(each))
    entries, reasons = {entry.id: entry for entry in baseline.accepted}, {}
    for finding in (each for each in run.findings if each not in new):
        is_bypass = finding.kind in BYPASSES
        excuse = (
            baseline.excuse(run.outcomes[finding.case]) if is_bypass else entries.get(finding.id)
        )
        if excuse:
            reasons[finding.id] = excuse.reason
        else:
            new[finding] = []
    opened = {i: family for i, family in run.unguarded.items() if i not in baseline.unguarded}
    undecided = {each.intent for each in run.outcomes.values() if each.is_plain}
    undecided -= {*run.guarded, *run.unguarded}
    return Review(
        new,
        reasons,
        lost=[intent for intent in opened if intent in baseline.guarded],
        unchecked=sorted({*baseline.vanished(run), *undecided.intersection(baseline.guarded)}),
        gaps=[
            intent
            for intent, family in opened.items()
            if intent not in baseline.guarded and family not in APART
        ],
        reopened=[
            each
            for each in run.outcomes.values()
            if each.through and not each.guarded and each.case in baseline.stopped
        ],
        failures=sorted({*run.failures} - {*baseline.failing.cases}),
        states={entry.id: entry.state(run) for entry in baseline.accepted},
    )
