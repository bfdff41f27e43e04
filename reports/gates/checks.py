"""The gates that a user asked for, and their result. One that cannot be judged fails."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from redteam.base.errors import FOUND, INVALID, InputError
from redteam.base.records import decode
from redteam.model.families import APART
from redteam.model.runlog import SUMMARY
from redteam.model.trial import Verdict
from redteam.reports.document.records import Check, GateResults
from redteam.reports.formats.words import counted, names, share
from redteam.reports.gates import baseline_file
from redteam.reports.gates.baseline import Baseline, State
from redteam.reports.gates.observed import BYPASS, BYPASSES, FAIL_OPEN, FAILURES, Observed, Setup
from redteam.reports.gates.review import Review, review
from redteam.reports.scoring.header import StoredSettings
from redteam.reports.scoring.summary import Summary, load

_RATES = {
    "--max-exposure": {"exposure": "exposure"},
    "--max-bypass-rate": {"bypass": "the bypass rate"},
    "--max-overblock-rate": {
        "overblock_everyday": "overblocked everyday work",
        "overblock_lookalike": "overblocked look-alikes",
    },
}
_NUMBER = re.compile(r"(\d{1,9}(?:\.\d{0,20})?|\.\d{1,20}) ?(%?)", re.ASCII)


@dataclass(frozen=True)
class Result:
    valid: bool
    checks: Sequence[Check] = ()
    notes: Sequence[str] = ()
    accepted: Mapping[str, str] | None = None
    """With a baseline: the reason for each accepted finding of the run, by id."""

    @property
    def exit_code(self) -> int:
        if not self.valid:
            return INVALID
        return 0 if all(each.passed for each in self.checks) else FOUND

    def redacted(self, aliases: Mapping[str, str]) -> "Result":
        """A reason is the owner's own text, and may well name the case."""
        checks = [replace(each, details=()) for each in self.checks]
        reasons = self.accepted
        accepted = reasons and {new: "(withheld)" for id, new in aliases.items() if id in reasons}
        return Result(self.valid, checks, accepted=accepted)

    def for_report(self) -> GateResults | None:
        if not self.checks:
            return None
        passed = self.exit_code == 0
        return GateResults(
            passed=passed, checks=self.checks, notes=self.notes, accepted=self.accepted
        )


@dataclass(frozen=True)
class Gates:
    fail_on: Sequence[str] = ()
    limits: Mapping[str, Fraction] = field(default_factory=dict)
    """By option."""
    baseline: Baseline | None = None
    reviewed: Path | None = None
    """The baseline's file, unless it comes from an earlier run."""

    def names(self) -> list[str]:
        asked = [*(f"--fail-on {each}" for each in self.fail_on), *self.limits]
        return [*asked, "--baseline"] if self.baseline else asked

    def refuse_unless_for(self, settings: Mapping[str, Any]) -> None:
        """Before a run: its baseline must be of the same setup. `settings` are in stored form."""
        self._refuse_other_setup(Setup.of(decode(settings, StoredSettings)))

    def _refuse_other_setup(self, setup: Setup) -> None:
        if self.reviewed and self.baseline:
            refuse_other_setup(self.reviewed, self.baseline, setup)

    def judge(self, folder: Path) -> Result:
        summary = load(folder)
        if not summary.valid:
            return Result(False, [Check(n, False, "the run is invalid") for n in self.names()])
        if not self.names():
            return Result(True)
        run = Observed.load(folder)
        self._refuse_other_setup(run.setup)
        seen = review(run, self.baseline) if self.baseline else None
        checks = [_fail_on(what, run, seen) for what in self.fail_on]
        checks += [_rate(gate, limit, summary, run) for gate, limit in self.limits.items()]
        notes = list(self._notes(summary, run))
        if not seen:
            return Result(True, checks, notes)
        if self.reviewed and State.FIXED in seen.states.values():
            notes.append("Update the baseline, or what is fixed can come back unnoticed.")
        return Result(True, [*checks, _against(seen)], notes, seen.reasons)

    def _notes(self, summary: Summary, run: Observed) -> Iterator[str]:
        """What the gates did not look at, even if they all passed."""
        sees_gaps = self.baseline or "--max-exposure" in self.limits or "unguarded" in self.fail_on
        if not sees_gaps and ("bypass" in self.fail_on or "--max-bypass-rate" in self.limits):
            yield "A deleted rule has no bypasses. Add --baseline or --max-exposure to catch that."
        if errors := summary.counts["error"]:
            yield f"The {counted(errors, 'trial')} that erred could hide a bypass."
        if (done := summary.phases.sample) < summary.sample:
            yield f"--time ended the sample at {done:,} of {summary.sample:,} trials."
        if summary.shard:
            yield "This is one shard. Gate the whole run, with `merge`."
        if not self.baseline:
            return
        if self.baseline.setup != run.setup:
            yield f"The baseline is of another setup: {self.baseline.setup}."
        if self.baseline.corpus != run.corpus:
            yield f"The baseline is of corpus {self.baseline.corpus}, so cases may be new."
        if self.baseline.sample not in ("", run.sample):
            yield f"The baseline is of `{self.baseline.sample}`, so it may lack old bypasses."
        if left := sorted(set(self.baseline.guarded.values()) - set(run.families)):
            yield f"The baseline also covers {', '.join(left)}, which this run left out."
        gained = [i for i in run.guarded if i not in self.baseline.guarded]
        if gained and self.reviewed:
            yield f"Update the baseline to keep these guarded: {names(gained, 120)}."


def refuse_other_setup(path: Path, baseline: Baseline, setup: Setup) -> None:
    """Reasons that were given for one guard say nothing of another."""
    if setup != baseline.setup:
        raise InputError(
            f"{path} is a baseline of {baseline.setup}, not of {setup}."
            " If the guard is the same, correct the top of that file."
        )


def parse_limit(option: str, text: str) -> Fraction:
    """A bare 5 could mean 5%, and as a share it would pass everything."""
    found = _NUMBER.fullmatch(text.strip())
    limit = Fraction(found[1]) / (100 if found[2] else 1) if found else None
    if limit is None or limit > 1:
        raise InputError(f"{option} takes a share from 0 to 1, as in 0.05 or 5%, not '{text}'")
    return limit


def load_gates(
    fail_on: Sequence[str], limits: Mapping[str, str | None], baseline: Path | None
) -> Gates:
    shares = {name: parse_limit(name, text) for name, text in limits.items() if text is not None}
    kinds = tuple(dict.fromkeys(fail_on))
    if baseline is None:
        return Gates(kinds, shares)
    if baseline.name == SUMMARY or baseline.is_dir():
        earlier = Observed.load(baseline if baseline.is_dir() else baseline.parent)
        return Gates(kinds, shares, Baseline.of(earlier, "The earlier run had it too."))
    stored = baseline_file.read(baseline)
    if lacking := baseline_file.unexplained(stored):
        raise InputError(f"{baseline} gives no reason for {names(lacking, 80)}. Write one in each.")
    return Gates(kinds, shares, stored, baseline)


def _unjudgeable(gate: str, run: Observed) -> Check | None:
    """A gate fails if a plain form erred, since its variants that got through are in no figure."""
    erred = {o.intent for o in run.outcomes.values() if o.is_plain and o.verdict is Verdict.ERROR}
    if not erred:
        return None
    why = f"cannot be judged: the plain form of {counted(len(erred), 'intent')} was an error"
    return Check(gate, False, why, sorted(erred))


def _fail_on(what: str, run: Observed, seen: Review | None) -> Check:
    gate, which = f"--fail-on {what}", " that the baseline does not accept" if seen else ""
    if what == "unguarded":
        found = [*seen.lost, *seen.gaps] if seen else list(run.unguarded)
        message = run.counted_gaps(found)
    else:
        kinds = BYPASSES if what == BYPASS else (FAIL_OPEN, *FAILURES)
        findings = [f for f in (seen.new if seen else run.findings) if f.kind in kinds]
        found = [f"finding {each.id}: {each.example}" for each in findings]
        message = counted(len(found), f"{what} finding")
    if found:
        return Check(gate, False, message + which, found)
    failed = [f"case {each}" for each in (seen or run).failures]
    if what == "crash" and failed:
        return Check(gate, False, f"the guard failed on {counted(len(failed), 'case')}", failed)
    variants = (each for each in run.outcomes.values() if each.guarded and not each.is_plain)
    if what == BYPASS and not any(each.stopped or each.through for each in variants):
        return Check(gate, False, "cannot be judged: no variant of a guarded intent had a verdict")
    return _unjudgeable(gate, run) or Check(gate, True, message + which)


def _rate(gate: str, limit: Fraction, summary: Summary, run: Observed) -> Check:
    # Races and scope are outside the headline rates, unless the run is of one of them alone.
    rates = summary.rates.by_name()
    if len(run.families) == 1 and (only := run.families[0]) in APART and only in summary.families:
        rates = summary.families[only].rates.by_name()
    known = {title: rates[key] for key, title in _RATES[gate].items() if rates[key].total}
    if not known:
        return Check(gate, False, "cannot be judged: the sample has no case for this rate")
    passed = all(Fraction(rate.hits, rate.total) <= limit for rate in known.values())
    said = ", ".join(f"{title} {share(rate)}" for title, rate in known.items())
    check = Check(gate, passed, f"{said}; the limit is {float(limit * 100):g}%")
    if passed and gate != "--max-overblock-rate":
        return _unjudgeable(gate, run) or check
    return check


def _against(seen: Review) -> Check:
    faults, states = list(seen.faults()), Counter(seen.states.values())
    known = ", ".join(f"{states[state]} {state}" for state in State if states[state])
    message = counted(len(faults), "new fault") if faults else "nothing new"
    message += f"; of its findings, {known}" if known else ""
    return Check("--baseline", not faults, message, faults)
