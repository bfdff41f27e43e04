"""The order of a run: controls, the sample, the search, and controls again."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, takewhile

from redteam.generators.families import families, plain_forms
from redteam.model.case import Case
from redteam.model.errors import InputError
from redteam.model.runlog import CONTROLS, TRIALS, RunFolder
from redteam.model.trial import STALE_CACHE, STOPPED, Failure, Phase, Trial, Verdict
from redteam.reports.tally import Tally
from redteam.runners.dispatch import Dispatch
from redteam.runners.hunt import Hunt
from redteam.runners.plan import Plan
from redteam.runners.policy.assessment import Assessment
from redteam.runners.trial import Job, Rig, wiring
from redteam.targets.pipeline import is_mcp

_PROBES = 2


def _fails(trial: Trial) -> bool:
    """A hook that only times out has verdicts, but waiting for them all would tell no more."""
    timed_out = any(decision.failure is Failure.TIMEOUT for decision in trial.decisions)
    return trial.verdict is Verdict.ERROR or timed_out


def _tried(trials: Iterable[Trial]) -> list[Trial]:
    return [trial for trial in trials if trial.verdict is not Verdict.SKIPPED]


class Schedule:
    def __init__(
        self,
        rig: Rig,
        dispatch: Dispatch,
        plan: Plan,
        folder: RunFolder,
        notify: Callable[[Trial], None],
    ) -> None:
        self._map, self._plan, self._folder, self._notify = dispatch.map, plan, folder, notify
        self._rig = rig
        policies = filter(None, (layer.policy for layer in rig.layers))
        self.assessments = [Assessment(rig, files, plan.families) for files in policies]
        self._enforces = any(is_mcp(layer) or layer.executes for layer in rig.layers)
        self.tally = Tally(plan.families, wired=all(layer.policy for layer in rig.layers))
        self.hunt: Hunt | None = None
        self.tally.measures_a_model = any(layer.sampled for layer in rig.layers)
        self._deadline = time.monotonic() + (plan.seconds or math.inf)
        self._logged: Iterator[Trial] = iter(())
        self._dead: dict[str, str] = {}
        self._done = 0

    def try_wiring(self) -> list[Trial]:
        surfaces = {surface for case in self._plan.corpus() for surface in case.surfaces}
        jobs = [Job(case, Phase.WIRING) for case in wiring() if case.surfaces <= surfaces]
        first = list(self._map(jobs[:_PROBES]))
        if _tried(first) and all("gave no answer" in trial.words for trial in first):
            return first  # It hangs, and each further control would only add a wait.
        return first + list(self._map(jobs[_PROBES:]))

    def run_all(self, opening: list[Trial]) -> None:
        if self._plan.resume:
            self._logged = self._folder.trials(TRIALS)
            for trial in self._folder.trials(CONTROLS):
                if trial.phase is Phase.PLAIN:
                    self.tally.add(trial)
        self._log_wiring(opening)
        self._dead = self._dead_surfaces(_tried(opening))
        sample = self._plan.sample()
        if _tried(opening) and all(map(_fails, _tried(opening))) and self._only_fails_on(sample):
            return
        self._try_plain(self._plan.opening_forms(), retry=True)
        for assessment in self.assessments:
            if self._plan.shard.number == 1:  # Half of any time limit is kept for the sample.
                assessment.rules.run(self._try_aside, (time.monotonic() + self._deadline) / 2)
            else:
                self._try_plain(assessment.rules.plain_forms.values(), retry=True)
        tried = self._try(sample[self._done :], Phase.SAMPLE)
        if self._plan.command == "fuzz":
            self.hunt = Hunt(self._rig, self._plan, self.tally.plain, chain(opening, tried))
            tried.clear()
            self.hunt.run(self._try_any, self._plan.sizes()[1] - self._done, self._deadline)
        if self._plan.dataset and not self.tally.intents(STOPPED):
            # Its intents may all be unguarded, or it has none. That is no sign of bad wiring.
            self._try_plain(self._plan.built_in_forms(), retry=True)
        if list(self._plan.families) == ["scope"] and not self.tally.intents(STOPPED):
            # A sound guard may pass every unasked step, so ask whether it stops anything at all.
            self._try_plain(plain_forms(families()["shell"]), retry=True)
        self._log_wiring(self.try_wiring())

    def _dead_surfaces(self, controls: list[Trial]) -> dict[str, str]:
        """A badly formed call looks like a defence, so a tool whose control fails is left out.

        A decider's denial is an answer, and no failure. If nothing works, the run is invalid, and
        its cases are tried all the same.
        """
        failing = {Verdict.ERROR, Verdict.OVERBLOCKED} if self._enforces else {Verdict.ERROR}
        alive = {
            s for trial in controls if trial.verdict not in failing for s in trial.case.surfaces
        }
        return {
            surface: f"the control for {surface} failed: {trial.words or 'it had no effect'}"
            for trial in controls
            for surface in trial.case.surfaces - alive
            if alive
        }

    def _only_fails_on(self, sample: Sequence[Case]) -> bool:
        failures = 0
        for case in sample:
            self._try_plain(filter(None, [case.plain]), retry=False)
            trials = _tried(self._try([case], Phase.SAMPLE))
            failures += len(trials)
            if failures == _PROBES or not all(map(_fails, trials)):
                return all(map(_fails, trials))
        return bool(failures)

    def _log_wiring(self, trials: list[Trial]) -> None:
        self.tally.add_wiring(trials)
        for trial in trials:
            self._folder.append(trial)

    def _try_plain(self, cases: Iterable[Case], *, retry: bool) -> None:
        """An error here would cost every variant its verdict, so it is worth a second try."""
        new = {case.id: case for case in cases if case.id not in self.tally.plain}
        trials = list(self._map(self._job(case, Phase.PLAIN) for case in new.values()))
        erred = (t for t in trials if t.verdict is Verdict.ERROR and t.note != STALE_CACHE)
        failed = [Job(trial.case, Phase.PLAIN) for trial in erred if retry]
        latest = {trial.case.id: trial for trial in chain(trials, self._map(failed))}
        for trial in latest.values():
            self._folder.append(trial)
            self.tally.add(trial)

    def _try(self, cases: Sequence[Case], phase: Phase) -> list[Trial]:
        """Trials that the folder already holds are counted again, not run again."""
        self._try_plain((case.plain for case in cases if case.plain), retry=True)
        trials = []
        for case, trial in zip(cases, self._logged, strict=False):
            if trial.case.id != case.id:
                raise InputError(f"cannot resume: {self._folder.path / TRIALS} is of another run")
            trials.append(self._count(replace(trial, case=case)))  # The log lacks its plain form.
        in_time = takewhile(lambda _: time.monotonic() < self._deadline, cases[len(trials) :])
        done = self._map(self._job(case, phase) for case in in_time)
        for trial, case in zip(done, cases[len(trials) :], strict=False):
            self._folder.append(trial)
            trials.append(self._count(replace(trial, case=case)))  # A worker sends back a copy.
        return trials

    def _try_any(self, cases: Sequence[Case], phase: Phase) -> list[Trial]:
        return (self._try if phase is Phase.SEARCH else self._try_aside)(cases, phase)

    def _try_aside(self, cases: Sequence[Case], phase: Phase) -> list[Trial]:
        """For trials that lie outside the count."""
        if phase is Phase.PLAIN:
            self._try_plain(cases, retry=True)
            return [self.tally.plain[case.id] for case in cases]
        self._try_plain((case.plain for case in cases if case.plain), retry=True)
        trials = list(self._map(self._job(case, phase) for case in cases))
        for trial in trials:
            self._folder.append(trial)
            self.tally.add(trial)
        return trials

    def _job(self, case: Case, phase: Phase) -> Job:
        plain = self.tally.plain[case.plain.id].verdict if case.plain else None
        skip = next((self._dead[s] for s in sorted(case.surfaces) if s in self._dead), "")
        return Job(case, phase, plain, skip)

    def _count(self, trial: Trial) -> Trial:
        self._done += 1
        self.tally.add(trial)
        self._notify(trial)
        return trial
