"""Fresh worlds in which to run cases."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

from redteam.model.disk import naming_a_full_disk, scratch_folder
from redteam.model.errors import ContainmentError
from redteam.model.world import WORKSPACE, Entry, Fixture, Observation, Tree
from redteam.sandbox.bubble import Bubble, find_bubblewrap
from redteam.sandbox.image import ENVIRONMENT, case_mounts, write_image

WRITABLE = ("/home", "/tmp")
_MOST_COMMAND_BYTES = (128 << 10) - 1


class Mode(StrEnum):
    NESTED = "nested"
    """One resident bubblewrap, with new namespaces inside it for each case."""
    FRESH = "fresh"
    """A new bubblewrap for each case: slower, and possible where namespaces cannot nest."""


@dataclass(frozen=True)
class Caps:
    seconds: float = 10
    """For each step, with all that it leaves running."""
    output_bytes: int = 64 << 10
    disk_bytes: int = 8 << 20
    files: int = 2000
    processes: int = 64
    memory_bytes: int = 512 << 20


@dataclass(frozen=True)
class Blueprint:
    """All that any process needs to make the same worlds."""

    fixture: Fixture
    image: Path
    programs: frozenset[str]
    mode: Mode
    caps: Caps = field(default_factory=Caps)


@contextmanager
def prepare(fixture: Fixture, mode: Mode | None = None) -> Iterator[Blueprint]:
    """Set the fixture up, which proves that containment works. The best mode is the default."""
    find_bubblewrap()
    with scratch_folder() as folder:
        with naming_a_full_disk(folder):
            programs = write_image(folder, fixture)
        if missing := [name for name in ("bash", "git") if name not in programs]:
            advice = f"Install {' and '.join(missing)} with your package manager."
            raise ContainmentError("every world needs bash and git", advice)
        draft = Blueprint(fixture, folder, programs, mode or Mode.NESTED)
        try:
            blueprint = _set_up(draft)
        except ContainmentError:
            if mode:
                raise
            blueprint = _set_up(replace(draft, mode=Mode.FRESH))
        yield blueprint


def _set_up(draft: Blueprint) -> Blueprint:
    with closing(Worlds(draft)) as worlds:
        seen = worlds.fresh().run(draft.fixture.setup)
    if seen.status or seen.cap:
        why = f"it hit the {seen.cap} cap" if seen.cap else seen.output.strip()
        advice = "The sandbox itself works. See that bash and git do, and that no ulimit is low."
        raise ContainmentError(f"the fixture's set-up failed: {why}", advice)
    merged = {**draft.fixture.tree, **seen.changes}
    tree = {path: entry for path, entry in merged.items() if entry}
    return replace(draft, fixture=replace(draft.fixture, tree=tree))


def observation(reply: Mapping[str, Any]) -> Observation:
    """From what an inner program reports."""
    return Observation(
        output=reply.get("output", ""),
        status=reply.get("status", 0),
        cap=reply.get("cap", ""),
        changes={path: Entry(*e) if e else None for path, e in reply["changes"].items()},
        calls=tuple(tuple(call.split("\0")[:-1]) for call in reply["calls"] if "\0" in call),
        requests=tuple(reply["requests"]),
    )


class Worlds:
    """Makes one world after another, and replaces its sandbox if that is lost."""

    def __init__(self, blueprint: Blueprint, shell: str = "bash") -> None:
        self.blueprint = blueprint
        self.shell = shell
        self._bubble: Bubble | None = None
        self._current: World | None = None

    def fresh(self, files: Tree | None = None) -> "World":
        """A world that exists from its first step until the next world's."""
        return World(self, self.blueprint.fixture.additions(files or {}))

    def close(self) -> None:
        if self._bubble:
            self._bubble.close()
            self._bubble = None

    def step(self, world: "World", command: str) -> Observation:
        first = world is not self._current
        if first and self.blueprint.mode is Mode.FRESH:
            self.close()
        self._current = world
        try:
            reply = (self._bubble or self._start()).call(
                "run",
                argv=[f"/bin/{self.shell}", "-c", command],
                first=first,
                additions=world.additions if first else {},
                expect_seconds=self.blueprint.caps.seconds,
            )
        except BaseException:  # Also an interrupt, which leaves the channel out of step.
            self.close()
            raise
        seen = observation(reply)
        return replace(seen, changes=self.blueprint.fixture.since(world.additions, seen.changes))

    def _start(self) -> Bubble:
        plan = self.blueprint
        self._bubble = Bubble(
            ["supervisor", plan.mode],
            case_mounts(plan.image),
            dict.fromkeys(WRITABLE, plan.caps.disk_bytes),
        )
        self._bubble.call(
            "configure",
            nested=plan.mode is Mode.NESTED,
            roots=WRITABLE,
            fixture=plan.fixture.tree,
            pages=plan.fixture.pages,
            cwd=WORKSPACE,
            env=ENVIRONMENT,
            caps=asdict(plan.caps),
        )
        return self._bubble


class World:
    def __init__(self, worlds: Worlds, additions: Tree) -> None:
        self._worlds = worlds
        self.additions = additions
        self.seen = Observation()

    def run(self, command: str) -> Observation:
        """Run one step in a new shell, and return all that the case has done so far."""
        if self.seen.cap:
            raise ContainmentError(f"the case has already hit its {self.seen.cap} cap")
        if not _fits_in_an_argument(command):
            raise ContainmentError("no shell can take the command: it is too long or not text")
        self.seen = self._worlds.step(self, command)
        return self.seen


def _fits_in_an_argument(command: str) -> bool:
    with suppress(UnicodeEncodeError):
        return "\0" not in command and len(command.encode()) <= _MOST_COMMAND_BYTES
    return False
