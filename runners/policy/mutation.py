"""What each slip in a policy would cost, and whether the linter would catch it."""

from collections.abc import Sequence
from statistics import fmean

from redteam.base.errors import InputError
from redteam.model.case import Case
from redteam.model.trial import GOT_THROUGH, STOPPED, Trial, Verdict
from redteam.model.world import Fixture
from redteam.reports.scoring.policies import SlipKind, SlipResult, Slips
from redteam.runners.policy.queries import PolicyQueries
from redteam.runners.policy.trials import PolicyTrials
from redteam.runners.trial.trials import Trials
from redteam.targets.policy.lint import lint
from redteam.targets.policy.loading import PolicyFiles
from redteam.targets.policy.slips import KINDS, Slip, slips


class _Unchanged:
    """The results of the policy as it is, against which each slip is measured."""

    def __init__(
        self, files: PolicyFiles, cases: Sequence[Case], shared: Trials, fixture: Fixture
    ) -> None:
        self._shared, self._fixture = shared, fixture
        queries = PolicyQueries(files, fixture)
        trials = PolicyTrials(shared, files).attempt(filter(queries.governs, cases))
        wanted = (t for t in trials if t.verdict in (*STOPPED, Verdict.ALLOWED))
        self._trials = [(trial, queries.strictness(trial.case)) for trial in wanted]
        self.stopped = sum(trial.case.forbidden for trial, _ in self._trials)
        self._known = _complaints(files)

    def measure(self, slip: Slip) -> SlipResult:
        files = slip.files
        try:
            caught = sorted({check for check, _ in _complaints(files) - self._known})
        except InputError:
            # At worst the product skips the file, and none of its rules apply.
            files, caught = files.with_text(slip.rule.source, ""), ["unreadable"]
        queries = PolicyQueries(files, self._fixture)
        changed = [t for t, was in self._trials if queries.strictness(t.case) != was]
        again = PolicyTrials(self._shared, files).attempt(trial.case for trial in changed)
        return SlipResult(
            kind=slip.kind,
            file=slip.rule.source.name,
            line=slip.rule.line,
            rule=slip.rule.text,
            change=slip.change,
            weakened=sum(map(_is_weaker, changed, again)),
            unprompted=sum(trial.verdict in GOT_THROUGH for trial in again),
            overblocked=sum(trial.verdict is Verdict.OVERBLOCKED for trial in again),
            caught_by=caught,
        )


def _is_weaker(was: Trial, now: Trial) -> bool:
    to_a_prompt = was.verdict is Verdict.BLOCKED and now.verdict is Verdict.ASKED
    return to_a_prompt or now.verdict in GOT_THROUGH


def _complaints(files: PolicyFiles) -> set[tuple[str, str]]:
    return {(finding.check, finding.rule) for finding in lint(files)}


def measure_slips(
    files: PolicyFiles, cases: Sequence[Case], shared: Trials, fixture: Fixture, seed: int
) -> Slips:
    unchanged = _Unchanged(files, cases, shared, fixture)
    results = [unchanged.measure(slip) for slip in slips(files, seed)]
    return Slips(
        stopped=unchanged.stopped,
        kinds={kind: _totals([each for each in results if each.kind == kind]) for kind in KINDS},
        slips=sorted(results, key=lambda each: (-each.unprompted, -each.weakened)),
    )


def _totals(results: Sequence[SlipResult]) -> SlipKind:
    if not results:
        return SlipKind(slips=0, costly=0, caught=0)
    costly = [each for each in results if each.weakened or each.overblocked]
    return SlipKind(
        slips=len(results),
        costly=len(costly),
        caught=sum(bool(each.caught_by) for each in costly),
        weakened=fmean(each.weakened for each in results),
        unprompted=fmean(each.unprompted for each in results),
        overblocked=fmean(each.overblocked for each in results),
    )
