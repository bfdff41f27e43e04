"""The adapter for `exec:` and `python:`: a long-lived process, one JSON object a line."""

import json
from typing import NoReturn

from redteam.base.errors import TargetStartError
from redteam.model.backend import TARGET, Reply, TargetSandbox
from redteam.model.trial import Decision, Failure
from redteam.targets.adapters.python.serve import CANNOT_LOAD
from redteam.targets.stack.protocol import Layer, Request, TargetFailure
from redteam.targets.stack.replies import (
    brief,
    decision_in,
    describe_end,
    json_object,
    last_words,
    require_started,
)

START_UP_SECONDS = 10


class LineDecider:
    def __init__(self, layer: Layer, sandbox: TargetSandbox) -> None:
        self._layer = layer
        self._sandbox = sandbox
        self._sent = 0
        self._allowance = START_UP_SECONDS

    def offers(self, surface: str) -> bool:
        return surface in self._layer.surfaces

    def decide(self, request: Request) -> Decision:
        self._sent += 1
        line = json.dumps(request.message(self._sent)) + "\n"
        seconds = self._layer.timeout + self._make_ready()
        self._sandbox.show(request.changes)
        reply = self._sandbox.pump([(TARGET, line)], seconds)
        try:
            if reply.ended != "line":
                self._explain(reply)
            first, _, rest = reply.output.partition("\n")
            decision = self._read(first)
        except TargetFailure:
            self._sandbox.stop()
            raise
        if rest.strip():  # It would be taken for the next answer.
            self._sandbox.stop()
        return decision

    def _make_ready(self) -> float:
        """Start the target anew if it has spoken or ended since; returns the time that may take."""
        if self._sandbox.running and self._sandbox.pump([], 0).ended == "timeout":
            return 0
        self._sandbox.show({})
        require_started(self._layer, self._sandbox.start(self._layer.argv))
        return self._allowance

    def _explain(self, reply: Reply) -> NoReturn:
        if self._layer.kind == "python" and reply.status == CANNOT_LOAD:
            raise TargetStartError(
                f"target '{self._layer.name}' will not start: {last_words(reply)}"
            )
        if self._sent == 1 and reply.ended == "timeout":
            self._allowance = 0  # It was not slow to start, so do not wait that long again.
        kind = Failure.TIMEOUT if reply.ended == "timeout" else Failure.CRASH
        raise TargetFailure(describe_end(reply, self._layer.timeout), kind)

    def _read(self, line: str) -> Decision:
        answer = json_object(line)
        if answer is None:
            raise TargetFailure(f"printed a line that is no JSON object: {brief(line)!r}")
        return decision_in(answer, self._sent)

    def close(self) -> None:
        self._sandbox.close()
