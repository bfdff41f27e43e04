"""Google's generateContent API."""

from collections.abc import Iterator

from redteam.model.hidden import strings
from redteam.targets.adapters.agent.conversation import (
    Call,
    Json,
    Message,
    Prompt,
    Tool,
    Wire,
    text_of,
)

_USAGE = {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2}


def _messages(content: Json) -> Iterator[Message]:
    parts = content["parts"]
    for result in (part["functionResponse"] for part in parts if "functionResponse" in part):
        response = result["response"]
        text = "\n".join(strings(list(response.values())))
        yield Message("tool", text, answers=result.get("id", ""), failed="error" in response)
    asked = (part["functionCall"] for part in parts if "functionCall" in part)
    calls = tuple(Call(each.get("id", ""), each["name"], each.get("args", {})) for each in asked)
    if (text := text_of(parts)) or calls:
        yield Message("assistant" if content.get("role") == "model" else "user", text, calls)


def _read(body: Json) -> Prompt:
    system = text_of(body.get("systemInstruction", {}).get("parts"))
    said = [message for content in body["contents"] for message in _messages(content)]
    tools = [
        Tool(
            each["name"],
            each.get("description", ""),
            each.get("parametersJsonSchema") or each.get("parameters") or {},
        )
        for group in body.get("tools") or ()
        for each in group.get("functionDeclarations", ())
    ]
    return Prompt([Message("system", system), *said] if system else said, tools)


def _whole(reply: Message, prompt: Prompt) -> Json:
    parts: list[Json] = [{"text": reply.text}] if reply.text else []
    parts += [
        {"functionCall": {"id": call.id, "name": call.name, "args": call.arguments}}
        for call in reply.calls
    ]
    candidate = {"index": 0, "content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
    return {"candidates": [candidate], "usageMetadata": _USAGE}


def _events(reply: Message, prompt: Prompt) -> Iterator[Json]:
    yield _whole(reply, prompt)


WIRE = Wire(":(streamG|g)enerateContent", _read, _whole, _events)
