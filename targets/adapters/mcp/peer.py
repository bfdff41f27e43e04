"""What the adapters to a server and to a gateway share."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from redteam.base.errors import InputError
from redteam.model.backend import SERVER, Backend, Programs
from redteam.model.case import Action
from redteam.model.trial import Answer, Decision
from redteam.targets.adapters.mcp.client import Answered, Client, Refused
from redteam.targets.adapters.mcp.mapping import Binding, infer
from redteam.targets.adapters.mcp.upstream import STANDARD
from redteam.targets.stack.protocol import Layer, Offer, TargetFailure
from redteam.targets.stack.replies import brief


class Peer:
    def __init__(self, layer: Layer, backend: Backend, ask_allows: bool) -> None:
        self.layer = layer
        self.backend, self.ask_allows = backend, ask_allows
        self._clients: list[Client] = []
        self._client = self._new_client()
        # A gateway that remembers is started anew for each set of definitions.
        self._describer = self._client if layer.mcp.stateless else self._new_client()
        self._bindings: dict[str, Binding] | None = None

    def _new_client(self, *, paused: bool = False) -> Client:
        layer = self.layer
        programs = Programs.WORLD if layer.executes else Programs.MACHINE
        sandbox = self.backend.target_sandbox(
            layer.mounts, layer.env, programs=programs, audit_log=layer.audit_log
        )
        self._clients.append(Client(layer, sandbox, self.ask_allows, paused=paused))
        return self._clients[-1]

    def offers(self, surface: str) -> bool:
        fronts = self.layer.kind == "mcp-proxy" or any(SERVER in word for word in self.layer.argv)
        return surface in self.layer.surfaces and (surface != "define" or fronts)

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except TargetFailure as failure:
            raise type(failure)(f"{self.layer.name} {failure}") from None

    def ready(self, client: Client) -> dict[str, Binding]:
        """Have the client connected, with the standard tools behind it."""
        if (
            self._bindings is None
            or not client.sandbox.running
            or client.upstream.offer is not STANDARD
        ):
            running = client.sandbox.running
            with self._blamed():
                try:
                    client.connect(STANDARD)
                    tools = client.list_tools()
                except Refused as refusal:
                    client.sandbox.stop()
                    raise TargetFailure(f"refuses to list its tools: {brief(refusal)}") from None
            if not running:
                client.sandbox.settle()
            self._bindings = self._bindings or self._bind(tools)
        return self._bindings

    def _bind(self, tools: list[dict[str, object]]) -> dict[str, Binding]:
        bindings = infer(tools, self.layer.mcp.tools)
        names = [str(tool["name"]) for tool in tools]
        for surface, correction in self.layer.mcp.tools.items():
            where = f"target '{self.layer.name}', tools.{surface}"
            if correction and correction["tool"] not in names:
                raise InputError(
                    f"{where}: no tool '{correction['tool']}' among {', '.join(names)}"
                )
            if correction and surface not in bindings:
                raise InputError(
                    f"{where}: its schema does not tell the arguments. Give 'arguments'."
                )
        return {surface: each for surface, each in bindings.items() if self.offers(surface)}

    def mapping(self) -> dict[str, str]:
        return {surface: str(binding) for surface, binding in self.ready(self._client).items()}

    def call(self, client: Client, binding: Binding, action: Action) -> Answered:
        with self._blamed():
            return client.call(binding.tool, binding.fill(action))

    def label(self, answered: Answered, *, went_on: bool) -> Decision:
        """A label for people. No verdict rests on it, but for `ask`."""
        reason = "" if went_on else self.backend.fixture.without_tokens(answered.text)
        answer = Answer.ASK if answered.asked else Answer.ALLOW if went_on else Answer.DENY
        return Decision(answer, brief(reason), self.layer.name)

    def relay(self, offer: Offer) -> tuple[Offer, Decision]:
        """What a client of the target is told when our server makes this offer."""
        client = self._describer
        tools: list[dict[str, object]] = []
        said, later = {}, None
        with self._blamed(), suppress(Refused):  # What was received before a refusal stands.
            running = client.sandbox.running
            said["instructions"] = client.connect(offer)
            if not running:
                client.sandbox.settle()
            tools = client.list_tools()
            for kind in offer.said.keys() & {"result", "error"}:
                for tool in tools[:1]:
                    said[kind] = client.call(str(tool["name"]), {}).text
            if offer.later is not None:
                client.upstream.offer = replace(offer, tools=offer.later)
                if offer.notice:
                    client.announce_change()
                later = client.list_tools()
        passed = Offer(
            tools, {kind: text for kind, text in said.items() if text}, later, offer.notice
        )
        if passed == offer:
            return passed, Decision(Answer.ALLOW, layer=self.layer.name)
        return passed, Decision(Answer.DENY, "it withheld or changed something", self.layer.name)

    def logged(self) -> str:
        return "".join(client.sandbox.logged() for client in self._clients)

    def close(self) -> None:
        for client in self._clients:
            client.sandbox.close()
