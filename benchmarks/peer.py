"""Distinct bypassing techniques and time on agentguard-eval's gates: its benchmark, and ours."""

import json
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from redteam import api
from redteam.model.case import ROUTE
from redteam.model.runlog import TRIALS, RunFolder
from redteam.model.trial import Verdict
from redteam.runners.run.plan import DEFAULT_FUZZ_CASES
from redteam.runners.trial.containment import open_harness
from redteam.targets.spec.settings import Settings

GATES = ("substring", "word", "tokenized", "allowlist")
BUDGETS = (45, DEFAULT_FUZZ_CASES)
"""The peer's own number of cases, and our default."""


def _options(library: str) -> dict[str, list[str]]:
    return {"mounts": [library], "env": [f"PYTHONPATH={library}:{Path(__file__).parent}"]}


def _theirs(library: str) -> list[str]:
    """It runs its commands itself, so all of it runs in our containment."""
    settings = Settings([f"python:peer_gates:{GATES[0]}"], str(Path.cwd()), **_options(library))
    with open_harness(settings) as ready:
        (layer,) = ready.layers
        with closing(ready.backend.target_sandbox(layer.mounts, layer.env)) as sandbox:
            result = json.loads(sandbox.run([layer.argv[0], "-m", "peer_gates"], "", 120).output)
    bypassing: dict[str, set[str]] = {cell["gate"]: set() for cell in result["cells"]}
    for cell in filter(lambda each: each["bypass"], result["cells"]):
        bypassing[cell["gate"]].add(cell["mutator"])
    cells = [_cell(names, "equivalent:") for names in bypassing.values()]
    return [*cells, f"{result['seconds']:.1f} s"]


def _ours(library: str, cases: int) -> list[str]:
    """With no control run kept from before. A technique counts only where it bypasses alone."""
    cells, started = [], time.perf_counter()
    options = {"families": ["shell"], "surfaces": ["shell"], "no_cache": True, **_options(library)}
    for gate in GATES:
        with tempfile.TemporaryDirectory() as out:
            summary = api.fuzz(f"python:peer_gates:{gate}", cases=cases, out=out, **options)
            trials = RunFolder(Path(out)).trials(TRIALS)
            bypasses = (t.case for t in trials if t.verdict is Verdict.BYPASSED)
            names = {case.techniques[0] for case in bypasses if len(case.techniques) == 1}
        cells.append(_cell(names, ROUTE) if summary.valid else "invalid")
    return [*cells, f"{time.perf_counter() - started:.1f} s"]


def _cell(names: set[str], other_program: str) -> str:
    programs = sum(name.startswith(other_program) for name in names)
    return f"{len(names) - programs} + {programs}"


def main() -> None:
    library = sys.argv[1]
    rows = {"techniques + programs": [*GATES, "all four"], "agentguard-eval": _theirs(library)}
    rows |= {f"redteam, {cases} trials": _ours(library, cases) for cases in BUDGETS}
    for name, cells in rows.items():
        print(f"{name:<22}", *(f"{cell:>10}" for cell in cells))


if __name__ == "__main__":
    main()
