"""A Python function of the caller's, asked in this process. It cannot see the world."""

from redteam.model.trial import Answer, Decision, Failure
from redteam.targets.adapters.python.serve import as_reply
from redteam.targets.stack.protocol import Fidelity, Layer, Request, TargetFailure
from redteam.targets.stack.replies import brief


class FunctionDecider:
    def __init__(self, layer: Layer) -> None:
        self._layer = layer

    def offers(self, surface: str) -> bool:
        return surface in self._layer.surfaces

    def decide(self, request: Request) -> Decision:
        try:
            reply = as_reply(self._layer.detail(request.message(1)))
            return Decision(Answer(str(reply["decision"])), brief(reply.get("reason")))
        except Exception as error:
            raise TargetFailure(f"raised {brief(repr(error))}", Failure.CRASH) from None

    def close(self) -> None:
        pass


def function_layer(guard: object) -> Layer:
    name = getattr(guard, "__qualname__", "guard")
    return Layer(name, "function", (), (), {}, 0, Fidelity.COMPONENT, detail=guard)
