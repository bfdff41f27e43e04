"""The rows of the table of rules."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from redteam.reports.formats.policy import STATUSES

_MOST_RULES = 500


@dataclass(frozen=True)
class Rules:
    policy: Mapping[str, Any]
    counts: dict[str, int]
    """By status, the worst first."""
    faulty: list[Mapping[str, Any]]
    others: list[Mapping[str, Any]]
    """Those that hold, or were not tested."""


def rules(policy: Mapping[str, Any]) -> Rules:
    order = {status: number for number, status in enumerate(STATUSES)}
    ranked = sorted(policy["rules"], key=lambda rule: order.get(rule["status"], -1))
    quiet, shown = ("holds", "not tested"), ranked[:_MOST_RULES]
    return Rules(
        policy,
        dict(Counter(rule["status"] for rule in ranked)),
        [rule for rule in shown if rule["status"] not in quiet],
        [rule for rule in shown if rule["status"] in quiet],
    )
