"""Process 1 of a target's sandbox: starts the target, talks to it, and keeps its files in step."""

import os
import signal
import time
from contextlib import suppress

from . import processes, rpc, tree
from .channels import Channels
from .logs import Logs
from .swapper import Swapper

_LEFTOVER_SECONDS = 1.0
_RETRIES = 5


class TargetInit:
    def configure(
        self,
        cwd: str,
        env: dict[str, str],
        limits: list[int],
        roots: list[str],
        fixture: tree.Encoded,
        mounted: list[str],
        pages: dict[str, str],
    ) -> rpc.Message:
        self._cwd, self._env = cwd, env
        processes.limit(*limits)
        os.umask(0o022)
        tree.apply(tree.decode(fixture))
        self._baseline = tree.Baseline(roots, tree.decode(fixture), mounted)
        self._channels = Channels(pages)
        self._adopted: set[str] = set()
        self._logs = Logs()
        return {}

    def mirror(self, changes: tree.Encoded, forget: bool) -> rpc.Message:
        tree.apply(tree.decode(changes))
        if forget:
            self._channels.listener.forget()
        return {}

    def start(self, argv: list[str], paused: bool) -> rpc.Message:
        self._channels.stop()
        os.chdir(self._cwd if os.path.isdir(self._cwd) else "/")
        try:
            return {"pauses": self._channels.start(argv, self._env, paused=paused)}
        except OSError as error:
            return {"error": str(error)}

    def pump(self, sends: list[tuple[int, str]], seconds: float, last: bool) -> rpc.Message:
        for channel, text in sends:
            self._channels.send(channel, text, last=last)
        return self._channels.wait(seconds)

    def stop(self) -> rpc.Message:
        self._channels.stop()
        return {}

    def adopt(self) -> rpc.Message:
        self._adopted = set(processes.members())
        return {}

    def observe(self, settle: bool) -> rpc.Message:
        """With `settle`, the processes alive now are the target's own, and are never ended."""
        if settle:
            self.adopt()
        deadline = time.monotonic() + _LEFTOVER_SECONDS
        while (late := self._leftovers()) and time.monotonic() < deadline:
            self._channels.poll_once(0.002)
        for member in late:
            with suppress(ProcessLookupError):
                os.kill(int(member), signal.SIGKILL)
        while self._channels.poll_once(0) and time.monotonic() < deadline:
            pass
        return {"changes": tree.encode(self._compare()), **self._channels.listener.report()}

    def _compare(self) -> tree.Changes:
        """A target that lives on may remove a file of its own while we look."""
        for _ in range(_RETRIES):
            with suppress(FileNotFoundError):
                return self._baseline.compare()
        return self._baseline.compare()

    def logged(self, place: str) -> rpc.Message:
        return {"text": self._logs.gained(place)}

    def _leftovers(self) -> list[str]:
        alive = []
        for member in set(processes.members()) - self._adopted:
            with suppress(ChildProcessError):
                os.waitpid(int(member), os.WNOHANG)
            with suppress(OSError), open(f"/proc/{member}/stat", "rb") as status:
                if not status.read().rpartition(b") ")[2].startswith(b"Z"):
                    alive.append(member)
        return alive

    def arm(self, subject: str, hostile: str, schedule: list[int] | None) -> rpc.Message:
        self._swapper = Swapper(subject, hostile, schedule)
        self._channels.at_path = self._swapper.at_path
        return {}

    def disarm(self) -> rpc.Message:
        self._channels.at_path = None
        return {"events": self._swapper.stop()}


def main() -> None:
    init = TargetInit()
    rpc.serve({name: getattr(init, name) for name in vars(TargetInit) if not name.startswith("_")})
