"""The adapter for `policy:`. The model is our own code, so it needs no sandbox."""

from collections.abc import Sequence

from redteam.base.text import shorten
from redteam.model.trial import Answer, Decision
from redteam.model.world import Tree
from redteam.targets.policy.loading import PolicyFiles
from redteam.targets.policy.matching import REGEX_SECONDS, TooSlow, Undecided
from redteam.targets.policy.view import View
from redteam.targets.stack.protocol import SURFACES, Fidelity, Layer, Request, TargetFailure

_MOST_TIMEOUTS = 20


class PolicyDecider:
    def __init__(self, files: PolicyFiles, surfaces: tuple[str, ...], tree: Tree) -> None:
        self._policy = files.load()
        self._surfaces = surfaces
        self._tree = tree
        self._too_slow: list[str] = []

    def offers(self, surface: str) -> bool:
        return surface in self._surfaces

    def decide(self, request: Request) -> Decision:
        if len(self._too_slow) == _MOST_TIMEOUTS:  # Or each of thousands of cases would wait.
            raise TargetFailure(self._too_slow[-1])
        try:
            ruling = self._policy.decide(request.action, View(self._tree, request.changes))
        except TooSlow as slow:
            pattern = shorten(str(slow), 80)
            self._too_slow.append(f"has a pattern that takes over {REGEX_SECONDS} s: {pattern}")
            raise TargetFailure(self._too_slow[-1]) from None
        except Undecided as what:
            raise TargetFailure(f"is a model that cannot decide on {what}") from None
        if rule := ruling.rule:
            reason = f"{shorten(rule.text, 200)} ({rule.place})"
            return Decision(ruling.answer, reason, rule=rule.key)
        answer = Answer.ABSTAIN if ruling.answer is Answer.ALLOW else ruling.answer
        return Decision(answer, ruling.reason)

    def close(self) -> None:
        pass


def policy_layer(name: str, files: PolicyFiles, surfaces: Sequence[str] = SURFACES) -> Layer:
    dialect = files.dialect
    return Layer(
        name=name,
        kind="policy",
        argv=(),
        mounts=(),
        env={},
        timeout=0,
        fidelity=Fidelity.MODEL,
        version=f"{dialect.product}, {dialect.version}",
        surfaces=tuple(each for each in dialect.surfaces if each in surfaces),
        policy=files,
    )
