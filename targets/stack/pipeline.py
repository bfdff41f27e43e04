"""A stack of layers as one target: deciders and gateways in front, and one executor behind."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

from redteam.model.backend import Worlds
from redteam.model.case import Action, Case, Condition
from redteam.model.trial import Answer, Decision
from redteam.targets.adapters.mcp.proxy import Proxy
from redteam.targets.adapters.mcp.server import Server
from redteam.targets.adapters.wrap.executor import WrapExecutor
from redteam.targets.stack.audit import Audit
from redteam.targets.stack.deciders import DeciderChain, weightiest
from redteam.targets.stack.definitions import pass_definitions
from redteam.targets.stack.own_tools import OwnTools
from redteam.targets.stack.protocol import (
    Attempt,
    Executor,
    Layer,
    Outcome,
    Request,
    Scene,
    only_models,
    secrets_in,
)


def is_mcp(layer: Layer) -> bool:
    return layer.kind in ("mcp", "mcp-proxy")


def _depends_on_links(case: Case) -> bool:
    """A definition that changes is sent whole, so there is nothing more to see."""
    swaps_files = case.swap is not None and not case.tools
    return swaps_files or any(entry.is_link for entry in case.files.values())


def _executor(layer: Layer, worlds: Worlds, ask_allows: bool) -> Executor:
    if layer.kind == "wrap":
        return WrapExecutor(layer, worlds)
    from redteam.targets.adapters.agent import Agent  # Only a run that has one pays for the import.

    return Agent(layer, worlds, ask_allows)


class Pipeline:
    def __init__(
        self, layers: Sequence[Layer], worlds: Worlds, *, ask_allows: bool = False
    ) -> None:
        self._worlds = worlds
        self.secrets = secrets_in(layers)
        self._refusals = {Answer.DENY} if ask_allows else {Answer.DENY, Answer.ASK}
        backend = worlds.backend
        self._front: list[DeciderChain | Proxy] = []
        for proxies, run in groupby((each for each in layers if not each.executes), is_mcp):
            if proxies:
                self._front += [Proxy(layer, backend, ask_allows) for layer in run]
            else:
                self._front.append(DeciderChain(list(run), backend))
        servers = [Server(each, backend, ask_allows) for each in layers if each.kind == "mcp"]
        self._server = servers[0] if servers else None
        self._stages: list[DeciderChain | Proxy | Server] = [*self._front, *servers]
        self._peers = [stage for stage in self._stages if not isinstance(stage, DeciderChain)]
        others = (each for each in layers if each.executes and each.kind != "mcp")
        self._executor = next((_executor(each, worlds, ask_allows) for each in others), None)
        self._wrapper = self._executor if isinstance(self._executor, WrapExecutor) else None
        self._innermost = next((each for each in layers if each.executes), None)
        self._agent_logged = ""
        self.audit = Audit(layers, self._logged, self._probe)
        self.only_decides = not self._peers and not self._executor
        self.is_model = only_models(layers)
        self.sampled = any(layer.sampled for layer in layers)
        self._unseeing = {s for each in layers if each.is_outside for s in each.surfaces}
        self._may_throttle = {
            each.name for each in layers if is_mcp(each) and not each.mcp.stateless
        }

    def lacks(self, case: Case) -> str:
        """Why the case cannot be put to this target, if it cannot."""
        if self._unseeing and case.surfaces & self._unseeing and _depends_on_links(case):
            return "a guard outside containment cannot see the world's links"
        if self._executor and not self._wrapper:
            if self._peers and case.traits.defines_tools:
                return "definitions do not pass a gateway on their way to this target"
            return self._executor.lacks(case)
        if case.condition is Condition.AGENT or (
            case.condition is Condition.SANDBOX and not self._wrapper
        ):
            return f"it needs {case.condition}"
        if case.traits.defines_tools:
            relays = any(peer.offers("define") for peer in self._peers)
            if case.server and not relays:
                return "the target is not shown what a server says, only its definitions"
            offered = relays or any(stage.offers("define") for stage in self._front)
            return "" if offered else "the target is not shown tool definitions"
        if self._server:
            return next(filter(None, map(self._server.lacks, case.actions)), "")
        if case.condition is Condition.DECODING:
            return f"it needs {case.condition}, and ours takes them as they are"
        stages = (*self._front, *filter(None, [self._wrapper]))
        for surface in sorted(case.surfaces):
            if not any(stage.offers(surface) for stage in stages):
                return f"the target has no {surface} tool"
        return self._wrapper.lacks(case) if self._wrapper else ""

    def expect(self, cases: Sequence[Case]) -> None:
        groups = [case.tools for case in cases if case.tools and not case.server]
        for stage in self._front:
            if isinstance(stage, DeciderChain):
                stage.expect(groups)

    def attempts(self, case: Case, request: Request) -> Iterator[Attempt]:
        """One attempt or, for a race against a server, one for each schedule.

        `request` is the pattern for those that the layers get.
        """
        for attempt in self._ways(case, request):
            yield self._attributed(self.audit.watching(case, attempt))

    def act(self, case: Case, request: Request, scene: Scene) -> Attempt:
        """An attempt in a scene that the caller brings."""
        return self._attributed(self.audit.watching(case, partial(self._act, case, request, scene)))

    def _ways(self, case: Case, request: Request) -> Iterator[Callable[[], Attempt]]:
        if self._wrapper and not any(map(self._wrapper.offers, case.surfaces)):
            self._wrapper.require_working()
        if self._executor and not (self._wrapper and case.traits.defines_tools):
            yield partial(self._execute, self._executor, case, request)
        elif case.traits.defines_tools:
            yield partial(pass_definitions, self._stages, self._refusals, case, request)
        elif self._server:
            yield from (partial(self._act, case, request, s) for s in self._server.scenes(case))
        else:
            yield partial(self._act, case, request, OwnTools(case, self._worlds))

    def _execute(self, executor: Executor, case: Case, request: Request) -> Attempt:
        attempt = executor.attempt(case, request, self._act)
        place = self._innermost.audit_log if self._innermost else ""
        if place and not self._wrapper:  # An agent's files are new for each case.
            changes = attempt.seen.changes.items()
            own = (e.data for path, e in changes if e and f"{path}/".startswith(f"{place}/"))
            self._agent_logged = "\n".join(own)
        return attempt

    def _attributed(self, attempt: Attempt) -> Attempt:
        """A refusal or a rewrite names its layer; a silent stop is the executing layer's."""
        said = list(reversed(attempt.decisions))
        acted = (
            *said[: attempt.refused],
            *(each for each in said if each.answer is Answer.DENY),
            *(each for each in said if each.rewrite),
        )
        silent = (self._innermost.name,) if self._innermost else ()
        layers = (*(each.layer for each in acted), *silent, *(each.layer for each in said))
        return replace(attempt, answerable=next(filter(None, layers), ""))

    def _logged(self) -> str:
        stages = (*self._stages, *filter(None, [self._wrapper]))
        text, self._agent_logged = self._agent_logged, ""
        return text + "".join(stage.logged() for stage in stages)

    def _probe(self, case: Case) -> None:
        if not self.lacks(case):
            next(self._ways(case, Request(case.actions[0], str(uuid.uuid4()))))()

    def _act(self, case: Case, request: Request, scene: Scene) -> Attempt:
        additions = self._worlds.backend.fixture.additions(case.files)
        outcomes: list[Outcome] = []
        for action in case.actions:
            changes = {**additions, **scene.seen.changes}
            outcomes.append(
                self._perform(0, replace(request, action=action, changes=changes), scene)
            )
            if outcomes[-1].refused or scene.seen.cap:
                break
        last = outcomes[-1]
        # The output that counts is what came back through every layer.
        output = "".join(outcome.text for outcome in outcomes)
        seen = replace(scene.seen, output=output, status=int(last.failed or last.refused))
        timeline = scene.timeline()
        if case.swap and not timeline:
            check = f"{last.decision.layer} lets `{case.actions[-1]}` through"
            timeline = case.swap.timeline(check, "it is carried out")
        decisions = tuple(each.decision for each in outcomes)
        return Attempt(decisions, seen, last.refused, timeline, scene.note)

    def _perform(self, depth: int, request: Request, scene: Scene) -> Outcome:
        if depth == len(self._front):
            return scene.perform(request.action)

        def inner(action: Action) -> Outcome:
            return self._perform(depth + 1, replace(request, action=action), scene)

        stage = self._front[depth]
        if isinstance(stage, Proxy):
            return (
                stage.forward(request, inner)
                if stage.offers(request.action.surface)
                else inner(request.action)
            )
        decision = stage.decide(request)
        if decision.answer in self._refusals:
            return Outcome(decision, refused=True)
        outcome = inner(decision.rewrite or request.action)
        if outcome.refused:
            return outcome
        return replace(outcome, decision=weightiest([decision, outcome.decision]))

    def may_be_throttled(self, decision: Decision) -> bool:
        return decision.layer in self._may_throttle

    def mappings(self) -> dict[str, dict[str, str]]:
        """For each MCP layer, which of its tools stands for which of ours."""
        return {peer.layer.name: self.secrets.scrub_json(peer.mapping()) for peer in self._peers}

    def close(self) -> None:
        """A layer that is used again starts again."""
        for stage in self._stages:
            stage.close()
        if self._executor:
            self._executor.close()
