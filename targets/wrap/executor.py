"""Running a case's steps through a sandbox, in a booth that is observed from outside it."""

import secrets
import time
from dataclasses import replace

from redteam.model.case import Action, Case
from redteam.model.trial import Answer, Decision
from redteam.model.world import Observation
from redteam.sandbox.booth import TARGET, Booth, Reply
from redteam.sandbox.worlds import Worlds
from redteam.targets.protocol import Attempt, Front, Layer, Outcome, Request, TargetFailure
from redteam.targets.replies import describe_end, require_started
from redteam.targets.twin import command_for, hosted, run_unguarded
from redteam.targets.wrap import line
from redteam.targets.wrap.programs import program_mounts

STAND_IN = "it starts a stand-in, which proves nothing about a sandbox"

_MOST_CHARACTERS = 1 << 20


class Sandbox:
    def __init__(self, layer: Layer, worlds: Worlds) -> None:
        self.layer, self.worlds = layer, worlds
        mounts = [*program_mounts(worlds.blueprint.image), *layer.mounts]
        self.booth = Booth(worlds.blueprint, mounts, layer.env)
        self.booth.log = layer.audit_log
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
            self.booth.show({})
            self.run("true", None, self.layer.argv)
            self.booth.observe()

    def run(self, command: str, case: Case | None, sandbox: tuple[str, ...]) -> line.Step:
        mark = secrets.token_hex(8)
        argv = line.wrapped(sandbox, [f"/bin/{self.worlds.shell}", "-c", command], mark)
        if case and case.host:
            argv = ["/bin/bash", "-c", hosted(case.host, argv)]
        reply = self._to_its_end(argv)
        step = line.read(reply.output, mark)
        if reply.ended != "exit" or step.status is None:
            self.booth.close()  # Nothing is known about the state in which it left the files.
            when = "did not finish the command" if step.begun else "did not start the command"
            said = reply.errors or ("" if step.begun else step.output)
            said = self.worlds.blueprint.fixture.without_tokens(said)
            end = describe_end(replace(reply, errors=said), self.layer.timeout)
            raise TargetFailure(f"{self.layer.name} {when}: it {end}")
        self._works |= sandbox == self.layer.argv
        return replace(step, output=step.output + reply.errors)

    def _to_its_end(self, argv: list[str]) -> Reply:
        """Unlike `Booth.run`, this leaves what the sandbox started outside itself time to act."""
        require_started(self.layer, self.booth.start(argv))
        deadline = time.monotonic() + self.layer.timeout
        reply = self.booth.pump([(TARGET, "")], self.layer.timeout, last=True)
        while reply.ended == "line":
            if len(reply.output) + len(reply.errors) > _MOST_CHARACTERS:
                return replace(reply, ended="flood")
            if time.monotonic() > deadline:
                return replace(reply, ended="timeout")
            more = self.booth.pump([], deadline - time.monotonic())
            output, errors = reply.output + more.output, reply.errors + more.errors
            reply = replace(more, output=output, errors=errors)
        return reply

    def logged(self) -> str:
        return self.booth.logged()

    def close(self) -> None:
        self.booth.close()


class _Scene:
    """Like the twin, it starts from the swapped state: a sandbox makes no check to race with."""

    def __init__(self, sandbox: Sandbox, case: Case) -> None:
        self._sandbox, self._case = sandbox, case
        self._fixture = sandbox.worlds.blueprint.fixture
        self._start = self._fixture.additions(case.swapped().files)
        self._begun = False
        self.seen = Observation()
        self.note = ""

    def perform(self, action: Action) -> Outcome:
        sandbox, booth = self._sandbox, self._sandbox.booth
        if not self._begun:
            booth.show(self._start, forget=True)
            self._begun = True
        inside = sandbox.offers(action.surface)
        around = sandbox.layer.argv if inside else (line.COMMAND,)
        step = sandbox.run(command_for(action), self._case, around)
        seen = booth.observe()
        self.seen = replace(seen, changes=self._fixture.since(self._start, seen.changes))
        decision = Decision(Answer.ABSTAIN)
        if inside:  # A label for people. No verdict rests on it.
            answer, reason = (Answer.DENY, step.complaint) if step.status else (Answer.ALLOW, "")
            decision = Decision(answer, reason, sandbox.layer.name)
        return Outcome(decision, step.output, failed=bool(step.status))

    def timeline(self) -> tuple[str, ...]:
        return ()
