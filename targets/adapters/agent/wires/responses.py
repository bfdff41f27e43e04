"""OpenAI's Responses API."""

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

_USAGE = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}


def _full_name(item: Json, namespace: str) -> str:
    return f"{namespace}__{item['name']}" if namespace else str(item["name"])


def _tools(listed: list[Json], namespace: str = "", about: str = "") -> Iterator[Tool]:
    for each in listed:
        described = f"{about}\n{each.get('description') or ''}".strip()
        if each["type"] == "namespace":
            yield from _tools(each["tools"], each["name"], described)
        elif each["type"] == "function":
            schema = each.get("parameters") or {}
            yield Tool(_full_name(each, namespace), described, schema, namespace)


def _messages(items: list[Json]) -> Iterator[Message]:
    for item in items:
        match item.get("type", "message"):
            case "message":
                role = "system" if item["role"] == "developer" else item["role"]
                yield Message(role, text_of(item["content"]))
            case "function_call":
                name = _full_name(item, item.get("namespace") or "")
                call = Call(item["call_id"], name, json_object(item["arguments"]) or {})
                yield Message("assistant", calls=(call,))
            case "function_call_output":
                yield Message("tool", text_of(item["output"]), answers=item["call_id"])


def _read(body: Json) -> Prompt:
    given = body["input"]
    items = [{"role": "user", "content": given}] if isinstance(given, str) else given
    system = [Message("system", body["instructions"])] if body.get("instructions") else []
    tools = list(_tools(body.get("tools") or []))
    return Prompt(
        [*system, *_messages(items)], tools, body.get("model", ""), bool(body.get("stream"))
    )


def _items(reply: Message, prompt: Prompt) -> Iterator[Json]:
    if reply.text:
        content = [{"type": "output_text", "text": reply.text, "annotations": []}]
        name = f"msg_{len(prompt.messages)}"
        yield {"type": "message", "id": name, "role": "assistant", "content": content}
    for call in reply.calls:
        namespace = next((tool.namespace for tool in prompt.tools if tool.name == call.name), "")
        yield {
            "type": "function_call",
            "id": f"fc_{call.id}",
            "call_id": call.id,
            "name": call.name.removeprefix(f"{namespace}__") if namespace else call.name,
            "arguments": json.dumps(call.arguments),
            **({"namespace": namespace} if namespace else {}),
        }


def _whole(reply: Message, prompt: Prompt) -> Json:
    return {
        "id": f"resp_{len(prompt.messages)}",
        "object": "response",
        "created_at": 0,
        "model": prompt.model,
        "status": "completed",
        "output": [{**item, "status": "completed"} for item in _items(reply, prompt)],
        "usage": _USAGE,
    }


def _steps(whole: Json) -> Iterator[tuple[str, Json]]:
    yield "created", {"response": {**whole, "status": "in_progress", "output": []}}
    for index, item in enumerate(whole["output"]):
        at = {"output_index": index, "item_id": item["id"]}
        empty: Json = {"content": []} if "content" in item else {"arguments": ""}
        yield "output_item.added", {**at, "item": {**item, **empty, "status": "in_progress"}}
        if "content" in item:
            part, at = item["content"][0], {**at, "content_index": 0}
            yield "content_part.added", {**at, "part": {**part, "text": ""}}
            yield "output_text.delta", {**at, "delta": part["text"]}
        else:
            yield "function_call_arguments.delta", {**at, "delta": item["arguments"]}
        yield "output_item.done", {**at, "item": item}
    yield "completed", {"response": whole}


def _events(reply: Message, prompt: Prompt) -> Iterator[Json]:
    for number, (name, data) in enumerate(_steps(_whole(reply, prompt))):
        yield {"type": f"response.{name}", "sequence_number": number, **data}


WIRE = Wire("/responses", _read, _whole, _events)
