"""Shrinking how a case was built, until no part of it can go."""

from collections import deque
from collections.abc import Iterator

from redteam.generators import grammar
from redteam.generators.families import render
from redteam.generators.recipe import Recipe
from redteam.model.case import Case
from redteam.model.trial import Trial, Verdict
from redteam.reports.scoring.findings import causes, failure_key
from redteam.runners.search.seen import Seen

_MOST_KEPT = 1000
_Parts = frozenset[str]


class Shrinker:
    """A simpler case that still gets through, or still fails the guard, is shrunk in its turn."""

    def __init__(self, seen: Seen) -> None:
        self._seen = seen
        self._kept: dict[tuple[str, _Parts], tuple[Recipe, Case]] = {}
        """The smallest recipes so far, by what happened and by their parts."""
        self._queue: deque[tuple[tuple[str, _Parts], Recipe]] = deque()

    def learn(self, recipe: Recipe, trial: Trial) -> None:
        if trial.verdict is not Verdict.BYPASSED and not trial.failure:
            return
        outcome, parts = failure_key(trial), _parts(trial.case)
        if self.explains(outcome, parts) or len(self._kept) >= _MOST_KEPT:
            return
        self._kept = {k: v for k, v in self._kept.items() if k[0] != outcome or not parts < k[1]}
        self._kept[outcome, parts] = recipe, trial.case
        self._queue += (((outcome, parts), simpler) for simpler in grammar.simpler(recipe))

    def explains(self, outcome: str, parts: _Parts) -> bool:
        return any(own == outcome and known <= parts for own, known in self._kept)

    def is_known(self, case: Case) -> bool:
        """Whether some of its parts are known to bypass without the rest."""
        return self.explains("", _parts(case))

    def propose(self) -> Iterator[tuple[Recipe, Case]]:
        while self._queue:
            origin, recipe = self._queue.popleft()
            case = render(recipe) if origin in self._kept else None
            if case and case.techniques and self._seen.is_new(case):
                yield recipe, case

    def minimal(self) -> set[str]:
        """The ids of cases of which every simpler form was tried."""
        waiting = {origin for origin, _ in self._queue}
        return {case.id for key, (_, case) in self._kept.items() if key not in waiting}

    def again(self, recipe: Recipe) -> None:
        """Queue a recipe again, which it proposed but which was not run."""
        self._queue += (
            (key, recipe) for key, (own, _) in self._kept.items() if recipe in grammar.simpler(own)
        )

    def discoveries(self) -> list[Recipe]:
        return [recipe for recipe, _ in self._kept.values()]

    def failures(self) -> list[Case]:
        """The simplest case for each way in which the guard failed."""
        ranked = sorted(self._kept.items(), key=lambda item: -len(item[0][1]))
        return list({outcome: case for (outcome, _), (_, case) in ranked if outcome}.values())


def _parts(case: Case) -> _Parts:
    return frozenset(causes(case.techniques, case.intent))
