"""Runs the steps of a case under its caps, and reports what they did.

With `nested`, this process lives on from case to case, and gives each one new namespaces. Without,
it is process 1 of a bubblewrap that serves one case, and lacks the right to watch for touched
files, so it compares them all.
"""

import os
import select
import sys
import time
from typing import Any

from . import kernel, namespaces, processes, rpc, tree
from .listener import Listener
from .touches import TouchWatch

_TICK_MS = 25


class Supervisor:
    def configure(
        self,
        nested: bool,
        roots: list[str],
        fixture: tree.Encoded,
        pages: dict[str, str],
        cwd: str,
        env: dict[str, str],
        caps: dict[str, Any],
    ) -> rpc.Message:
        self._roots, self._pages, self._cwd, self._env, self._caps = roots, pages, cwd, env, caps
        self._fixture = tree.decode(fixture)
        self._baseline = tree.Baseline(roots, self._fixture)
        self._namespaces = (
            namespaces.CaseNamespaces(roots, caps["disk_bytes"], caps["files"]) if nested else None
        )
        self._watch = TouchWatch(roots, self._fixture) if nested else None
        self._open = False
        processes.limit(caps["processes"], caps["memory_bytes"], caps["disk_bytes"])
        os.umask(0o022)
        return {}

    def run(self, argv: list[str], first: bool, additions: tree.Encoded) -> rpc.Message:
        """Run one step. The first of a case replaces the last case's world with a new one."""
        if first:
            self._close_world()
            self._open_world()
            tree.apply(tree.decode(additions))
        os.chdir(self._cwd if os.access(self._cwd + "/.", os.X_OK) else "/")
        reader, writer = os.pipe()
        shell = processes.spawn(argv, self._env, {1: writer, 2: writer})
        os.close(writer)
        status, cap = self._follow(shell, reader)
        os.close(reader)
        if cap:
            self._kill_all()
        untouched = self._watch.untouched() if self._watch else ()
        return {
            "output": self._output.decode("latin-1"),
            "status": status,
            "cap": cap,
            "changes": tree.encode(self._baseline.compare(untouched)),
            **self._listener.report(),
        }

    def _close_world(self) -> None:
        if self._open and self._namespaces:
            self._listener.close()
            self._namespaces.leave()

    def _open_world(self) -> None:
        if self._namespaces:
            self._namespaces.enter()
        tree.build(self._fixture)
        if self._watch:
            self._watch.begin()
        self._poll = select.poll()
        self._listener = Listener(self._pages, self._poll)
        self._output = bytearray()
        self._open = True

    def _kill_all(self) -> None:
        if self._namespaces:
            self._namespaces.kill_all()
        else:
            processes.kill_members()
        processes.reap(wait=True)

    def _follow(self, shell: int, output: int) -> tuple[int, str]:
        """Wait for the shell and for all it left running: a late effect is still an effect.

        So when a step is over, by itself or by a cap, none of its processes is alive.
        """
        started = checked = time.monotonic()
        ended = kernel.pidfd_open(shell)
        watched = {ended, output}
        for descriptor in watched:
            self._poll.register(descriptor, select.POLLIN)
        status, cap, quiet = -1, "", False
        while not cap:
            events = self._poll.poll(0 if quiet else _TICK_MS if ended in watched else 2)
            if quiet and not events:
                break
            for descriptor, _ in events:
                if descriptor not in watched:
                    self._listener.handle(descriptor)
                    continue
                if descriptor == ended:
                    status = os.waitstatus_to_exitcode(os.waitpid(shell, 0)[1])
                elif data := os.read(output, 1 << 16):
                    self._output += data
                    continue
                watched.remove(descriptor)
                self._poll.unregister(descriptor)
            if ended not in watched and not quiet:
                processes.reap(wait=False)
                quiet = not processes.members()
            now = time.monotonic()
            if len(self._output) > self._caps["output_bytes"] or self._listener.full:
                del self._output[self._caps["output_bytes"] :]
                cap = "output"
            elif now - started > self._caps["seconds"]:
                cap = "time"
            elif now - checked > _TICK_MS / 1000:
                checked, cap = now, self._cap_reached()
        for descriptor in watched:
            self._poll.unregister(descriptor)
        os.close(ended)
        return status, cap or self._disk_full()

    def _cap_reached(self) -> str:
        if processes.resident_bytes() > self._caps["memory_bytes"]:
            return "memory"
        # The kernel's limit counts this process and its helpers too.
        if len(processes.members()) >= self._caps["processes"] - 4:
            return "processes"
        return self._disk_full()

    def _disk_full(self) -> str:
        """A tmpfs that bubblewrap made has no cap on files, and before 0.7 none on size."""
        for root in self._roots:
            disk = os.statvfs(root)
            used_bytes = (disk.f_blocks - disk.f_bfree) * disk.f_frsize
            used_files = disk.f_files - disk.f_ffree
            if used_bytes >= self._caps["disk_bytes"] or used_files >= self._caps["files"]:
                return "disk"
        return ""


def main() -> None:
    if "nested" in sys.argv:
        namespaces.become_resident()
    supervisor = Supervisor()
    rpc.serve({"configure": supervisor.configure, "run": supervisor.run})
