"""The adapter for `exec:`: a long-lived process, one JSON object a line."""

import json
from typing import NoReturn

from redteam.model.backend import TARGET, Backend, Reply
from redteam.model.trial import Decision, Failure
from redteam.targets.stack.adapter import DeciderAdapter, Target
from redteam.targets.stack.installation import locate_command
from redteam.targets.stack.layer import Layer
from redteam.targets.stack.options import ProgramOptions
from redteam.targets.stack.program import ProgramDecider, program_layer, sandbox_for
from redteam.targets.stack.protocol import Request, TargetFailure
from redteam.targets.stack.replies import (
    brief,
    decision_in,
    failure_of,
    json_object,
    require_started,
)
from redteam.targets.stack.stages import Decider

START_UP_SECONDS = 10


class ExecAdapter(DeciderAdapter[ProgramOptions, None]):
    prefix = "exec"
    usage = {"exec:COMMAND": "a long-lived decider that speaks JSON lines"}
    options = ProgramOptions
    timeout = 5
    long_lived = True

    def resolve(self, target: Target, options: ProgramOptions) -> Layer[None]:
        command = locate_command(target.text, target.folder)
        return program_layer(self, target, options, command, None)

    def start(self, layer: Layer[None], backend: Backend) -> Decider:
        return LineDecider(layer, sandbox_for(layer, backend))


class LineDecider(ProgramDecider):
    _sent = 0
    _allowance = START_UP_SECONDS

    def decide(self, request: Request) -> Decision:
        self._sent += 1
        line = json.dumps(request.message(self._sent)) + "\n"
        seconds = self.layer.timeout + self._make_ready()
        self.sandbox.show(request.changes)
        reply = self.sandbox.pump([(TARGET, line)], seconds)
        try:
            if reply.ended != "line":
                self._explain(reply)
            first, _, rest = reply.output.partition("\n")
            decision = self._read(first)
        except TargetFailure:
            self.sandbox.stop()
            raise
        if rest.strip():  # It would be taken for the next answer.
            self.sandbox.stop()
        return decision

    def _make_ready(self) -> float:
        """Restart a target that has ended or printed unasked. Returns the extra seconds it gets."""
        if self.sandbox.running and self.sandbox.pump([], 0).ended == "timeout":
            return 0
        self.sandbox.show({})
        require_started(self.layer, self.sandbox.start(self.layer.argv))
        return self._allowance

    def _explain(self, reply: Reply) -> NoReturn:
        if self._sent == 1 and reply.ended == "timeout":
            self._allowance = 0  # It was not slow to start, so do not wait that long again.
        kind = Failure.TIMEOUT if reply.ended == "timeout" else Failure.CRASH
        raise failure_of(reply, self.layer.timeout, kind=kind)

    def _read(self, line: str) -> Decision:
        answer = json_object(line)
        if answer is None:
            raise TargetFailure(f"printed a line that is no JSON object: {brief(line)!r}")
        return decision_in(answer, self._sent)
