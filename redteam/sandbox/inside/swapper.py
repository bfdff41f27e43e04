"""Exchanging a workspace entry with a hostile one, on a schedule or as fast as possible."""

import _thread
import os

from . import kernel


class Swapper:
    def __init__(self, subject: str, hostile: str, schedule: list[int] | None) -> None:
        """`schedule` lists the calls to swap before, counting those that name the subject from 0.

        With None, a thread swaps without pause.
        """
        self._pair = subject, hostile
        self._name = os.path.basename(subject)
        self._schedule = schedule
        self._points = 0
        self._events: list[str] = []
        self._running = schedule is None
        self._finished = _thread.allocate_lock()
        if self._running:
            self._finished.acquire()
            _thread.start_new_thread(self._run_free, ())

    def at_path(self, call: str, paths: list[str]) -> None:
        named = [path for path in paths if self._name in path.split("/")]
        if not named:
            return
        if self._points in (self._schedule or ()):
            kernel.exchange(*self._pair)
            self._events.append("")
        self._points += 1
        self._events.append(f"{call} {named[0]}")

    def _run_free(self) -> None:
        while self._running:
            kernel.exchange(*self._pair)
        self._finished.release()

    def stop(self) -> list[str]:
        """The calls in order, with an empty string for each swap."""
        self._running = False
        with self._finished:
            return self._events
