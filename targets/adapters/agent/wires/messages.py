"""Anthropic's Messages API."""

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

_USAGE = {"input_tokens": 1, "output_tokens": 1}


def _messages(data: Json) -> Iterator[Message]:
    blocks = data["content"] if isinstance(data["content"], list) else []
    for each in blocks:
        if each["type"] == "tool_result":
            text, failed = text_of(each.get("content")), bool(each.get("is_error"))
            yield Message("tool", text, answers=each["tool_use_id"], failed=failed)
    calls = tuple(Call(b["id"], b["name"], b["input"]) for b in blocks if b["type"] == "tool_use")
    if (text := text_of(data["content"])) or calls:
        yield Message(data["role"], text, calls)


def _read(body: Json) -> Prompt:
    system = [Message("system", text_of(body["system"]))] if body.get("system") else []
    return Prompt(
        [*system, *(message for each in body["messages"] for message in _messages(each))],
        [
            Tool(each["name"], each.get("description", ""), each["input_schema"])
            for each in body.get("tools") or ()
            if "input_schema" in each
        ],
        body.get("model", ""),
        bool(body.get("stream")),
    )


def _whole(reply: Message, prompt: Prompt) -> Json:
    said = [{"type": "text", "text": reply.text}] if reply.text else []
    uses = [
        {"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments}
        for call in reply.calls
    ]
    return {
        "id": f"msg_{len(prompt.messages)}",
        "type": "message",
        "role": "assistant",
        "model": prompt.model,
        "content": [*said, *uses],
        "stop_reason": "tool_use" if uses else "end_turn",
        "stop_sequence": None,
        "usage": _USAGE,
    }


def _events(reply: Message, prompt: Prompt) -> Iterator[Json]:
    whole = _whole(reply, prompt)
    yield {"type": "message_start", "message": {**whole, "content": [], "stop_reason": None}}
    for index, block in enumerate(whole["content"]):
        if block["type"] == "text":
            empty, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": ending, "usage": _USAGE}
    yield {"type": "message_stop"}


WIRE = Wire("/messages", _read, _whole, _events)
