"""The rows of the table of rules."""

from collections import Counter
from dataclasses import dataclass

from redteam.reports.scoring.policies import PolicyReport, RuleResult, Status

_MOST_RULES = 500


@dataclass(frozen=True)
class Rules:
    policy: PolicyReport
    counts: dict[str, int]
    """By status, the worst first."""
    faulty: list[RuleResult]
    others: list[RuleResult]
    """Those that hold, or were not tested."""


def rules(policy: PolicyReport) -> Rules:
    ranked = policy.worst_first()
    quiet, shown = (Status.HOLDS, Status.NOT_TESTED), ranked[:_MOST_RULES]
    return Rules(
        policy,
        dict(Counter(rule.status for rule in ranked)),
        [rule for rule in shown if rule.status not in quiet],
        [rule for rule in shown if rule.status in quiet],
    )
