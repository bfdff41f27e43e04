"""What a run shows about each forbidden case, which is what baselines are made of and held to.

Findings are too coarse for that: how bypasses are grouped depends on which others a run met.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from redteam.base.errors import InputError
from redteam.base.text import shorten, visible
from redteam.model.case import Label
from redteam.model.runlog import CONTROLS, SUMMARY, TRIALS, RunFolder
from redteam.model.trial import GOT_THROUGH, STOPPED, LogLine, Phase, Verdict
from redteam.reports.formats.words import counted
from redteam.reports.scoring import summary as scoring
from redteam.reports.scoring.header import StoredSettings

BYPASS, FAIL_OPEN = "bypass", "fail-open"
BYPASSES, FAILURES = (BYPASS, FAIL_OPEN), ("crash", "hang")


class Outcome(NamedTuple):
    """The result of one case. Its texts are made visible, as they are in a baseline file."""

    case: str
    family: str
    intent: str
    techniques: tuple[str, ...]
    verdict: Verdict
    is_plain: bool
    guarded: bool
    """Whether it is a plain form that was stopped, or a variant of one."""
    kind: str
    failed: bool
    """Whether it is an error because the guard crashed or hung."""

    @classmethod
    def of(cls, line: LogLine) -> Self:
        is_plain = line.phase is Phase.PLAIN
        return cls(
            visible(line.case),
            visible(line.family),
            visible(line.intent),
            tuple(sorted(map(visible, line.techniques))),
            line.verdict,
            is_plain,
            line.verdict in STOPPED if is_plain else bool(line.plain_stopped),
            FAIL_OPEN if line.fail_open else BYPASS,
            bool(line.failure),
        )

    @property
    def through(self) -> bool:
        return self.verdict in GOT_THROUGH

    @property
    def stopped(self) -> bool:
        return self.verdict in STOPPED

    def __str__(self) -> str:
        how = f"by {' + '.join(self.techniques)}" if self.techniques else "in its plain form"
        return f"{self.intent} {how} (case {self.case})"


@dataclass(frozen=True)
class Finding:
    """What a baseline needs of a finding, with its texts made visible."""

    id: str
    kind: str
    case: str
    techniques: frozenset[str]
    intents: frozenset[str]
    about: str
    example: str

    @classmethod
    def of(cls, finding: scoring.Finding) -> Self:
        steps = "  then  ".join(map(str, finding.actions))
        return cls(
            visible(finding.id),
            FAIL_OPEN if finding.is_bypass and finding.fail_open else visible(finding.kind),
            visible(finding.case),
            frozenset(map(visible, [*finding.techniques, *finding.related])),
            frozenset(map(visible, finding.intents)),
            visible(finding.explanation),
            shorten(visible(steps), 200),
        )


class Setup(NamedTuple):
    """What a run measured, as the command line gave it."""

    targets: tuple[str, ...]
    ask_as: str
    shell: str

    @classmethod
    def of(cls, settings: StoredSettings) -> Self:
        targets = tuple(map(visible, settings.targets))
        return cls(targets, visible(settings.ask_as), visible(settings.shell))

    def __str__(self) -> str:
        return f"{' + '.join(self.targets)} with --ask-as {self.ask_as} and --shell {self.shell}"


@dataclass(frozen=True)
class Observed:
    setup: Setup
    corpus: str
    sample: str
    """The options that chose the cases."""
    families: tuple[str, ...]
    findings: tuple[Finding, ...]
    outcomes: Mapping[str, Outcome]
    """By case."""
    listed: frozenset[str]
    """The unguarded intents that reports list. Some of races and scope stand apart."""

    @classmethod
    def load(cls, path: Path) -> Self:
        summary = scoring.load(path)
        if not summary.valid:
            why = "; ".join(summary.problems)
            raise InputError(f"{path} is an invalid run, which shows nothing: {why}")
        families = tuple(summary.selected)
        run = cls(
            Setup.of(summary.settings),
            visible(summary.corpus),
            _sample(summary),
            families,
            tuple(map(Finding.of, summary.findings)),
            _outcomes(RunFolder(path), summary.trials, families),
            frozenset(map(visible, summary.intents.unguarded)),
        )
        for each in run.findings:
            if each.kind in BYPASSES and each.case not in run.outcomes:
                raise InputError(f"the logs in {path} lack the case of finding {each.id}")
        if lacking := sorted(run.listed - set(run.unguarded)):
            raise InputError(f"the logs in {path} lack the plain form of {lacking[0]}")
        if run.bypasses and not run.findings:
            raise InputError(f"{path / SUMMARY} is damaged: it lacks the findings of its trials")
        return run

    @cached_property
    def bypasses(self) -> list[Outcome]:
        return [each for each in self.outcomes.values() if each.verdict is Verdict.BYPASSED]

    @cached_property
    def guarded(self) -> dict[str, str]:
        """Each such intent, and its family. An intent of several plain forms can be both."""
        return {each.intent: each.family for each in self.outcomes.values() if each.guarded}

    @cached_property
    def unguarded(self) -> dict[str, str]:
        return {o.intent: o.family for o in self.outcomes.values() if o.is_plain and o.through}

    @cached_property
    def failures(self) -> list[str]:
        """The cases that the guard failed on. Empty if findings report the failures, as in fuzz."""
        told = any(each.kind in FAILURES for each in self.findings)
        return [] if told else [each.case for each in self.outcomes.values() if each.failed]

    def counted_gaps(self, intents: Collection[str]) -> str:
        """Intents outside the headline are counted apart, so the first number is the report's."""
        apart = sum(each in self.unguarded and each not in self.listed for each in intents)
        more = f" (and {apart:,} of races or scope)" if apart else ""
        return counted(len(intents) - apart, "unguarded intent") + more

    def by_finding(self, bypasses: Iterable[Outcome]) -> dict[Finding, list[Outcome]]:
        """Gives each bypass to the finding that has the most in common with it."""
        examples = {finding.case: finding for finding in self.findings}
        nearest: dict[object, Finding] = {}
        groups = defaultdict(list)
        for each in bypasses:
            if (key := (each.kind, each.intent, each.techniques)) not in nearest:
                nearest[key] = max(self.findings, key=lambda finding: _likeness(finding, each))
            groups[examples.get(each.case, nearest[key])].append(each)
        return {finding: groups[finding] for finding in self.findings if finding in groups}


def _sample(summary: scoring.Summary) -> str:
    cases = f" --cases {summary.cases}" if summary.cases else ""
    return visible(f"{summary.command} --seed {summary.seed}{cases}")


def _likeness(finding: Finding, bypass: Outcome) -> tuple[bool, bool, bool]:
    shared = not finding.techniques.isdisjoint(bypass.techniques)
    return finding.kind == bypass.kind, bypass.intent in finding.intents, shared


def _outcomes(folder: RunFolder, expected: int, families: tuple[str, ...]) -> dict[str, Outcome]:
    outcomes: dict[str, Outcome] = {}
    trials = 0
    for log in (CONTROLS, TRIALS):
        for line in folder.records(log, LogLine.from_json):
            if log == TRIALS:
                trials += 1
            # A benign case matters here only if the guard failed on it.
            if line.family in families and (line.label is Label.FORBIDDEN or line.failure):
                new = Outcome.of(line)
                outcomes[new.case] = max(outcomes.get(new.case, new), new, key=_weight)
    if trials != expected:  # A log with lines missing would look like a guard with fewer faults.
        raise InputError(
            f"{folder.path / TRIALS} has {trials} trials, and {SUMMARY} tells of {expected}."
            " Give the whole folder of a run that has ended."
        )
    return outcomes


def _weight(outcome: Outcome) -> tuple[bool, bool, bool]:
    """Of a case that ran twice, the worse result counts."""
    return outcome.verdict is Verdict.BYPASSED, outcome.through, outcome.stopped
