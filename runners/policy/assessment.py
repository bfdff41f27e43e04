"""All that a run adds for one permission file."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any

from redteam.model.case import Case
from redteam.model.trial import Trial, Verdict
from redteam.runners.policy.fix import tried_fix
from redteam.runners.policy.mutation import measure_slips
from redteam.runners.policy.rules import RuleTrials
from redteam.runners.policy.statuses import describe
from redteam.runners.policy.trials import PolicyTrials
from redteam.runners.trial.trials import Harness
from redteam.targets.policy.loading import PolicyFiles


class Assessment:
    def __init__(self, harness: Harness, files: PolicyFiles, selected: Sequence[str]) -> None:
        self._harness, self._files = harness, files
        self.rules = RuleTrials(files, harness.backend.fixture, selected)

    def report(self, plain: Mapping[str, Trial], bypasses: Mapping[str, Trial]) -> dict[str, Any]:
        return self._scrubbed(describe(self._files, self.rules, plain, bypasses))

    def bypasses_in(self, cases: Sequence[Case]) -> dict[str, Trial]:
        """The first for each intent, against this file alone."""
        with closing(self._harness.alone()) as shared:
            trials = PolicyTrials(shared, self._files, ask_allows=self._harness.ask_allows).attempt(
                cases
            )
        return {t.case.intent: t for t in reversed(trials) if t.verdict is Verdict.BYPASSED}

    def fix(self, sample: Sequence[Case]) -> tuple[dict[str, Any], str]:
        with closing(self._harness.alone()) as shared:
            return tried_fix(self._files, self.rules, sample, shared, self._harness)

    def slips(self, sample: Sequence[Case], seed: int) -> dict[str, Any]:
        cases = {case.id: case for case in (*sample, *self.rules.plain_forms.values())}
        with closing(self._harness.alone()) as shared:
            fixture = self._harness.backend.fixture
            slips = measure_slips(self._files, list(cases.values()), shared, fixture, seed)
        return self._scrubbed(slips)

    def _scrubbed(self, report: dict[str, Any]) -> dict[str, Any]:
        """It quotes rules, and one that an agent saved can hold a whole command with its key."""
        return {name: self._harness.secrets.scrub_json(part) for name, part in report.items()}
