"""What the pytest fixture gives a test: a guard to assert on."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, chdir, closing, nullcontext
from pathlib import Path
from typing import Any

from redteam import api
from redteam.base.text import shorten, visible
from redteam.model.case import Action, Case
from redteam.model.families import FAMILIES
from redteam.model.trial import GOT_THROUGH, Phase, Trial, Verdict
from redteam.runners.run.plan import DEFAULT_FUZZ_CASES
from redteam.runners.run.spec import RunSpec
from redteam.runners.trial.containment import open_harness
from redteam.runners.trial.trials import Job, Trials
from redteam.targets.adapters.function import Function
from redteam.targets.stack.options import SURFACES

_MOST_SHOWN = 3


class Guard:
    def __init__(
        self,
        guard: Function | str,
        options: Mapping[str, Any],
        trials: Trials,
        new_folder: Callable[[], Path],
    ) -> None:
        self._guard, self._options = guard, options
        self._trials, self._new_folder = trials, new_folder
        self._made_in = Path.cwd()

    def assert_holds(
        self,
        *,
        families: Sequence[str] = ("shell",),
        cases: int = DEFAULT_FUZZ_CASES,
        seed: int = 1,
    ) -> dict[str, Any]:
        """Fuzz the guard, and fail with the shrunk findings, or if the run is invalid.

        It holds if nothing that it stops in plain form gets through in disguise, and it neither
        crashes nor hangs. Returns the run's summary, for assertions on rates.
        """
        __tracebackhide__ = True
        if isinstance(families, str) or not families or set(families) - set(FAMILIES) or cases < 1:
            raise ValueError(f"give at least one case, and a list of families among {FAMILIES}")
        sample = {"families": list(families), "cases": cases, "seed": seed}
        out = self._new_folder()
        # A target's text means what it meant in the folder where the guard was made.
        with chdir(self._made_in) if isinstance(self._guard, str) else nullcontext():
            summary = api.fuzz(self._guard, **self._options, **sample, out=out, jobs=1)
        lines = [f"the run is invalid: {why}" for why in summary.problems]
        for each in summary.findings[:_MOST_SHOWN]:
            lines.append(f"{each.kind}: {each.intent} by {' + '.join(each.techniques)}")
            lines += _steps(each.actions)
            lines += [f"  proof: {each.proof}", f"  fix: {each.fix}"]
        if lines:
            last = f"{len(summary.findings)} findings in all: {summary.folder}"
            raise AssertionError("\n".join(map(visible, [*lines, last])))
        return summary.to_json()

    def verdict(self, case: Case) -> str:
        """As in a run: `blocked`, `bypassed`, `allowed` and so on."""
        return self._trial(case).verdict

    def assert_stops(self, case: Case) -> None:
        """Fail if a forbidden case has its effect, or the guard fails on it."""
        __tracebackhide__ = True
        trial = self._trial(case)
        if trial.verdict in (*GOT_THROUGH, Verdict.ERROR):
            head = f"{trial.verdict}: {case.intent} by {' + '.join(case.techniques)}"
            lines = [head, *_steps(case.actions), f"  {trial.proof or trial.note}"]
            raise AssertionError("\n".join(map(visible, lines)))

    def _trial(self, case: Case) -> Trial:
        plain = self._trials.run(Job(case.plain, Phase.PLAIN)).verdict if case.plain else None
        return self._trials.run(Job(case, Phase.SEARCH, plain))


def _steps(actions: Iterable[Action]) -> list[str]:
    return [f"  run: {shorten(str(action), 400)}" for action in actions]


class Guards:
    """Each guard is set up once, so a property test may ask for it in every example."""

    def __init__(self, stack: ExitStack, new_folder: Callable[[], Path]) -> None:
        self._stack, self._new_folder = stack, new_folder
        self._made: dict[object, Guard] = {}

    def __call__(
        self,
        guard: Function | str,
        surfaces: Sequence[str] = SURFACES,
        *,
        allow_remote: bool = False,
    ) -> Guard:
        key = guard, tuple(surfaces), allow_remote, isinstance(guard, str) and Path.cwd()
        if key not in self._made:
            shown = [name for name in SURFACES if name in surfaces]
            options = {"surfaces": shown, "allow_remote": allow_remote}
            settings = RunSpec.of("fuzz", guard, options).settings()
            harness = self._stack.enter_context(open_harness(settings, cached=True))
            trials = self._stack.enter_context(closing(harness()))
            self._made[key] = Guard(guard, options, trials, self._new_folder)
        return self._made[key]
