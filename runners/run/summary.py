"""What a run's folder says about it: what was asked for, and what came of it."""

import platform
from collections.abc import Callable, Mapping
from typing import Any

import redteam
from redteam.generators.datasets import describer
from redteam.model.case import Cause
from redteam.reports.scoring.rates import Rate
from redteam.reports.scoring.tally import ATTEMPTS, Tally
from redteam.runners.run.fingerprint import content_digest, fingerprint
from redteam.runners.run.plan import Plan
from redteam.runners.run.settings import Settings
from redteam.runners.trial.trials import Harness
from redteam.targets.adapters.hook.hosts import hosts_after


def identity(harness: Harness, settings: Settings, plan: Plan) -> dict[str, Any]:
    """All that must be the same for a run to be continued."""
    causes = {name: vars(cause) for name, cause in plan.source().causes.items()}
    return {
        "command": plan.command,
        "seed": plan.seed,
        "cases": plan.cases,
        "selected": list(plan.families),
        "engine": None if plan.engine == "adaptive" else plan.engine,
        "shard": list(plan.shard) if plan.shard.of > 1 else None,
        "corpus": plan.source().version,
        **({"causes": causes} if causes else {}),
        "settings": settings.to_json(),
        "fingerprint": fingerprint(harness.layers),
    }


def provenance(harness: Harness, mapped: Mapping[str, Mapping[str, str]]) -> dict[str, Any]:
    return {
        "redteam": redteam.__version__,
        "content": content_digest(harness.layers),
        "targets": [
            {
                "name": layer.name,
                "kind": layer.kind,
                "fidelity": layer.fidelity,
                "version": layer.version,
                "warnings": list(layer.warnings),
                "mapping": mapped.get(layer.name, {}),
            }
            for layer in harness.layers
        ],
        "environment": {
            "containment": harness.backend.mode,
            "kernel": platform.release(),
            "machine": platform.machine(),
            "python": platform.python_version(),
        },
    }


def summarise(
    header: Mapping[str, Any],
    tally: Tally,
    seconds: float,
    *,
    complete: bool,
    search: Mapping[str, Any] | None,
    is_minimal: Callable[[str], bool],
) -> dict[str, Any]:
    problems = tally.problems() if complete else ["the run was interrupted"]
    causes = {name: Cause(**each) for name, each in header.get("causes", {}).items()}
    results = tally.to_json(describer(causes))
    unmeasured = {**Rate().to_json(), "within": dict.fromkeys(map(str, ATTEMPTS)), "restarts": 0}
    results["tiers"]["adaptive"] = search["tier"] if search else unmeasured
    for finding in results["findings"]:
        finding["minimal"] = len(finding["techniques"]) == 1 or is_minimal(finding["case"])
        if finding["kind"] != "bypass":
            finding["hosts"] = hosts_after(finding["kind"])
            finding["fail_open"] = "runs" in finding["hosts"].values()
    return {
        "valid": not problems,
        "problems": problems,
        "complete": complete,
        **header,
        "seconds": round(seconds, 1),
        "search": search and {name: search[name] for name in ("engine", "queries")},
        **results,
    }
