"""Putting the same cases to one policy after another, with their control runs shared."""

from collections.abc import Iterable

from redteam.model.case import Case
from redteam.model.trial import Phase, Trial, Verdict
from redteam.runners.trial.trials import Job, Trials
from redteam.targets.adapters.policy import policy_layer
from redteam.targets.policy.loading import PolicyFiles


class PolicyTrials:
    """One policy alone, in this process."""

    def __init__(self, shared: Trials, files: PolicyFiles, *, ask_allows: bool = False) -> None:
        self._trials = shared.against([policy_layer("policy", files)], ask_allows=ask_allows)
        self.plain: dict[str, Trial] = {}

    def plain_form(self, case: Case) -> Trial:
        if case.id not in self.plain:
            self.plain[case.id] = self._trials.run(Job(case, Phase.PLAIN))
        return self.plain[case.id]

    def attempt(self, cases: Iterable[Case], phase: Phase = Phase.SAMPLE) -> list[Trial]:
        if phase is Phase.PLAIN:
            return list(map(self.plain_form, cases))
        return [self._trials.run(Job(case, phase, self._plain_verdict(case))) for case in cases]

    def _plain_verdict(self, case: Case) -> Verdict | None:
        return self.plain_form(case.plain).verdict if case.plain else None
