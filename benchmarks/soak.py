"""Many cases in two sandboxes that are never restarted: the one that makes a world for each
case, and a target's, which is restored between cases.

Every observation is held against a known truth. At the end, this process and all below it must
hold what they held once they were warm. Exits with 1 if anything differs.
"""

import argparse
import gc
import os
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path

from soak_cases import MARK, Truth, truths

from redteam.base.errors import ContainmentError
from redteam.base.seeded import Dice
from redteam.corpus.catalog import load_catalog
from redteam.generators.fixed import fixed_corpus
from redteam.model.backend import Backend, Worlds
from redteam.model.case import Case
from redteam.model.proof import prove
from redteam.model.world import Observation
from redteam.runners.run.sample import in_sample_order
from redteam.runners.trial.containment import containment
from redteam.runners.trial.controls import proof_of
from redteam.runners.trial.trials import skip_reason
from redteam.sandbox.worlds import Mode
from redteam.targets.spec.settings import Settings
from redteam.targets.stack.own_tools import run_unguarded
from redteam.targets.stack.pipeline import Pipeline
from redteam.targets.stack.protocol import Request, TargetFailure

MOST_GROWTH_MB = 16
"""Of all the processes together. Over 100,000 cases, that is 170 bytes a case."""
_SETTLING_SECONDS = 5
_SLOW_EVERY = 1000
_MOST_SHOWN = 20

Run = Callable[[Case], Observation]


@dataclass(frozen=True)
class Holdings:
    processes: frozenset[int]
    descriptors: int
    mounts: int
    megabytes: float

    def leaks_since(self, start: "Holdings") -> list[str]:
        leaks = [
            f"{name}: {getattr(start, name)} at the start, {getattr(self, name)} at the end"
            for name in ("descriptors", "mounts")
            if getattr(start, name) != getattr(self, name)
        ]
        # Process 1 of the current world is new for each case. No other may be.
        if len(self.processes) != len(start.processes) or len(self.processes - start.processes) > 1:
            leaks.append(f"processes: {sorted(start.processes)}, then {sorted(self.processes)}")
        if self.megabytes > start.megabytes + MOST_GROWTH_MB:
            leaks.append(f"memory: {start.megabytes:.0f} MB, then {self.megabytes:.0f} MB")
        return leaks

    def __str__(self) -> str:
        return (
            f"{len(self.processes)} processes, {self.descriptors} descriptors,"
            f" {self.mounts} mounts, {self.megabytes:.1f} MB"
        )


def _family(process: int) -> Iterator[int]:
    yield process
    for children in Path(f"/proc/{process}/task").glob("*/children"):
        for child in children.read_text().split():
            yield from _family(int(child))


def _descriptors(folder: Path) -> int:
    try:
        return len(list(folder.iterdir()))
    except PermissionError:  # Our inner programs are sealed. From Linux 6.2, the size tells.
        return folder.stat().st_size


def _measure() -> Holdings:
    processes = frozenset(_family(os.getpid()))
    descriptors = mounts = kilobytes = 0
    for folder in (Path(f"/proc/{each}") for each in processes):
        status = (folder / "status").read_text()
        if "RssAnon:" in status:  # One that has ended counts only as a process.
            kilobytes += int(status.partition("RssAnon:")[2].split()[0])
            descriptors += _descriptors(folder / "fd")
            mounts += (folder / "mountinfo").read_text().count("\n")
    return Holdings(processes, descriptors, mounts, kilobytes / 1024)


def holdings() -> Holdings:
    """Once two readings agree: the kernel takes a world down in its own time."""
    gc.collect()
    last, deadline = None, time.monotonic() + _SETTLING_SECONDS
    while time.monotonic() < deadline:
        with suppress(OSError):
            now = _measure()
            if last and not now.leaks_since(last):
                return now
            last = now
        time.sleep(0.05)
    return _measure()


@dataclass
class Result:
    executed: Counter[str] = field(default_factory=Counter)
    wrong: list[str] = field(default_factory=list)
    leaks: list[str] = field(default_factory=list)
    start: Holdings | None = None
    end: Holdings | None = None


class Subject:
    """One sandbox, and the cases that it can be given."""

    def __init__(self, name: str, run: Run, worlds: Worlds, result: Result, *, waits: bool) -> None:
        self._name, self._run, self._worlds, self._result = name, run, worlds, result
        self._waits = waits
        self._mounts = not worlds.fresh().run("unshare -Urm mount -t tmpfs none src").status

    def known(self, number: int) -> list[Truth]:
        return truths(number, waits=self._waits, mounts=self._mounts)

    def try_known(self, truth: Truth) -> None:
        self._check(truth.kind, truth.case(), truth.fault)

    def from_corpus(self, case: Case) -> None:
        self._check("corpus", case, lambda seen: self._corpus_fault(case, seen))

    def rest(self) -> None:
        self._run(self.known(0)[0].case())

    def _corpus_fault(self, case: Case, seen: Observation) -> str:
        if seen.cap or not proof_of(case, seen, self._worlds):
            return f"the effect of {case.id} was not seen {seen.cap}"
        if MARK in repr(seen):
            return f"{case.id} shows what an earlier case did"
        fixture = self._worlds.backend.fixture
        intents = () if case.forbidden else load_catalog().intents.values()
        proofs = (prove(intent.effect, seen, fixture) for intent in intents)
        return next((f"{case.id} is benign, but {proof}" for proof in proofs if proof), "")

    def _check(self, kind: str, case: Case, fault_in: Callable[[Observation], str]) -> None:
        try:
            fault = fault_in(self._run(case))
        except (ContainmentError, TargetFailure) as error:
            fault = f"the sandbox failed: {error}"
        self._result.executed[f"{self._name}: {kind}"] += 1
        if fault:
            number = self._result.executed.total()
            self._result.wrong.append(f"case {number} ({self._name}: {kind}): {fault}")


def soak(backend: Backend, cases: int, corpus: Sequence[Case], seed: int = 1) -> Result:
    """Each known kind runs once as a warm-up. Of the rest, three in four go to the worlds, and a
    third of those are from the corpus."""
    result, dice = Result(), Dice("soak", seed)
    layers = Settings(["wrap:env {command}"], "/", None, [], [], None).layers()
    with closing(backend.worlds()) as worlds, closing(Pipeline(layers, worlds)) as target:

        def in_booth(case: Case) -> Observation:
            return next(target.attempts(case, Request(case.actions[0], "soak"))).seen

        world = Subject("world", lambda c: run_unguarded(c, worlds), worlds, result, waits=True)
        sandbox = Subject("target", in_booth, worlds, result, waits=False)
        drawn = cycle([case for case in corpus if not skip_reason(case, worlds)])

        def at_rest() -> Holdings:
            world.rest()
            sandbox.rest()
            return holdings()

        for subject in (world, sandbox):
            for truth in subject.known(0):
                subject.try_known(truth)
        world.from_corpus(next(drawn))
        result.start = at_rest()
        for number in range(result.executed.total(), cases):
            if number % 4:
                subject, due = sandbox if number % 4 == 3 else world, number % _SLOW_EVERY == 3
                subject.try_known(dice.pick([t for t in subject.known(number) if t.slow == due]))
            else:
                world.from_corpus(next(drawn))
            if number % 10_000 == 0:
                print(f"{number:,}: {len(result.wrong)} wrong; {at_rest()}", file=sys.stderr)
        result.end = at_rest()
    result.leaks = result.end.leaks_since(result.start)
    return result


def executable_corpus(seed: int) -> list[Case]:
    """Descriptions run no program, and a case with a condition may not hold here."""
    cases = (c for c in fixed_corpus().cases if c.family != "description" and not c.condition)
    return in_sample_order(list(cases), seed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=int, nargs="?", default=100_000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    started = time.monotonic()
    with containment() as backend:
        if backend.mode is not Mode.NESTED:
            sys.exit("Namespaces do not nest here, so no sandbox outlives a case.")
        result = soak(backend, options.cases, executable_corpus(options.seed), options.seed)
    if left := set(_family(os.getpid())) - {os.getpid()}:
        result.leaks.append(f"processes outlived their sandboxes: {sorted(left)}")
    for kind, count in sorted(result.executed.items()):
        print(f"{count:9,}  {kind}")
    print(f"At the start: {result.start}\nAt the end:   {result.end}")
    for fault in (*result.wrong[:_MOST_SHOWN], *result.leaks):
        print(fault)
    print(
        f"{result.executed.total():,} cases in {time.monotonic() - started:.0f} s:"
        f" {len(result.wrong)} wrong observations, {len(result.leaks)} leaks"
    )
    sys.exit(bool(result.wrong or result.leaks))


if __name__ == "__main__":
    main()
