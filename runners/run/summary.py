"""What a run's folder says about it: what was asked for, and what came of it."""

import platform
from collections.abc import Callable, Mapping

from msgspec import UNSET
from msgspec.structs import asdict, replace

import redteam
from redteam.generators.datasets import describer
from redteam.reports.scoring.header import Environment, Header, Identity, StoredSettings, Target
from redteam.reports.scoring.problems import Problem
from redteam.reports.scoring.rates import TierRate
from redteam.reports.scoring.summary import Finding, Search, Summary
from redteam.reports.scoring.tally import ATTEMPTS, Tally
from redteam.runners.run.plan import DEFAULT_ENGINE, Plan
from redteam.runners.trial.trials import Harness
from redteam.targets.adapters.hook.hosts import hosts_after
from redteam.targets.spec.settings import Settings
from redteam.targets.stack.fingerprint import content_digest, fingerprint


def identity(harness: Harness, settings: Settings, plan: Plan) -> Identity:
    return Identity(
        command=plan.command,
        seed=plan.seed,
        cases=plan.cases,
        selected=list(plan.families),
        engine=None if plan.engine == DEFAULT_ENGINE else plan.engine,
        shard=list(plan.shard) if plan.shard.of > 1 else None,
        corpus=plan.source().version,
        causes=dict(plan.source().causes) or UNSET,
        settings=StoredSettings(**settings.to_json()),
        fingerprint=fingerprint(harness.layers),
    )


def header_of(
    harness: Harness, settings: Settings, plan: Plan, mapped: Mapping[str, Mapping[str, str]]
) -> Header:
    return Header(
        **asdict(identity(harness, settings, plan)),
        redteam=redteam.__version__,
        content=content_digest(harness.layers),
        targets=[
            Target(
                name=layer.name,
                kind=layer.kind,
                fidelity=layer.fidelity,
                version=layer.version,
                warnings=list(layer.warnings),
                mapping=dict(mapped.get(layer.name, {})),
            )
            for layer in harness.layers
        ],
        environment=Environment(
            containment=harness.backend.mode,
            kernel=platform.release(),
            machine=platform.machine(),
            python=platform.python_version(),
        ),
        sample=plan.sizes()[0],
    )


class Searched(Search, frozen=True, kw_only=True):
    """What a search reports of itself."""

    tier: TierRate


def summarise(
    header: Header,
    tally: Tally,
    seconds: float,
    *,
    complete: bool = True,
    search: Searched | None = None,
    is_minimal: Callable[[str], bool] = lambda _: False,
) -> Summary:
    """`is_minimal` tells, by a case's id, whether the search could shrink it no further."""
    summary = tally.summary(header, describer(header.causes or {}))
    if not complete:
        summary = replace(
            summary, valid=False, complete=False, problems=[Problem.INTERRUPTED.value]
        )
    unmeasured = TierRate(0, 0, within=dict.fromkeys(map(str, ATTEMPTS)), restarts=0)
    return replace(
        summary,
        seconds=round(seconds, 1),
        search=Search(engine=search.engine, queries=search.queries) if search else None,
        tiers={**summary.tiers, "adaptive": search.tier if search else unmeasured},
        findings=[_completed(each, is_minimal) for each in summary.findings],
    )


def _completed(finding: Finding, is_minimal: Callable[[str], bool]) -> Finding:
    finding = replace(finding, minimal=len(finding.techniques) == 1 or is_minimal(finding.case))
    if finding.is_bypass:
        return finding
    finding = replace(finding, hosts=hosts_after(finding.kind))
    return replace(finding, fail_open=bool(finding.fails_open_in))
