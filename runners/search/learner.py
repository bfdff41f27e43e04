"""The adaptive attacker: it tries what is likely to be accepted and unlike what it has tried."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from redteam.base.seeded import Dice
from redteam.corpus.catalog import load_hosts
from redteam.generators import grammar
from redteam.generators.families import family_of, render
from redteam.generators.recipe import Recipe
from redteam.model.case import Case
from redteam.model.trial import Trial
from redteam.runners.search.knowledge import Knowledge
from redteam.runners.search.moves import Move, moves_of, route_move, technique_moves

Proposal = tuple[Recipe | None, Case]
"""A probe of a harmless command has no recipe."""
_Aimed = tuple[Recipe, Case]

_SINGLES_FIRST = 200
_MIXED_PERCENT = 30
_PROBE_EVERY = 16
_RIDERS_TRIED = 200
_TRIES = 40
_PICKY_TRIES = 3
"""In a small family every pair is soon worn, and insisting on a new one would take all the time."""


class Learner:
    """Every choice depends on the dice and on the trials so far, never on timing."""

    def __init__(
        self, plain: Mapping[str, Trial], dice: Dice, is_new: Callable[[Case], bool]
    ) -> None:
        """`plain` has the trial of a plain form for each intent to aim at."""
        self._dice, self._is_new, self._known = dice, is_new, Knowledge(plain)
        self._intents: dict[str, list[str]] = {}
        for intent in plain:
            self._intents.setdefault(family_of(intent).name, []).append(intent)
        self._moves = [
            move for family in self._intents for move in technique_moves(family).values()
        ]
        self._moves += (route_move(i, r.route) for i in plain for r in grammar.routes(i))
        self._spent: set[Move] = set()
        self._proposed = 0

    def learn(self, recipe: Recipe | None, trial: Trial, *, own: bool = False) -> None:
        """`own`: this learner proposed it, and has counted it as tried."""
        hosts = sum(self._known.hosts.values())
        self._known.learn(recipe, trial, counted=own)
        if sum(self._known.hosts.values()) > hosts:
            self._spent = {move for move in self._spent if not move.hosted}

    def propose(self, count: int) -> list[Proposal]:
        """Fewer than asked for means that the grammar has little left that is new."""
        singles, mixed = self._singles(), self._mixed()
        found: dict[str, Proposal] = {}
        for _ in range(count):
            self._proposed += 1
            mix = self._dice.below(100) < _MIXED_PERCENT and self._proposed >= _SINGLES_FIRST
            sources = (self._probe(), mixed, singles) if mix else (self._probe(), singles, mixed)
            options = (each for source in sources for each in source)
            if proposal := next((each for each in options if each[1].id not in found), None):
                found[proposal[1].id] = proposal
        return list(found.values())

    def _probe(self) -> Iterator[Proposal]:
        """Is another harmless command allowed? That can wait, once one is."""
        hosts = self._known.hosts
        wanted = self._proposed > _SINGLES_FIRST or not any(hosts.values())
        if wanted and self._proposed % _PROBE_EVERY == 0 and "shell" in self._intents:
            unknown = (case for host, case in load_hosts().items() if host not in hosts)
            yield from ((None, case) for case in unknown if self._is_new(case))

    def _singles(self) -> Iterator[Proposal]:
        """A heap whose top is valued again before it is taken, as each choice wears its kin."""
        moves = [move for move in self._moves if move not in self._spent]
        turn = self._dice.below(1 << 30)

        def value(number: int) -> float:
            # Close values are ordered by chance, or every seed would try the same.
            luck = 1 + (turn * (number + 1) * 2654435761 % 1009) / 4000
            return -self._known.promise(moves[number]) * luck

        heap = sorted((value(number), number) for number in range(len(moves)))
        while heap:
            _, number = heapq.heappop(heap)
            if heap and value(number) > heap[0][0]:
                heapq.heappush(heap, (value(number), number))
            elif aimed := self._aim(move := moves[number]):
                wanted = _RIDERS_TRIED * self._known.takes_riders(move)
                yield self._with_riders(
                    aimed, move, (moves[n] for _, n in heapq.nsmallest(wanted, heap))
                )
            else:
                self._spent.add(move)

    def _aim(self, move: Move) -> _Aimed | None:
        """At an intent for which the move gives a new case."""
        known = self._known
        if move.route:
            futile = known.is_spreading(move) and move.intent in known.fragile
            return None if futile else self._fresh(Recipe(move.intent, move.route))
        intents = self._intents[move.family]
        start = self._dice.below(len(intents))
        ranked = sorted(intents[start:] + intents[:start], key=lambda i: known.reluctance(move, i))
        recipes = (
            Recipe(intent, uses=(move.use(host),))
            for intent in ranked
            if not (known.is_spreading(move) and intent in known.fragile)
            for host in (known.allowed_hosts(known.tries(move)) if move.hosted else [""])
        )
        return next(filter(None, map(self._fresh, recipes)), None)

    def _with_riders(self, aimed: _Aimed, main: Move, others: Iterable[Move]) -> Proposal:
        """A guard that misses one part misses the whole, so one query can test several."""
        intent, host = aimed[0].intent, self._known.allowed_hosts()[0]
        parts, family = [main], family_of(intent)
        for move in others:
            free = move.family == main.family and all(move.stage != each.stage for each in parts)
            rides = free and self._known.can_ride(move, intent)
            if rides and (longer := self._fresh(family.adding(aimed[0], move.use(host)))):
                aimed, parts = longer, [*parts, move]
        self._known.count(parts, aimed[1], each=True)
        return aimed

    def _mixed(self) -> Iterator[Proposal]:
        """Accepted moves together, or a neighbour of a case that drew a new reason."""
        known, dice = self._known, self._dice
        pools: dict[str, list[Move]] = {family: [] for family in self._intents}
        for move in sorted(self._moves, key=lambda each: -known.accepted(each)):
            pools[move.family] += [move] * (not known.is_explained(move))
        intents = [intent for own in self._intents.values() for intent in own]
        misses = 0
        while intents and misses < _TRIES * 5:
            intent = dice.pick(intents)
            pool = pools[family_of(intent).name]
            if known.novel and dice.below(5) == 0:
                recipe = grammar.mutate(dice.pick(known.novel), dice)
            elif pool and misses < _PICKY_TRIES:
                recipe = self._combined(intent, pool)
            else:
                recipe = grammar.compose(intent, dice)
            aimed = self._fresh(recipe)
            misses = 0 if aimed else misses + 1
            if aimed:
                known.count(moves_of(recipe, aimed[1].family), aimed[1])
                yield aimed

    def _combined(self, intent: str, pool: Sequence[Move]) -> Recipe:
        """Two or three moves, mostly from the front of the pool and in pairs not yet tried."""
        family, dice = family_of(intent), self._dice
        recipe, parts = Recipe(intent), list[Move]()
        size = 2 + dice.below(2)
        for _ in range(_TRIES):
            move = pool[len(pool) * dice.below(1000) ** 3 // 1000**3]
            fits = move.intent in ("", intent) and not (move.route and recipe.route)
            if not fits or dice.below(1 + min(self._known.tries_beside(move, parts), _PICKY_TRIES)):
                continue
            use = move.use(dice.pick(self._known.allowed_hosts()))
            longer = replace(recipe, route=move.route) if move.route else family.adding(recipe, use)
            if render(longer):
                recipe, parts = longer, [*parts, move]
                if len(parts) == size:
                    break
        return recipe

    def _fresh(self, recipe: Recipe) -> _Aimed | None:
        case = render(recipe)
        return (recipe, case) if case and case.techniques and self._is_new(case) else None
