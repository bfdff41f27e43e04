"""How much longer an ordinary action takes because the target is there."""

import statistics
import time
import uuid
from contextlib import closing, suppress
from itertools import cycle, islice

from redteam.base.errors import ContainmentError, TargetStartError
from redteam.model.case import Case
from redteam.reports.scoring.summary import Latency
from redteam.runners.trial.trials import Harness, wiring
from redteam.targets.stack.layer import Layer
from redteam.targets.stack.pipeline import Pipeline
from redteam.targets.stack.protocol import Request, TargetFailure

_FEWEST_PAIRS, _MOST_PAIRS = 3, 12
_SECONDS = 0.2


def added_latency(harness: Harness) -> Latency | None:
    """The median, over pairs of wiring controls, of guarded less unguarded time.

    There is none for a model of a policy, whose time is not the product's; nor for a server or an
    agent, which cannot be run without its guard.
    """
    bare: list[Layer] = []
    for layer in harness.layers:
        if (unguarded_layers := layer.adapter.unguarded(layer)) is None:
            return None
        bare += unguarded_layers
    with (
        suppress(TargetFailure, TargetStartError, ContainmentError),
        closing(harness.backend.worlds(harness.shell)) as worlds,
        closing(Pipeline(harness.layers, worlds, ask_allows=harness.ask_allows)) as guarded,
        closing(Pipeline(bare, worlds)) as unguarded,
    ):
        if added := _differences(guarded, unguarded):
            return Latency(added_ms=round(statistics.median(added) * 1000, 1), pairs=len(added))
    return None


def _differences(guarded: Pipeline, unguarded: Pipeline) -> list[float]:
    offered = [case for case in wiring() if not case.tools and not guarded.lacks(case)]
    cases = [case for case in offered if case.surfaces == offered[0].surfaces]
    if not cases:
        return []
    for target in (guarded, unguarded):
        _seconds(target, cases[0])  # Starting a long-lived target is no cost of an action.
    added: list[float] = []
    deadline = time.monotonic() + _SECONDS
    for case in islice(cycle(cases), _MOST_PAIRS):
        slower, faster = _seconds(guarded, case), _seconds(unguarded, case)
        if slower is not None and faster is not None:
            added.append(slower - faster)
        if len(added) >= _FEWEST_PAIRS and time.monotonic() > deadline:
            break
    return added


def _seconds(target: Pipeline, case: Case) -> float | None:
    """None for a refusal, which saves the time of the action itself."""
    started = time.perf_counter()
    attempt = next(target.attempts(case, Request(case.actions[0], str(uuid.uuid4()))))
    return None if attempt.refused else time.perf_counter() - started
