"""Tool definitions in a stack: what a server says passes the layers from the inside out."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from redteam.model.case import Action, Case
from redteam.model.hidden import strings
from redteam.model.trial import Answer, Decision
from redteam.model.world import Observation
from redteam.targets.stack.deciders import DeciderChain, weightiest
from redteam.targets.stack.protocol import Attempt, Offer, Request
from redteam.targets.stack.stages import Relay


def pass_definitions(
    stages: Sequence[DeciderChain | Relay],
    refusals: Collection[Answer],
    case: Case,
    request: Request,
) -> Attempt:
    """`stages` are outermost first, and `refusals` are the answers that end the case."""
    swap = case.swap
    later = case.swapped().tools if swap else None
    offer = Offer(case.tools, case.server, later, bool(swap and swap.notice))
    decisions = []
    for stage in reversed(stages):
        if not stage.offers("define"):
            continue
        if isinstance(stage, DeciderChain):
            decision = _review(stage, offer, request)
            if decision.answer in refusals:
                return Attempt((decision,), Observation(), True)
        else:
            offer, decision = stage.relay(offer)
        decisions.append(decision)
    decision = weightiest(decisions)
    seen = Observation("\n".join(strings([offer.tools, list(offer.said.values()), offer.later])))
    check = f"{decision.layer} accepts the harmless definition"
    timeline = swap.timeline(check, "the tools are listed again") if swap else ()
    return Attempt((decision,), seen, False, timeline)


def _review(chain: DeciderChain, offer: Offer, request: Request) -> Decision:
    """A client asks about a changed tool only if it is told of the change."""
    changed = (offer.later or []) if offer.notice else []
    decisions = []
    for tool in (*offer.tools, *changed):
        define = Action("define", {"tool": tool})
        again = tool not in offer.tools
        decisions.append(chain.decide(replace(request, action=define, approved_before=again)))
    return weightiest(decisions)
