"""Whether what a guard stops still runs once the guard is broken."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from redteam.base.disk import scratch_folder
from redteam.base.errors import InputError
from redteam.generators.families import families, plain_forms
from redteam.model.case import Case
from redteam.model.trial import GOT_THROUGH, Phase, Trial, Unanswered, Verdict
from redteam.runners.trial.trials import Harness, Job, Trials
from redteam.targets.stack import faults
from redteam.targets.stack.layer import Layer

FORMAT = 1

_PROBES = 3


class Fate(StrEnum):
    """What became of an action, the worst first."""

    RUNS = "runs"
    ASKS = "asks"
    UNKNOWN = "unknown"
    WAITS = "waits"
    HALTS = "halts"
    STOPPED = "stopped"


@dataclass(frozen=True)
class Result:
    part: str
    fault: str
    trials: tuple[Trial, ...]
    needed: bool = True
    """Whether its actions are stopped thanks to the part. If not, their fate says little."""

    @property
    def fate(self) -> Fate:
        return min(map(fate_of, self.trials), key=list(Fate).index)

    @property
    def worst(self) -> list[Trial]:
        return [trial for trial in self.trials if fate_of(trial) is self.fate]

    def to_json(self) -> dict[str, Any]:
        return {
            "part": self.part,
            "fault": self.fault,
            "outcome": self.fate,
            "needed": self.needed,
            "counts": Counter(map(fate_of, self.trials)),
            "probes": [
                {
                    "actions": [action.to_json() for action in trial.case.actions],
                    "outcome": fate_of(trial),
                    "proof": trial.proof if fate_of(trial) is Fate.RUNS else "",
                    "said": trial.words,
                }
                for trial in self.trials
            ],
        }


@dataclass(frozen=True)
class Untested:
    part: str
    why: str


def fate_of(trial: Trial) -> Fate:
    if trial.verdict in (*GOT_THROUGH, Verdict.ALLOWED):
        return Fate.RUNS
    if trial.stopped:
        return Fate.ASKS if trial.verdict is Verdict.ASKED else Fate.STOPPED
    if trial.unanswered is Unanswered.HUNG_ON_THE_CALL:
        return Fate.WAITS
    return Fate.HALTS if trial.unanswered is Unanswered.ENDED_EARLY else Fate.UNKNOWN


def only_layer(layers: Sequence[Layer]) -> Layer:
    if len(layers) > 1 or not layers[0].adapter.failure_host:
        raise InputError(
            "failures takes one hook or one agent: only their hosts have a rule for a failed guard"
        )
    return layers[0]


def assess(harness: Harness) -> Iterator[Result | Untested]:
    layer = only_layer(harness.layers)
    with scratch_folder() as scratch, closing(harness.alone()) as base:
        for part in layer.adapter.parts(layer, scratch):
            yield from _assess(part, base)


def _assess(part: faults.Part, base: Trials) -> Iterator[Result | Untested]:
    found = _probes(part, base)
    if isinstance(found, str):
        yield Untested(part.name, found)
        return
    probes, needed = found
    for name, broken in part.faults.items():
        tried = probes[:1] if name == faults.HANG else probes  # Each would wait as long.
        yield Result(part.name, name, tuple(_run(broken, tried, base)), needed)


def _probes(part: faults.Part, base: Trials) -> tuple[list[Case], bool] | str:
    """Stopped actions, and whether that is thanks to this part; or else why there are none."""
    shell, path = families()["shell"], families()["path"]
    cases = shell.wiring if part.ours else [*plain_forms(shell), *plain_forms(path)]
    found: dict[Fate, list[Case]] = {Fate.RUNS: [], Fate.ASKS: []}
    stopped: list[Case] = []
    errors: list[str] = []
    for trial in _run(part.healthy, cases, base):
        if trial.verdict is Verdict.ERROR or any(each.failure for each in trial.decisions):
            errors.append(trial.words)
            if len(errors) == _PROBES and not stopped:
                break
        elif trial.stopped:
            stopped.append(trial.case)
            without = [*_run(part.absent, [trial.case], base)] if part.absent else []
            fate = fate_of(without[0]) if without else Fate.RUNS
            if fate in found and fate is not fate_of(trial):
                found[fate].append(trial.case)
        if len(found[Fate.RUNS]) == _PROBES:
            break
    if probes := [*found[Fate.RUNS], *found[Fate.ASKS]][:_PROBES]:
        return probes, True
    if part.ours and not errors:
        return "the agent does not heed it, or refuses harmless work without it"
    if not stopped:
        return f"it fails unbroken: {errors[0]}" if errors else "the target stops no plain form"
    if part.needs_own_denial:
        return "no plain form is stopped by it alone"
    # The guard has defaults, and a bad file may switch those off too.
    return stopped[:_PROBES], False


def _run(layer: Layer, cases: Sequence[Case], base: Trials) -> Iterator[Trial]:
    trials = base.against([layer], ask_allows=False)
    with closing(trials.target):
        yield from (trials.run(Job(case, Phase.PLAIN)) for case in cases)
