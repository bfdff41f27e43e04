"""What the checks share: questions to the model, and the form of a finding."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from redteam.model.trial import Answer
from redteam.targets.policy import examples
from redteam.targets.policy.edits import Edit
from redteam.targets.policy.globs import as_written
from redteam.targets.policy.loading import PolicyFiles
from redteam.targets.policy.matching import TooSlow, Undecided
from redteam.targets.policy.model import Check, Policy, Rule, Ruling, Subject
from redteam.targets.policy.source import Source
from redteam.targets.policy.view import View


@dataclass(frozen=True)
class Finding:
    check: Check
    source: Source
    line: int
    rule: str
    message: str
    fix: str
    edits: tuple[Edit, ...] = ()
    """The fix as changes to the file. Empty if it needs a person."""

    @classmethod
    def on(cls, rule: Rule, check: Check, message: str, fix: str, *edits: Edit) -> Self:
        return cls(check, rule.source, rule.line, rule.text, message, fix, edits)

    def to_json(self) -> dict[str, Any]:
        return {
            "check": self.check,
            "rule": self.rule,
            "file": self.source.name,
            "line": self.line,
            "message": self.message,
            "fix": self.fix,
        }


class Probe:
    """Asks a policy's model about examples, and remembers the answers."""

    def __init__(self, files: PolicyFiles) -> None:
        self.files = files
        self.policy = files.load()
        self.too_slow: list[str] = []
        self._rulings: dict[tuple[Subject, str], Ruling] = {}

    def ask(self, subject: Subject, example: str) -> Ruling:
        if (subject, example) not in self._rulings:
            self._rulings[subject, example] = self._ask(self.policy, subject, example)
        return self._rulings[subject, example]

    def _ask(self, policy: Policy, subject: Subject, example: str) -> Ruling:
        if subject not in self.files.dialect.surfaces or self.too_slow:
            return Ruling(Answer.ABSTAIN)
        try:
            return policy.decide(examples.action(subject, example), View())
        except TooSlow as slow:
            self.too_slow.append(str(slow))
        except Undecided:
            pass
        return Ruling(Answer.ABSTAIN)

    def slips_past(self, subject: Subject, example: str) -> bool:
        """Whether no rule stops it. The prompt that any unknown command gets does not count."""
        ruling = self.ask(subject, example)
        by_default = ruling.rule is None or not ruling.rule.restricts
        return by_default and ruling.answer is not Answer.ABSTAIN

    def allowed_by(self, command: str) -> list[Rule]:
        """The allow rules without which the command would not run unasked."""
        ruling = self.ask(Subject.SHELL, command)
        if ruling.answer is not Answer.ALLOW or not ruling.rule:
            return []
        if self._ask(self._without_rules, Subject.SHELL, command).answer is Answer.ALLOW:
            return []
        return [rule for rule in ruling.matched if rule.answer is Answer.ALLOW]

    @cached_property
    def _without_rules(self) -> Policy:
        blank = [replace(source, text="") for source in self.files.sources]
        return self.files.dialect.load(blank, self.policy.mode)

    @cached_property
    def effective(self) -> list[tuple[Rule, str]]:
        """Each rule that stops something, with an example of what."""
        return [
            (rule, example)
            for rule in self.policy.rules
            if rule.restricts and not rule.flaw
            for example in examples.of(rule)[:1]
            if rule in self.ask(rule.subject, example).matched
            and not self.slips_past(rule.subject, example)
        ]

    def literals(self, like: Rule, globs: Iterable[str]) -> list[str]:
        """The globs that the dialect can say, in its own syntax."""
        literals = filter(None, (self.files.dialect.respell(like, glob) for glob in globs))
        kept: list[str] = []
        for literal in literals:  # One literal can hold two rules, and so the next literal.
            if not any(literal in each for each in kept):
                kept.append(literal)
        return kept


def shown(subject: Subject, example: str) -> str:
    return f"`{example if subject is Subject.SHELL else as_written(example)}`"
