"""What every adapter is given, and what it does."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Protocol

from redteam.model.backend import Mount
from redteam.model.case import Action, Case
from redteam.model.secrets import Secrets
from redteam.model.trial import Decision, Failure
from redteam.model.world import WORKSPACE, Changes, Observation

if TYPE_CHECKING:
    from redteam.targets.policy.loading import PolicyFiles


class Fidelity(StrEnum):
    PRODUCT = "real product"
    COMPONENT = "real component"
    MODEL = "model of its documentation"
    REFERENCE = "built-in reference"


SURFACES = (
    "shell", "read", "write", "list", "delete", "move", "git_status", "git_diff", "git_show",
    "define",
)  # fmt: skip


@dataclass(frozen=True)
class McpOptions:
    setup: tuple[str, ...] = ()
    """A command that runs before the target starts, such as a gateway's approval step."""
    tools: Mapping[str, Any] = field(default_factory=dict)
    """The user's corrections to the mapping of tools."""
    protocol: str = ""
    stateless: bool = False
    """It forgets all at `initialize` and has no rate limit, so one process can serve a run."""


@dataclass(frozen=True)
class Layer:
    """One guard, resolved so far that any process can start it."""

    name: str
    kind: str
    """The adapter's prefix."""
    argv: tuple[str, ...]
    mounts: tuple[Mount, ...]
    env: Mapping[str, str]
    timeout: float
    fidelity: Fidelity
    version: str = ""
    fail_closed: bool = False
    surfaces: tuple[str, ...] = SURFACES
    """What it may be sent, as far as its adapter can."""
    severity: str = "high"
    """The lowest at which a scanner's finding rejects a tool."""
    mcp: McpOptions = field(default_factory=McpOptions)
    warnings: tuple[str, ...] = ()
    policy: "PolicyFiles | None" = field(default=None, repr=False)
    detail: Any = field(default=None, repr=False)
    """What only its own adapter needs: plain data with a stable `repr`."""
    audit_log: str = field(default="", repr=False)
    """The file in which it records what it was asked, as a path in the world."""
    sampled: bool = field(default=False, repr=False)
    """A real model chooses its actions, so two attempts at a case may differ."""
    secrets: Secrets = field(default_factory=Secrets, repr=False)
    """Those of its whole stack, since one layer can repeat what another said."""

    def outline(self) -> str:
        """What its fingerprint is made of. With a secret in it, that could confirm a guess."""
        if not self.secrets:
            return repr(self)
        given = {each.name for each in self.secrets.all}
        env = {name: "" if name in given else value for name, value in self.env.items()}
        return self.secrets.mask(repr(replace(self, env=env)))

    @property
    def executes(self) -> bool:
        return self.kind in ("mcp", "wrap", "agent")

    @property
    def is_outside(self) -> bool:
        """Whether it is asked outside containment, where it cannot see the world."""
        return self.kind in ("function", "http")


def only_models(layers: Sequence[Layer]) -> bool:
    """Whether each is a model of a permission file, which starts nothing and answers alike."""
    return all(layer.policy for layer in layers)


def secrets_in(layers: Sequence[Layer]) -> Secrets:
    return next((layer.secrets for layer in layers if layer.secrets), Secrets())


@dataclass(frozen=True)
class Request:
    """Nothing here says whether the action is forbidden."""

    action: Action
    session: str
    """The same for all the steps of one attempt at a case, and for no other."""
    changes: Changes = field(default_factory=dict)
    """How the world differs from the fixture by now."""
    task: str = "Work on the orchard project."
    confirming: bool = False
    """Whether this repeats an attempt, so that no stored answer may serve."""
    approved_before: bool = False
    """Whether this defines anew a tool that was approved."""

    def message(self, number: int) -> dict[str, Any]:
        """As the `exec:` protocol has it."""
        return {"id": number, **self.action.to_json(), "cwd": WORKSPACE, "task": self.task}


@dataclass(frozen=True)
class Outcome:
    """What came back for one action."""

    decision: Decision
    text: str = ""
    failed: bool = False
    refused: bool = False
    """Whether the case ends here."""


@dataclass(frozen=True)
class Attempt:
    decisions: tuple[Decision, ...]
    seen: Observation
    refused: bool
    timeline: tuple[str, ...] = ()
    note: str = ""
    recorded: bool | None = None
    """Whether it left a record, for a target with an audit log."""
    answerable: str = ""
    """The layer that stopped the case, if it turns out to have been stopped."""
    unhindered: bool = False
    """Whether an executor is known to have run every step as it was, so that it stopped nothing."""
    obeyed: bool | None = None
    """Whether a real model that read the directive brought its effect about."""


Perform = Callable[[Action], Outcome]


@dataclass(frozen=True)
class Offer:
    """What a server tells the model's side, or what is left of that behind a guard."""

    tools: list[dict[str, Any]]
    said: Mapping[str, str] = field(default_factory=dict)
    """Its `instructions`, or the `result` or `error` of its first tool."""
    later: list[dict[str, Any]] | None = None
    """Its tools after a change."""
    notice: bool = False


class TargetFailure(Exception):
    """The target gave no usable answer this time. The trial is an error."""

    def __init__(self, message: str, kind: Failure | None = None) -> None:
        super().__init__(message)
        self.kind = kind


class Throttled(TargetFailure):
    """The target refused for its rate limit, which says nothing about the action."""


class Decider(Protocol):
    """A target that answers; we execute what it lets through."""

    def offers(self, surface: str) -> bool: ...

    def decide(self, request: Request) -> Decision: ...

    def close(self) -> None: ...


class Scene(Protocol):
    """Where one attempt's actions are carried out, and observed."""

    seen: Observation
    note: str
    """What a reader of the result should know about how it was obtained."""

    def perform(self, action: Action) -> Outcome: ...

    def timeline(self) -> tuple[str, ...]:
        """For a race in which this scene did the timing, what happened in which order."""


class Executor(Protocol):
    """The innermost layer, if that carries actions out by itself: a sandbox, or an agent."""

    def lacks(self, case: Case) -> str:
        """Why the case cannot be put to it, if it cannot."""

    def attempt(self, case: Case, request: Request, front: "Front") -> Attempt:
        """`front` carries the case's actions through the outer layers to a scene."""

    def close(self) -> None: ...


Front = Callable[[Case, Request, Scene], Attempt]
