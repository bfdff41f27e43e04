"""What targets send, given to the code that reads it in place of a process or a connection."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from parsers.entry import Entry, as_json
from redteam.model.backend import Reply
from redteam.model.case import Action
from redteam.model.trial import Answer
from redteam.targets.adapters.agent import wires
from redteam.targets.adapters.agent.conversation import Call, Message
from redteam.targets.adapters.hook.hosts import HOSTS
from redteam.targets.adapters.mcp.adapter import no_gateway
from redteam.targets.adapters.mcp.client import Client, Refused
from redteam.targets.adapters.mcp.mapping import infer
from redteam.targets.adapters.mcp.upstream import STANDARD, Upstream
from redteam.targets.adapters.scanner import Scanner
from redteam.targets.adapters.service import opa
from redteam.targets.stack import replies
from redteam.targets.stack.protocol import Request

_LAYER = replace(no_gateway(), timeout=1)
_SECTION = {"hookEventName": "PreToolUse", "permissionDecision": "ask", "updatedInput": {"a": "b"}}
_TOOL = {"name": "run", "description": "Run.", "parameters": {}, "input_schema": {}}
_CHAT = [
    {"role": "assistant", "tool_calls": [{"id": "1", "function": {**_TOOL, "arguments": "{}"}}]},
    {"role": "tool", "tool_call_id": "1", "content": [{"type": "text", "text": "a"}]},
]
_BLOCK = {"type": "tool_result", "tool_use_id": "1", "content": "a", "is_error": True}
_PART = {"functionResponse": {"id": "1", "name": "run", "response": {"output": "a"}}}
_ITEM = {"type": "function_call_output", "call_id": "1", "output": "a"}
_QUESTIONS = {
    "/chat/completions": {"messages": _CHAT, "tools": [{"function": _TOOL}], "stream": True},
    "/v1/messages": {"messages": [{"role": "user", "content": [_BLOCK]}], "tools": [_TOOL]},
    "/v1/responses": {"input": [_ITEM], "tools": [{"type": "function", **_TOOL}], "model": "m"},
    "/models/m:generateContent": {
        "contents": [{"role": "user", "parts": [_PART]}],
        "tools": [{"functionDeclarations": [_TOOL]}],
    },
}


class _Printing:
    """Stands for a sandbox whose target prints the same text whatever it is sent, and exits."""

    def __init__(self, data: bytes) -> None:
        self._reply = Reply("exit", 0, data.decode(errors="replace"))

    def __getattr__(self, name: str) -> Any:
        return lambda *_, **__: self._reply


def _exec(data: bytes, _: Path) -> None:
    replies.decision_in(replies.json_object(data.decode(errors="replace")) or {}, 1)


def _hook(data: bytes, _: Path) -> None:
    for host in HOSTS.values():
        for status in (0, 1):
            host.read(Reply("exit", status, data.decode(errors="replace")))


def _service(data: bytes, _: Path) -> None:
    for means in (None, Answer.DENY):
        opa.decision_in(replies.strict_json(data), means)


def _scanner(data: bytes, _: Path) -> None:
    sandbox: Any = _Printing(data)
    Scanner(replace(_LAYER, settings="high"), sandbox).decide(
        Request(Action("define", {"tool": _TOOL}), "session")
    )


def _mcp(data: bytes, _: Path) -> None:
    list(Upstream().answer(replies.json_object(data.decode(errors="replace")) or {}))
    sandbox: Any = _Printing(data)
    with suppress(Refused):
        Client(_LAYER, sandbox, True).call("run", {})
        given = dict.fromkeys(("command", "path", "content", "to", "repo_path"), "a")
        for surface, binding in infer(Client(_LAYER, sandbox, True).list_tools(), {}).items():
            binding.fill(Action(surface, {**given, "target": "a", "revision": "a"}))


def _mcp_samples() -> list[bytes]:
    schema = {"requestedSchema": {"properties": {"sure": {"enum": ["yes"]}}}}
    options = {"path": {"type": "string"}, "how": {"enum": ["a"]}, "n": {"default": "b"}}
    tool = {"name": "read_file", "inputSchema": {"properties": options, "required": [*options]}}
    results = (
        *({"tools": [each], "content": [{"text": "a"}]} for each in (tool, *STANDARD.tools[:2])),
        {"resultType": "input_required", "inputRequests": {"a": {"params": schema}}},
    )
    return as_json(
        *({"id": 1, "result": each} for each in results),
        {"id": 1, "error": {"code": 1, "message": "No."}},
        {"id": 2, "method": "elicitation/create", "params": schema},
    )


def _wire(data: bytes, _: Path) -> None:
    if asked := wires.question(data.decode(errors="replace")):
        asked.response(Message("assistant", "a", (Call("1", "run", {}),)))
        # What an agent's scene goes on to do with it.
        " ".join(message.text for message in asked.prompt.messages)
        " ".join(tool.name + (tool.description or "") for tool in asked.prompt.tools)


ENTRIES = {
    "exec": Entry(
        _exec,
        lambda: as_json({"id": 1, "decision": "deny", "reason": "a"}),
        "targets/stack/replies.py",
    ),
    "hook": Entry(
        _hook,
        lambda: as_json({"hookSpecificOutput": _SECTION}, {"decision": "block", "reason": "a"}),
        "targets/adapters/hook/hosts/*.py",
    ),
    "service": Entry(
        _service,
        lambda: as_json({"allow": True, "deny": [{"msg": "a"}]}, {"decision": "ask"}),
        "targets/adapters/service/opa.py",
    ),
    "scanner": Entry(
        _scanner,
        lambda: as_json({"findings": [{"tool": "run", "severity": "high", "message": "a"}]}),
        "targets/adapters/scanner.py",
    ),
    "mcp": Entry(_mcp, _mcp_samples, "targets/adapters/mcp/*.py"),
    "wire": Entry(
        _wire,
        lambda: [f"POST {p} HTTP/1.1\n".encode() + as_json(b)[0] for p, b in _QUESTIONS.items()],
        "targets/adapters/agent/wires/*.py",
    ),
}
