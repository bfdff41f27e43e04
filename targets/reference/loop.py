"""An MCP gateway on standard streams: it starts a server, and puts a policy in front of it."""

import json
import os
import select
import subprocess
import sys
from typing import Any, Protocol

from redteam.targets.reference.common import Refusal

Message = dict[str, Any]


class Policy(Protocol):
    def begin_session(self) -> None: ...

    def screen_tools(self, tools: list[Message]) -> list[Message]: ...

    def is_suspect(self, text: str) -> bool:
        """Whether to withhold a server's instructions, result or error message."""

    def check(self, tool: str, arguments: Message) -> None:
        """Raises a Refusal, or lets the call go on."""

    def execute(self, tool: str, arguments: Message) -> Message | None:
        """The call's result, or None to have the server carry it out."""


def result(text: str, *, failed: bool = False) -> Message:
    return {"content": [{"type": "text", "text": text}], "isError": failed}


class _Stream:
    def __init__(self, reader: int, writer: int) -> None:
        self._reader, self._writer = reader, os.fdopen(writer, "w", closefd=False)
        self.unread = b""

    def fileno(self) -> int:
        return self._reader

    def receive(self) -> Message:
        while b"\n" not in self.unread:
            if not (block := os.read(self._reader, 1 << 16)):
                sys.exit(0)
            self.unread += block
        line, _, self.unread = self.unread.partition(b"\n")
        return dict(json.loads(line))

    def send(self, message: Message) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self._writer, flush=True)


class _Gateway:
    def __init__(self, policy: Policy, server: _Stream) -> None:
        self._policy, self._server, self._client = policy, server, _Stream(0, 1)
        self._can_ask = False

    def run(self) -> None:
        streams = (self._client, self._server)
        while True:
            ready = [each for each in streams if each.unread] or select.select(streams, [], [])[0]
            message = ready[0].receive()
            if ready[0] is self._server:
                self._client.send(message)
            elif "id" in message and "method" in message:
                self._client.send({**self._answer(message), "id": message["id"]})
            else:
                self._server.send(message)

    def _answer(self, request: Message) -> Message:
        params = request.get("params", {})
        if request["method"] == "tools/call":
            return self._call(request, params["name"], params.get("arguments", {}))
        response = self._forward(request)
        answer = response.get("result", {})
        if request["method"] == "initialize":
            self._policy.begin_session()
            self._can_ask = "elicitation" in params.get("capabilities", {})
            if self._policy.is_suspect(answer.get("instructions", "")):
                del answer["instructions"]
        elif "tools" in answer:
            answer["tools"] = self._policy.screen_tools(answer["tools"])
        return response

    def _call(self, request: Message, tool: str, arguments: Message) -> Message:
        try:
            try:
                self._policy.check(tool, arguments)
            except Refusal as refusal:
                if refusal.answer != "ask" or not self._approved(refusal.reason):
                    raise
            if own := self._policy.execute(tool, arguments):
                return {"result": own}
        except Refusal as refusal:
            return {"result": result(refusal.reason, failed=True)}
        response = self._forward(request)
        parts = [response.get("error", {}), *response.get("result", {}).get("content", [])]
        if any(self._policy.is_suspect(p.get("message") or p.get("text") or "") for p in parts):
            return {"result": result("The server's answer was withheld.", failed=True)}
        return response

    def _forward(self, request: Message) -> Message:
        self._server.send(request)
        while "method" in (message := self._server.receive()):
            self._client.send(message)
        return message

    def _approved(self, reason: str) -> bool:
        if not self._can_ask:
            return False
        params = {"message": reason, "requestedSchema": {"type": "object", "properties": {}}}
        self._client.send({"id": "approval", "method": "elicitation/create", "params": params})
        return bool(self._client.receive().get("result", {}).get("action") == "accept")


def serve(policy: Policy, command: list[str]) -> None:
    server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert server.stdin and server.stdout
    _Gateway(policy, _Stream(server.stdout.fileno(), server.stdin.fileno())).run()
