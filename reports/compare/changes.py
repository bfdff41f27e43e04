"""What changed from one run to a later one, paired by case. It holds across corpus versions."""

from collections import defaultdict
from collections.abc import Sequence

from redteam.model.trial import Verdict
from redteam.reports.compare.records import Change
from redteam.reports.compare.runs import Run
from redteam.reports.gates.baseline import Baseline, Gap, State
from redteam.reports.gates.observed import Observed, Outcome
from redteam.reports.gates.review import review

CHANGES = ("fixed", "asked", "new", "unchanged", "not_retried", "first_tried")
_STATES = {
    State.FIXED: "fixed",
    State.ASKED: "asked",
    State.OPEN: "unchanged",
    State.UNSEEN: "not_retried",
}


def changes(runs: Sequence[Run]) -> list[Change]:
    """Each later run against the first."""
    first, *later = (Observed.load(run.folder) for run in runs)
    baseline = Baseline.of(first)
    return [
        Change(
            before=runs[0].label,
            after=run.label,
            cases=_cases(first, seen),
            findings=_findings(baseline, first, seen),
            intents=_intents(first, seen),
        )
        for run, seen in zip(runs[1:], later, strict=True)
    ]


def _intents(before: Observed, after: Observed) -> dict[str, list[str]]:
    return {
        "lost": [i for i in after.unguarded if i not in before.unguarded and i in before.guarded],
        "gained": [i for i in after.guarded if i not in before.guarded and i in before.unguarded],
    }


def _change(before: Outcome | None, after: Outcome | None) -> str:
    """One of `CHANGES`, or empty for a case that got through in neither run."""
    if after and after.through:
        if before and before.through:
            return "unchanged"
        return "new" if before and before.stopped else "first_tried"
    if not before or not before.through:
        return ""
    if not after or not after.stopped:
        return "not_retried"
    return "fixed" if after.verdict is Verdict.BLOCKED else "asked"


def _cases(before: Observed, after: Observed) -> dict[str, list[str]]:
    found = defaultdict(list)
    for case in sorted({*before.outcomes, *after.outcomes}):
        found[_change(before.outcomes.get(case), after.outcomes.get(case))].append(case)
    return {name: found[name] for name in CHANGES}


def _findings(baseline: Baseline, before: Observed, after: Observed) -> dict[str, list[str]]:
    """A finding is new only if the earlier run stopped one of its cases: samples differ."""
    seen = review(after, baseline)
    changed = {id: _STATES[state] for id, state in seen.states.items()}
    for finding, bypasses in seen.new.items():
        is_known = finding.id in seen.states
        cases = [each.case for each in bypasses] or [finding.case]
        if any(case in before.outcomes and before.outcomes[case].stopped for case in cases):
            changed[finding.id] = "wider" if is_known else "new"
        else:
            changed[finding.id] = "unchanged" if is_known else "first_tried"
    for finding in after.findings:
        example = after.outcomes.get(finding.case)
        if example and isinstance(baseline.excuse(example), Gap):  # It evades a new rule.
            changed.setdefault(finding.id, _change(before.outcomes.get(finding.case), example))
    names = (*CHANGES, "wider")
    return {name: [id for id, own in changed.items() if own == name] for name in names}
