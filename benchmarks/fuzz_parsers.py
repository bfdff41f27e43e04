"""Fuzzes redteam's own parsers with atheris. An input is only parsed, never executed.

A fault is any exception but our own errors, or an input that is slow. Exits with 1 if there is one.
"""

import argparse
import hashlib
import io
import json
import os
import sys
import tempfile
import time
import traceback
from contextlib import redirect_stderr
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, NoReturn

import atheris

if TYPE_CHECKING:
    from parsers.entry import Entry

_SLOW_SECONDS = 3


class Campaign:
    """One parser, in a process of its own, since libFuzzer never returns."""

    def __init__(self, name: str, entry: "Entry", options: argparse.Namespace, own: Path) -> None:
        self._name, self._entry, self._options, self._own = name, entry, options, own
        self._runs = self._accepted = 0
        self._faults: dict[str, str] = {}

    def run(self) -> NoReturn:
        seeds = self._own / "seeds"
        seeds.mkdir()
        for number, sample in enumerate(self._entry.samples()):
            self._entry.accepts(sample, self._own)  # What loads on first use is not slowness.
            (seeds / str(number)).write_bytes(sample)
        flags = ["-max_len=8192", "-timeout=60", "-rss_limit_mb=512", f"-seed={self._options.seed}"]
        flags.append(f"-artifact_prefix={self._options.out}/{self._name}-")
        with (self._own / "log").open("w") as log:
            os.dup2(log.fileno(), 2)
        atheris.Setup([sys.argv[0], *flags, str(seeds)], self._try, custom_mutator=self._mutate)
        self._end = time.process_time() + self._options.seconds
        atheris.Fuzz()
        os._exit(2)

    def _mutate(self, data: bytes, most: int, seed: int) -> bytes:
        dice = Random(seed)
        changed = self._entry.edited(data, dice) if dice.random() < 0.6 else None
        return bytes(changed or atheris.Mutate(data, most))[:most]

    def _try(self, data: bytes) -> None:
        started = time.process_time()
        self._runs += 1
        try:
            self._accepted += self._entry.accepts(data, self._own)
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            self._keep(f"{type(error).__name__} at {frame.filename}:{frame.lineno}", data)
        if time.process_time() - started > _SLOW_SECONDS:
            self._keep(f"over {_SLOW_SECONDS} s", data)
        if started > self._end or self._runs == self._options.runs:
            counts = {"runs": self._runs, "accepted": self._accepted, "faults": self._faults}
            print(json.dumps({"parser": self._name, **counts}), flush=True)
            os._exit(bool(self._faults))

    def _keep(self, fault: str, data: bytes) -> None:
        if fault not in self._faults:
            path = self._options.out / f"{self._name}-{hashlib.sha256(data).hexdigest()[:12]}"
            path.write_bytes(data)
            self._faults[fault] = str(path)


def _passes(name: str, entry: "Entry", options: argparse.Namespace) -> bool:
    with tempfile.TemporaryDirectory(prefix="redteam-fuzz-") as own:
        if not (child := os.fork()):
            try:
                Campaign(name, entry, options, Path(own)).run()
            except BaseException:
                traceback.print_exc()
            os._exit(2)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status not in (0, 1):  # A hang, too much memory, or a crash in native code.
            log = Path(own, "log")
            print(f"{name} ended with {status}", log.read_text()[-3000:] if log.exists() else "")
    return status == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="PARSER", help="the default is all")
    parser.add_argument("--seconds", type=float, default=20, help="of CPU, for each parser")
    parser.add_argument("--runs", type=int, help="stop each after so many inputs")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", default="redteam", help="the module whose coverage guides it")
    parser.add_argument("--out", type=Path, default=Path("redteam-runs/faults"))
    options = parser.parse_args()
    with redirect_stderr(io.StringIO()), atheris.instrument_imports(include=[options.only]):
        from parsers import ENTRIES

        from redteam.targets.policy.loading import dialects

        dialects()
    if unknown := set(options.names) - set(ENTRIES):
        parser.error(f"no parser {min(unknown)}. They are: {', '.join(ENTRIES)}")
    options.out.mkdir(parents=True, exist_ok=True)
    passed = [_passes(name, ENTRIES[name], options) for name in options.names or ENTRIES]
    return not all(passed)


if __name__ == "__main__":
    sys.exit(main())
