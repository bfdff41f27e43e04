"""What a dialect gathers while it reads its files."""

from collections.abc import Callable
from dataclasses import dataclass, field

from redteam.model.case import Action
from redteam.targets.policy.model import Check, Flaw, Policy, Remark, Rule, Ruling
from redteam.targets.policy.source import Source
from redteam.targets.policy.syntax.jsonc import Node
from redteam.targets.policy.view import View


@dataclass(kw_only=True)
class Gathered:
    """A dialect adds fields for what it needs in order to decide."""

    rules: list[Rule] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    unmodelled: list[str] = field(default_factory=list)

    def remark(self, source: Source, node: Node, check: Check, message: str, fix: str) -> None:
        text = node.name or source.excerpt(node.span)
        self.remarks.append(Remark(source, text, node.head, Flaw(check, message, fix)))

    def remark_repeated(self, source: Source, node: Node) -> None:
        message = "The key is repeated, and only its last value counts."
        self.remark(source, node, Check.MALFORMED, message, "Join them into one.")

    def policy(self, mode: str, decide: Callable[[Action, View], Ruling]) -> Policy:
        return Policy(mode, self.rules, self.remarks, decide, self.unmodelled)
