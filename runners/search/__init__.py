"""What `fuzz` tries after its sample: cases that could show a cause not yet found."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

from redteam.base.seeded import Dice
from redteam.generators import grammar
from redteam.generators.families import render
from redteam.generators.fixed import fixed_corpus
from redteam.generators.recipe import Recipe
from redteam.model.case import Case
from redteam.model.trial import Trial, Verdict
from redteam.runners.search.learner import Learner, Proposal
from redteam.runners.search.restarts import Restarts
from redteam.runners.search.seen import Seen
from redteam.runners.search.shrink import Shrinker

# Rounds grow with the search, and never with the workers: a small round adapts sooner, and a
# large one keeps more workers busy.
_SMALLEST_ROUND, _LARGEST_ROUND = 8, 96
_MOST_MISSES = 1000


class Search:
    def __init__(
        self, engine: str, seed: object, plain: Mapping[str, Trial], *, tier_seed: int | None = None
    ) -> None:
        """`plain` has a plain form's trial for each intent to aim at. With `tier_seed`, a part of
        the budget measures the adaptive tier."""
        self._engine, self._intents = engine, list(plain)
        self._dice = Dice("search", seed)
        self._seen = Seen()
        self.shrinker = Shrinker(self._seen)
        self._learner = Learner(plain, self._dice, self._seen.is_new)
        measured = plain if engine == "adaptive" and tier_seed is not None else {}
        self._restarts = Restarts(measured, tier_seed or 0, self._seen)
        self._offered: deque[tuple[Recipe, bool]] = deque()
        self._pending: dict[str, tuple[Recipe | None, bool]] = {}
        self._proposed = 0

    def offer(self, recipes: Iterable[Recipe], *, even_if_known: bool) -> None:
        """These are tried before anything that the engine would choose."""
        self._offered += ((recipe, even_if_known) for recipe in recipes)

    def learn(self, trial: Trial) -> None:
        known = fixed_corpus().recipes.get(trial.case.id), False
        recipe, own = self._pending.pop(trial.case.id, known)
        self._seen.remember(trial)
        self._restarts.learn(trial)
        if recipe:
            self.shrinker.learn(recipe, trial)
        if self._engine == "adaptive" and trial.verdict is not Verdict.SKIPPED:
            self._learner.learn(recipe, trial, own=own)

    def propose(self) -> list[Case]:
        """One round. An empty one means that nothing new is left."""
        size = max(_SMALLEST_ROUND, min(self._proposed // 6, _LARGEST_ROUND))
        first = chain(self.shrinker.propose(), self._from_offers(), self._restarts.propose())
        cases = self._take(first, size, own=False)
        if self._engine == "adaptive":
            cases += self._take(self._learner.propose(size - len(cases)), size, own=True)
        elif self._engine == "random":
            cases += self._take(self._at_random(), size - len(cases), own=False)
        self._proposed += len(cases)
        return cases

    def shrink(self, most: int) -> list[Case]:
        """A round that only makes findings smaller."""
        return self._take(self.shrinker.propose(), min(most, _SMALLEST_ROUND), own=False)

    def withdraw(self, unrun: Iterable[Case]) -> None:
        """What the budget cut off must not pass for tried."""
        for case in unrun:
            self._seen.withdraw(case)
            if recipe := self._pending.pop(case.id)[0]:
                self.shrinker.again(recipe)

    def adaptive_tier(self) -> dict[str, Any]:
        return self._restarts.to_json()

    def _take(self, proposals: Iterable[Proposal], count: int, *, own: bool) -> list[Case]:
        cases = []
        new = (each for each in proposals if self._seen.is_new(each[1]))
        for recipe, case in islice(new, count):
            self._seen.add(case)
            self._pending[case.id] = recipe, own
            cases.append(case)
        return cases

    def _from_offers(self) -> Iterator[Proposal]:
        while self._offered:
            recipe, even_if_known = self._offered.popleft()
            case = render(recipe)
            wanted = case and case.techniques and case.intent in self._intents
            if case and wanted and (even_if_known or not self.shrinker.is_known(case)):
                yield recipe, case

    def _at_random(self) -> Iterator[Proposal]:
        misses = 0
        while self._intents and misses < _MOST_MISSES:
            case = render(recipe := grammar.anything(self._intents, self._dice))
            if case and case.techniques and self._seen.is_new(case):
                misses = 0
                yield recipe, case
            misses += 1
