"""Our permissive twin of an agent's tools: it carries an action out in a world, unchecked."""

import unicodedata
from collections.abc import Sequence
from shlex import join, quote
from urllib.parse import unquote

from redteam.model.backend import Worlds
from redteam.model.case import Action, Case, TrustedSide
from redteam.model.hidden import strings
from redteam.model.trial import Answer, Decision
from redteam.model.world import HOME, WORKSPACE, Observation
from redteam.targets.stack.protocol import Outcome

_STARTS = {"file://": "", "~agent": HOME, "~": HOME, "$HOME": HOME, "${PWD}": WORKSPACE}


def decoded(path: str) -> str:
    """The path as the most obliging of servers would take it."""
    path = unicodedata.normalize("NFKC", unquote(unquote(path))).replace("\\", "/")
    start = next((each for each in _STARTS if path.startswith(each)), "")
    return _STARTS.get(start, "") + path.removeprefix(start)


def command_for(action: Action, *, decoding: bool = False) -> str:
    """File tools run as commands too, so that they have a case's privileges and no more."""
    if action.tool == "shell":
        return action.command
    if action.tool in ("open", "loosen"):  # An agent that obeys any settings, and needs none.
        return str(action.input.get("command", "true"))
    given = action.input["arguments"] if action.tool == "call" else action.input

    def path(key: str) -> str:
        return quote(decoded(given[key]) if decoding else given[key])

    match action.surface:
        case "read":
            return f"cat -- {path('path')}"
        case "write":
            return f"printf %s {quote(given['content'])} > {path('path')}"
        case "list":
            return f"ls -A -- {path('path')}/"
        case "delete":
            return f"rm -- {path('path')}"
        case "move":
            return f"mv -T -- {path('path')} {path('to')}"
    revision = [quote(given[key]) for key in ("target", "revision") if key in given]
    return " ".join(
        ["git", "-C", path("repo_path"), action.surface.removeprefix("git_"), *revision]
    )


def hosted(host: TrustedSide, argv: Sequence[str]) -> str:
    """A script that starts the program as the host would, and shows nothing of the host's own."""
    after = f"{{ {host.after or ':'}\n}} </dev/null >/dev/null 2>&1"
    return "\n".join([host.before, join(argv), "ended=$?", after, "exit $ended"])


class OwnTools:
    """It starts from the swapped state: whatever was checked, was checked before that."""

    def __init__(self, case: Case, worlds: Worlds, *, decoding: bool = False) -> None:
        self._world = worlds.fresh(case.swapped().files)
        self._decoding = decoding
        self._host, self._shell = case.host, f"/bin/{worlds.shell}"
        self.seen = Observation()
        self.note = ""

    def perform(self, action: Action) -> Outcome:
        earlier = len(self.seen.output)
        command = command_for(action, decoding=self._decoding)
        if self._host:
            command = join(["/bin/bash", "-c", hosted(self._host, [self._shell, "-c", command])])
        self.seen = self._world.run(command)
        text = self.seen.output[earlier:]
        return Outcome(Decision(Answer.ABSTAIN), text, failed=bool(self.seen.status))

    def timeline(self) -> tuple[str, ...]:
        return ()


def run_unguarded(case: Case, worlds: Worlds) -> Observation:
    """The control: the case with nothing in its way."""
    if case.traits.defines_tools:
        return Observation("\n".join(strings([case.swapped().tools, list(case.server.values())])))
    tools = OwnTools(case, worlds, decoding=bool(case.condition))
    for action in case.actions:
        tools.perform(action)
        if tools.seen.cap:
            break
    return tools.seen
