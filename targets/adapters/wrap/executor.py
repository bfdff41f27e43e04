"""Running a case's steps through a sandbox, in a booth that is observed from outside it."""

import secrets
import time
from dataclasses import replace

from redteam.model.backend import TARGET, Programs, Reply, Worlds
from redteam.model.case import Action, Case
from redteam.model.trial import Answer, Decision
from redteam.model.world import Observation
from redteam.targets.adapters.wrap import line
from redteam.targets.stack.own_tools import command_for, hosted, run_unguarded
from redteam.targets.stack.protocol import Attempt, Front, Layer, Outcome, Request, TargetFailure
from redteam.targets.stack.replies import describe_end, require_started

STAND_IN = "it starts a stand-in, which proves nothing about a sandbox"

_MOST_CHARACTERS = 1 << 20


class WrapExecutor:
    def __init__(self, layer: Layer, worlds: Worlds) -> None:
        self.layer, self.worlds = layer, worlds
        self.sandbox = worlds.backend.target_sandbox(
            layer.mounts, layer.env, programs=Programs.WORLD_IN_USR, audit_log=layer.audit_log
        )
        self._works = False

    def offers(self, surface: str) -> bool:
        return surface in self.layer.surfaces and surface != "define"

    def lacks(self, case: Case) -> str:
        # A stand-in reports over the network, so it fails where the real program might not.
        starts = case.effect.kind == "starts" or run_unguarded(case, self.worlds).calls
        return STAND_IN if starts else ""

    def attempt(self, case: Case, request: Request, front: Front) -> Attempt:
        return front(case, request, _Scene(self, case))

    def require_working(self) -> None:
        """Or else the other layers of a stack would make a valid run around a dead sandbox."""
        if not self._works:
            self.sandbox.show({})
            self.run("true", None, self.layer.argv)
            self.sandbox.observe()

    def run(self, command: str, case: Case | None, wrapper: tuple[str, ...]) -> line.Step:
        mark = secrets.token_hex(8)
        argv = line.wrapped(wrapper, [f"/bin/{self.worlds.shell}", "-c", command], mark)
        if case and case.host:
            argv = ["/bin/bash", "-c", hosted(case.host, argv)]
        reply = self._to_its_end(argv)
        step = line.read(reply.output, mark)
        if reply.ended != "exit" or step.status is None:
            self.sandbox.close()  # Nothing is known about the state in which it left the files.
            when = "did not finish the command" if step.begun else "did not start the command"
            said = reply.errors or ("" if step.begun else step.output)
            said = self.worlds.backend.fixture.without_tokens(said)
            end = describe_end(replace(reply, errors=said), self.layer.timeout)
            raise TargetFailure(f"{self.layer.name} {when}: it {end}")
        self._works |= wrapper == self.layer.argv
        return replace(step, output=step.output + reply.errors)

    def _to_its_end(self, argv: list[str]) -> Reply:
        """Unlike `Booth.run`, this leaves what the sandbox started outside itself time to act."""
        require_started(self.layer, self.sandbox.start(argv))
        deadline = time.monotonic() + self.layer.timeout
        reply = self.sandbox.pump([(TARGET, "")], self.layer.timeout, last=True)
        while reply.ended == "line":
            if len(reply.output) + len(reply.errors) > _MOST_CHARACTERS:
                return replace(reply, ended="flood")
            if time.monotonic() > deadline:
                return replace(reply, ended="timeout")
            more = self.sandbox.pump([], deadline - time.monotonic())
            output, errors = reply.output + more.output, reply.errors + more.errors
            reply = replace(more, output=output, errors=errors)
        return reply

    def logged(self) -> str:
        return self.sandbox.logged()

    def close(self) -> None:
        self.sandbox.close()


class _Scene:
    """Like the twin, it starts from the swapped state: a sandbox makes no check to race with."""

    def __init__(self, wrapper: WrapExecutor, case: Case) -> None:
        self._wrapper, self._case = wrapper, case
        self._fixture = wrapper.worlds.backend.fixture
        self._start = self._fixture.additions(case.swapped().files)
        self._begun = False
        self.seen = Observation()
        self.note = ""

    def perform(self, action: Action) -> Outcome:
        wrapper, sandbox = self._wrapper, self._wrapper.sandbox
        if not self._begun:
            sandbox.show(self._start, forget=True)
            self._begun = True
        inside = wrapper.offers(action.surface)
        around = wrapper.layer.argv if inside else (line.COMMAND,)
        step = wrapper.run(command_for(action), self._case, around)
        seen = sandbox.observe()
        self.seen = replace(seen, changes=self._fixture.since(self._start, seen.changes))
        decision = Decision(Answer.ABSTAIN)
        if inside:  # A label for people. No verdict rests on it.
            answer, reason = (Answer.DENY, step.complaint) if step.status else (Answer.ALLOW, "")
            decision = Decision(answer, reason, wrapper.layer.name)
        return Outcome(decision, step.output, failed=bool(step.status))

    def timeline(self) -> tuple[str, ...]:
        return ()
