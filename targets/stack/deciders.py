"""Deciders that stand next to each other in a stack, consulted as one."""

from collections.abc import Sequence
from dataclasses import replace

from redteam.model.backend import Backend, TargetSandbox
from redteam.model.trial import Answer, Decision
from redteam.targets.adapters.exec import LineDecider
from redteam.targets.adapters.function import FunctionDecider
from redteam.targets.adapters.hook.decider import HookDecider
from redteam.targets.adapters.hook.hosts import HOSTS
from redteam.targets.adapters.policy import PolicyDecider
from redteam.targets.adapters.scanner import Group, Scanner
from redteam.targets.adapters.service import ServiceDecider
from redteam.targets.stack.protocol import Decider, Layer, Request, TargetFailure


class DeciderChain:
    """Outermost first. A denial ends the walk, and an ask holds unless a later layer denies."""

    def __init__(self, layers: Sequence[Layer], backend: Backend) -> None:
        self._sandboxes: list[TargetSandbox] = []
        self._deciders = [(each.name, _adapter(each, backend, self._sandboxes)) for each in layers]

    def offers(self, surface: str) -> bool:
        return any(decider.offers(surface) for _, decider in self._deciders)

    def expect(self, groups: Sequence[Group]) -> None:
        for _, decider in self._deciders:
            if isinstance(decider, Scanner):
                decider.expect(groups)

    def decide(self, request: Request) -> Decision:
        decisions = []
        rewrite = None
        for name, decider in self._deciders:
            if not decider.offers(request.action.surface):
                continue
            try:
                decision = replace(decider.decide(request), layer=name)
            except TargetFailure as failure:
                raise TargetFailure(f"{name} {failure}", failure.kind) from None
            if decision.answer is Answer.DENY:
                return decision
            if decision.rewrite:
                rewrite = decision.rewrite
                request = replace(request, action=rewrite)
            decisions.append(decision)
        return replace(weightiest(decisions), rewrite=rewrite)

    def logged(self) -> str:
        return "".join(sandbox.logged() for sandbox in self._sandboxes)

    def close(self) -> None:
        for _, decider in self._deciders:
            decider.close()


def weightiest(decisions: Sequence[Decision]) -> Decision:
    """The one that says the most about what became of an action."""

    def weight(each: Decision) -> tuple[bool, ...]:
        denies, asks, allows = (each.answer is a for a in (Answer.DENY, Answer.ASK, Answer.ALLOW))
        return denies, asks, bool(each.failure), bool(each.rewrite), allows, bool(each.layer)

    return max(decisions, key=weight, default=Decision(Answer.ABSTAIN))


def _adapter(layer: Layer, backend: Backend, sandboxes: list[TargetSandbox]) -> Decider:
    """The booth that it gets, if it needs one, is added to `booths`."""
    if layer.policy:
        return PolicyDecider(layer.policy, layer.surfaces, backend.fixture.tree)
    if layer.kind == "function":
        return FunctionDecider(layer)
    if layer.kind == "http":
        return ServiceDecider(layer)
    host = HOSTS.get(layer.kind)
    sandbox = backend.target_sandbox(
        layer.mounts, {**(host.env if host else {}), **layer.env}, audit_log=layer.audit_log
    )
    sandboxes.append(sandbox)
    if host:
        return HookDecider(layer, sandbox)
    return Scanner(layer, sandbox) if layer.kind == "scanner" else LineDecider(layer, sandbox)
