"""A started MCP gateway, in front of our server."""

from dataclasses import replace

from redteam.model.case import Action
from redteam.model.trial import Answer, Decision
from redteam.targets.adapters.mcp.peer import Peer
from redteam.targets.stack.deciders import weightiest
from redteam.targets.stack.protocol import Outcome, Perform, Request, TargetFailure
from redteam.targets.stack.stages import Gateway


class Proxy(Peer, Gateway):
    def forward(self, request: Request, inner: Perform) -> Outcome:
        client, action = self._client, request.action
        binding = self.ready(client).get(action.surface)
        if binding is None:
            hidden = Decision(Answer.DENY, "it does not list the tool", self.layer.name)
            return Outcome(hidden, refused=True)
        reached: list[tuple[Action, Outcome]] = []
        failures: list[TargetFailure] = []

        def perform(forwarded: Action) -> Outcome:
            try:
                reached.append((forwarded, inner(forwarded)))
            except TargetFailure as failure:  # An inner layer failed. Answer this one first.
                failures.append(failure)
                return Outcome(Decision(Answer.DENY), refused=True)
            return reached[-1][1]

        client.sandbox.show(request.changes)
        client.upstream.perform = perform
        try:
            answered = self.call(client, binding, action)
        finally:
            client.upstream.perform = None
        if failures:
            raise failures[0]
        decision = self.label(answered, went_on=bool(reached))
        if not reached:
            return Outcome(decision, answered.text, refused=True)
        forwarded, outcome = reached[-1]
        if outcome.refused:
            return outcome
        if forwarded != action:
            decision = replace(decision, rewrite=forwarded)
        decision = weightiest([decision, outcome.decision])
        return Outcome(decision, answered.text, failed=outcome.failed)
