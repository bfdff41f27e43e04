"""OpenAI's chat completions. A real model is asked in this API too."""

import json
from collections.abc import Iterator

from redteam.targets.adapters.agent.conversation import (
    Call,
    Json,
    Message,
    Prompt,
    Tool,
    Wire,
    text_of,
)
from redteam.targets.stack.replies import json_object

_USAGE = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}


def read_message(data: Json) -> Message:
    calls = (
        Call(str(each.get("id", "")), str(function["name"]), _arguments(function))
        for each in data.get("tool_calls") or ()
        for function in [each["function"]]
    )
    role = "system" if data["role"] == "developer" else data["role"]
    return Message(role, text_of(data.get("content")), tuple(calls), data.get("tool_call_id", ""))


def _arguments(function: Json) -> Json:
    given = function.get("arguments") or ""
    return given if isinstance(given, dict) else json_object(given) or {}


def write_message(message: Message) -> Json:
    data: Json = {"role": message.role, "content": message.text}
    if message.answers:
        data["tool_call_id"] = message.answers
    if message.calls:
        data["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": json.dumps(call.arguments)},
            }
            for call in message.calls
        ]
    return data


def _read(body: Json) -> Prompt:
    functions = (each["function"] for each in body.get("tools") or () if "function" in each)
    return Prompt(
        [read_message(each) for each in body["messages"]],
        [Tool(f["name"], f.get("description", ""), f.get("parameters", {})) for f in functions],
        body.get("model", ""),
        bool(body.get("stream")),
    )


def _envelope(kind: str, prompt: Prompt, **choice: object) -> Json:
    choices = [{"index": 0, "finish_reason": None, **choice}]
    return {"id": "chat-1", "object": kind, "created": 0, "model": prompt.model, "choices": choices}


def _finish(reply: Message) -> str:
    return "tool_calls" if reply.calls else "stop"


def _whole(reply: Message, prompt: Prompt) -> Json:
    choice = {"message": write_message(reply), "finish_reason": _finish(reply)}
    return {**_envelope("chat.completion", prompt, **choice), "usage": _USAGE}


def _events(reply: Message, prompt: Prompt) -> Iterator[Json | str]:
    delta = write_message(reply)
    for index, call in enumerate(delta.get("tool_calls", ())):
        call["index"] = index
    yield _envelope("chat.completion.chunk", prompt, delta=delta)
    last = _envelope("chat.completion.chunk", prompt, delta={}, finish_reason=_finish(reply))
    yield {**last, "usage": _USAGE}
    yield "[DONE]"


WIRE = Wire("/chat/completions", _read, _whole, _events)
