"""The part of `fuzz` after its sample: search, shrink, and repeat the guard's failures."""

import time
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from redteam.generators.families import families
from redteam.generators.recipe import Recipe
from redteam.model.case import Case
from redteam.model.trial import GOT_THROUGH, STOPPED, Phase, Trial
from redteam.reports.scoring.summary import SearchResult, Summary
from redteam.runners.run.plan import Plan
from redteam.runners.run.summary import with_search
from redteam.runners.search.engines import ENGINES
from redteam.runners.search.rounds import Search
from redteam.runners.trial.trials import Harness, Try

_MOST_LATE_SHRINKS = 48
_MOST_FAILURES = 5
_CANDIDATES_AT_ONCE = 32
_MOST_OWN_QUERIES = 10**9


def _has_recipes(case: Case, plan: Plan) -> bool:
    return case.family in plan.families and families()[case.family].has(case.intent)


def _aims(plain: Mapping[str, Trial]) -> dict[str, Trial]:
    """The intents whose plain form was stopped. If none was, the run is invalid but still tries
    its cases, so this falls back to those that got through, and then to any."""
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
        tier_seed = plan.seed if plan.shard.number == 1 else None
        self._search = Search(ENGINES[plan.engine], seed, aims, harness, tier_seed=tier_seed)
        self._engine, self._trials, self._logged = plan.engine, 0, 0
        self._search.offer(plan.first, even_if_known=True)
        for trial in earlier:
            self._search.learn(trial)

    def run(self, attempt: Try, budget: float, deadline: float, logged: int = 0) -> None:
        """No deadline holds for the first `logged` trials, which a resumed run only reads."""
        self._logged = logged
        self._spend(attempt, budget, deadline)
        if self._goes_on(budget, deadline):
            queries = int(min(budget - self._trials, _MOST_OWN_QUERIES))
            candidates = iter(self._search.engine.candidates(queries, deadline))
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

    def added_to(self, summary: Summary) -> Summary:
        own = self._search.engine.own_queries
        queries = self._trials if own is None else own
        return with_search(
            summary,
            SearchResult(engine=self._engine, queries=queries),
            self._search.restarts.tier(),
            self._search.shrinker.minimal(),
        )
