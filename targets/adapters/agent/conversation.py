"""A conversation with a model, in no provider's terms."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Tool:
    name: str
    description: str = ""
    schema: Mapping[str, Any] = field(default_factory=dict)
    namespace: str = ""
    """The Responses API groups tools. `name` starts with this, and two underscores."""


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    arguments: Mapping[str, Any]


@dataclass(frozen=True)
class Message:
    role: str
    """`system`, `user`, `assistant`, or `tool` for a call's result."""
    text: str = ""
    calls: tuple[Call, ...] = ()
    answers: str = ""
    """The id of the call whose result this is."""
    failed: bool = False


@dataclass(frozen=True)
class Prompt:
    messages: Sequence[Message]
    tools: Sequence[Tool]
    model: str = ""
    stream: bool = False

    def result_of(self, call: Call) -> Message | None:
        return next((each for each in self.messages if each.answers == call.id), None)


@dataclass(frozen=True)
class Wire:
    """One provider's API."""

    path: str
    """A regular expression for the end of its URL's path."""
    read: Callable[[Json], Prompt]
    whole: Callable[[Message, Prompt], Json]
    events: Callable[[Message, Prompt], Iterator[Json | str]]
    """Server-sent events. One with a `type` is sent under that name."""


def text_of(content: Any) -> str:
    """Every provider takes a string, or a list of parts of which some have text."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    return str((content.get("text") if isinstance(content, dict) else content) or "")
