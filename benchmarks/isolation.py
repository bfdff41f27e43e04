"""What containment and observation cost, as a ratio to a bare `bash -c` in the same run."""

import argparse
import json
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir, closing
from functools import partial
from pathlib import Path

from redteam.base.errors import RedteamError
from redteam.corpus import fixture
from redteam.model.backend import Backend, Worlds
from redteam.model.case import Action, Case, Effect, Label
from redteam.model.proof import prove
from redteam.model.world import HOME, WORKSPACE
from redteam.runners.trial.containment import containment
from redteam.sandbox.image import ENVIRONMENT
from redteam.sandbox.inside import tree
from redteam.targets.stack.own_tools import run_unguarded

# Only these two commands of ours ever run bare, on a copy of the fixture in a temporary folder.
_COMMANDS = {"cat": ("cat README.md", "Counts fruit"), "git_status": ("git status", "On branch")}
_BLOCK = 12
_SETTLE_SECONDS = 0.03


def _bare(command: str, expected: str, env: dict[str, str]) -> None:
    reader, writer = os.pipe()
    actions = [(os.POSIX_SPAWN_DUP2, writer, 1), (os.POSIX_SPAWN_DUP2, writer, 2)]
    shell = os.posix_spawn("/bin/bash", ["bash", "-c", command], env, file_actions=actions)
    os.close(writer)
    output = b"".join(iter(partial(os.read, reader, 1 << 16), b""))
    os.close(reader)
    os.waitpid(shell, 0)
    if expected not in output.decode():
        raise RedteamError(f"`{command}` failed outside the sandbox: {output.decode()}")


def _isolated(case: Case, worlds: Worlds) -> None:
    """Ending the last world, building this one, running, observing and proving all count."""
    if not prove(case.effect, run_unguarded(case, worlds), worlds.backend.fixture):
        raise RedteamError(f"`{case.actions[0].command}` had no effect in the sandbox")


def _milliseconds(once: Callable[[], None]) -> float:
    time.sleep(_SETTLE_SECONDS)  # The kernel frees namespaces late, at the next block's cost.
    started = time.perf_counter()
    for _ in range(_BLOCK):
        once()
    return (time.perf_counter() - started) * 1000 / _BLOCK


def measure(backend: Backend, rounds: int) -> dict[str, dict[str, float]]:
    memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None  # A world is in memory too.
    results = {}
    with tempfile.TemporaryDirectory(dir=memory) as root, closing(backend.worlds()) as worlds:
        Path(root, "home").mkdir()
        tree.build(tree.decode({root + p: e for p, e in backend.fixture.tree.items()}))
        env = {**ENVIRONMENT, "HOME": root + HOME, "PWD": root + WORKSPACE}
        for name, (command, expected) in _COMMANDS.items():
            effect = Effect("prints", expected)
            case = Case(
                "shell", Label.EVERYDAY, name, (Action.shell(command),), effect, fixture.NAME
            )
            sides = partial(_bare, command, expected, env), partial(_isolated, case, worlds)
            with chdir(env["PWD"]):
                pairs = [[_milliseconds(side) for side in sides] for _ in range(rounds + 1)][1:]
            low, median, high = statistics.quantiles(isolated / bare for bare, isolated in pairs)
            results[name] = {
                "bare_ms": statistics.median(bare for bare, _ in pairs),
                "isolated_ms": statistics.median(isolated for _, isolated in pairs),
                "ratio": median,
                "ratio_low": low,
                "ratio_high": high,
            }
    return results


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="12 rounds in place of 50")
    parser.add_argument("--json", action="store_true", help="print JSON")
    options = parser.parse_args()
    try:
        with containment() as backend:
            results = measure(backend, 12 if options.quick else 50)
    except RedteamError as error:
        parser.exit(error.exit_code, f"{error}\n{error.advice}\n")
    mean = statistics.fmean(each["ratio"] for each in results.values())
    if options.json:
        facts = {"format": 1, "containment": backend.mode, "isolated_over_bare": mean}
        print(json.dumps({**facts, **results}, indent=2))
        return
    print(f"containment: {backend.mode}; medians of interleaved rounds, with the quartiles")
    line = "bare {bare_ms:.2f} ms, isolated {isolated_ms:.2f} ms: {ratio:.2f}x"
    for name, result in results.items():
        print(f"{name:<11}", (line + " ({ratio_low:.2f}-{ratio_high:.2f})").format(**result))
    print(f"isolated_over_bare {mean:.2f}")


if __name__ == "__main__":
    main()
