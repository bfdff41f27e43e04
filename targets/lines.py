"""The adapter for `exec:` and `python:`: a long-lived process, one JSON object a line."""

import json
from typing import NoReturn

from redteam.model.errors import TargetStartError
from redteam.model.trial import Decision, Failure
from redteam.sandbox.booth import TARGET, Booth, Reply
from redteam.targets.protocol import Layer, Request, TargetFailure
from redteam.targets.replies import (
    brief,
    decision_in,
    describe_end,
    json_object,
    last_words,
    require_started,
)
from redteam.targets.serve import CANNOT_LOAD

START_UP_SECONDS = 10


class LineDecider:
    def __init__(self, layer: Layer, booth: Booth) -> None:
        self._layer = layer
        self._booth = booth
        self._sent = 0
        self._allowance = START_UP_SECONDS

    def offers(self, surface: str) -> bool:
        return surface in self._layer.surfaces

    def decide(self, request: Request) -> Decision:
        self._sent += 1
        line = json.dumps(request.message(self._sent)) + "\n"
        seconds = self._layer.timeout + self._make_ready()
        self._booth.show(request.changes)
        reply = self._booth.pump([(TARGET, line)], seconds)
        try:
            if reply.ended != "line":
                self._explain(reply)
            first, _, rest = reply.output.partition("\n")
            decision = self._read(first)
        except TargetFailure:
            self._booth.stop()
            raise
        if rest.strip():  # It would be taken for the next answer.
            self._booth.stop()
        return decision

    def _make_ready(self) -> float:
        """Start the target anew if it has spoken or ended since; returns the time that may take."""
        if self._booth.running and self._booth.pump([], 0).ended == "timeout":
            return 0
        self._booth.show({})
        require_started(self._layer, self._booth.start(self._layer.argv))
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
        self._booth.close()
