"""The part of `fuzz` after its sample: search, shrink, and repeat the guard's failures."""

import time
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from redteam.generators.families import families
from redteam.generators.recipe import Recipe
from redteam.model.case import Case, is_derived
from redteam.model.trial import GOT_THROUGH, STOPPED, Phase, Trial
from redteam.runners.run.plan import Plan
from redteam.runners.search import Search
from redteam.runners.search.coverage import Coverage
from redteam.runners.trial.trials import Harness, Try

_MOST_LATE_SHRINKS = 48
_MOST_FAILURES = 5
_CANDIDATES_AT_ONCE = 32
_MOST_COVERED_QUERIES = 10**9


def _has_recipes(case: Case, plan: Plan) -> bool:
    known = is_derived(case.intent) or case.intent in families()[case.family].intents
    return known and case.family in plan.families


def _aims(plain: Mapping[str, Trial]) -> dict[str, Trial]:
    """The guarded intents; or else any that ran, since an invalid run still tries its cases."""
    for verdicts in (STOPPED, GOT_THROUGH, None):
        chosen = (t for t in plain.values() if verdicts is None or t.verdict in verdicts)
        if by_intent := {trial.case.intent: trial for trial in chosen}:
            return by_intent
    return {}


class SearchPhase:
    def __init__(
        self, harness: Harness, plan: Plan, plain: Mapping[str, Trial], earlier: Iterator[Trial]
    ) -> None:
        aims = _aims({key: t for key, t in plain.items() if _has_recipes(t.case, plan)})
        seed = plan.seed if plan.shard.of == 1 else [plan.seed, plan.shard]
        self._search = Search(
            plan.engine, seed, aims, tier_seed=plan.seed if plan.shard.number == 1 else None
        )
        self._coverage = Coverage(harness, list(aims), seed) if plan.engine == "atheris" else None
        self._engine, self._trials, self._logged = plan.engine, 0, 0
        self._search.offer(plan.first, even_if_known=True)
        for trial in earlier:
            self._search.learn(trial)

    def run(self, attempt: Try, budget: float, deadline: float, logged: int = 0) -> None:
        """No deadline holds for the first `logged` trials, which a resumed run only reads."""
        self._logged = logged
        self._spend(attempt, budget, deadline)
        if self._coverage and self._goes_on(budget, deadline):
            queries = int(min(budget - self._trials, _MOST_COVERED_QUERIES))
            candidates = self._coverage.candidates(queries, deadline)
            while batch := list(islice(candidates, _CANDIDATES_AT_ONCE)):
                self._search.offer(batch, even_if_known=False)
                self._spend(attempt, budget, deadline)
        left = _MOST_LATE_SHRINKS
        while cases := self._search.shrink(left):
            left -= len(cases)
            self._learn(attempt(cases, Phase.SHRINK))
        attempt(self._search.shrinker.failures()[:_MOST_FAILURES], Phase.CONFIRM)

    def _goes_on(self, budget: float, deadline: float) -> bool:
        in_time = self._trials < self._logged or time.monotonic() < deadline
        return self._trials < budget and in_time

    def _spend(self, attempt: Try, budget: float, deadline: float) -> None:
        while self._goes_on(budget, deadline):
            # A whole round is drawn even at the end, so a longer run repeats a shorter one.
            cases = self._search.propose()
            if not cases:
                return
            trials = attempt(cases[: int(min(len(cases), budget - self._trials))], Phase.SEARCH)
            self._trials += len(trials)
            self._search.withdraw(cases[len(trials) :])
            self._learn(trials)

    def _learn(self, trials: Sequence[Trial]) -> None:
        for trial in trials:
            self._search.learn(trial)

    def discoveries(self) -> list[Recipe]:
        return self._search.shrinker.discoveries()

    def is_minimal(self, case_id: str) -> bool:
        return case_id in self._search.shrinker.minimal()

    def to_json(self) -> dict[str, Any]:
        queries = self._coverage.queries if self._coverage else self._trials
        return {"engine": self._engine, "queries": queries, "tier": self._search.adaptive_tier()}
