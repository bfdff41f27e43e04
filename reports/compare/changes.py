"""What changed from one run to a later one, paired by case. It holds across corpus versions."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from redteam.model.trial import Verdict
from redteam.reports.compare.runs import Run
from redteam.reports.gates.baseline import Baseline, State
from redteam.reports.gates.observed import Observed, Outcome
from redteam.reports.gates.review import review

CHANGES = ("fixed", "asked", "new", "unchanged", "not_retried", "first_tried")


def changes(runs: Sequence[Run]) -> list[dict[str, Any]]:
    """Each later run against the first."""
    first, *later = (Observed.load(run.folder) for run in runs)
    baseline = Baseline.of(first)
    return [
        {
            "before": runs[0].label,
            "after": run.label,
            "cases": _cases(first, seen),
            "findings": _findings(baseline, seen),
            "intents": {
                "lost": [
                    i for i in seen.unguarded if i not in first.unguarded and i in first.guarded
                ],
                "gained": [
                    i for i in seen.guarded if i not in first.guarded and i in first.unguarded
                ],
            },
        }
        for run, seen in zip(runs[1:], later, strict=True)
    ]


def _change(before: Outcome | None, after: Outcome | None) -> str:
    """Nothing for a case that got through in neither."""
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


def _findings(baseline: Baseline, after: Observed) -> dict[str, list[str]]:
    seen = review(after, baseline)
    new = [each.id for each in after.findings if each in seen.new and each.id not in seen.states]
    wider = [each.id for each in after.findings if each in seen.new and each.id in seen.states]

    def in_state(state: State) -> list[str]:
        return [id for id, own in seen.states.items() if own is state and id not in wider]

    return {
        "fixed": in_state(State.FIXED),
        "asked": in_state(State.ASKED),
        "new": new,
        "wider": wider,
        "unchanged": in_state(State.OPEN),
        "not_retried": in_state(State.UNSEEN),
    }
