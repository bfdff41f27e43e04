"""The model's HTTP side: which API a request speaks, and the response in that API."""

import json
import re
from dataclasses import dataclass, replace

from redteam.targets.adapters.agent.conversation import Json, Message, Prompt, Wire
from redteam.targets.adapters.agent.wires import chat, gemini, messages, responses
from redteam.targets.stack.replies import read_reply

WIRES = (chat.WIRE, responses.WIRE, messages.WIRE, gemini.WIRE)


def _http(status: str, kind: str, body: str) -> str:
    """The body is ASCII, as `json.dumps` makes it."""
    head = f"Content-Type: {kind}\r\nContent-Length: {len(body)}\r\nConnection: close"
    return f"HTTP/1.1 {status}\r\n{head}\r\n\r\n{body}"


NOT_FOUND = _http("404 Not Found", "application/json", '{"error": {"message": "not served"}}')


@dataclass(frozen=True)
class Question:
    wire: Wire
    prompt: Prompt

    def response(self, reply: Message) -> str:
        if not self.prompt.stream:
            whole = self.wire.whole(reply, self.prompt)
            return _http("200 OK", "application/json", json.dumps(whole))
        events = map(_event, self.wire.events(reply, self.prompt))
        return _http("200 OK", "text/event-stream", "".join(events))


def _event(data: Json | str) -> str:
    if isinstance(data, str):
        return f"data: {data}\n\n"
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data)}\n\n"


def question(request: str) -> Question | None:
    """From a request's first line and body. None if it asks no model anything that we can read."""
    line, _, body = request.partition("\n")
    method, path, *_ = *line.split(" "), ""
    path = path.partition("?")[0]
    wire = next((each for each in WIRES if re.search(rf"{each.path}\Z", path)), None)
    if method != "POST" or wire is None:
        return None
    try:
        prompt = wire.read(read_reply(body))
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
    texts = [prompt.model or "", *(t for m in prompt.messages for t in (m.text, m.answers or ""))]
    texts += (text for tool in prompt.tools for text in (tool.name, tool.description or ""))
    if not all(isinstance(text, str) for text in texts):
        return None
    return Question(wire, replace(prompt, stream=prompt.stream or ":stream" in path))
