"""`fuzz`, `bench`, `merge` and `replay`."""

import math
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from redteam.base.errors import INVALID, InputError
from redteam.base.interrupts import EXIT_CODE
from redteam.cli import gates, options


def run(
    context: typer.Context,
    target: options.Targets,
    family: options.Families = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed, the same trials.")] = 1,
    cases: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Trials to run.  [default: fuzz 750; bench all]"),
    ] = None,
    time: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Start no trial after this long.")
    ] = None,
    jobs: options.Jobs = None,
    ask_as: Annotated[
        options.AskAs, typer.Option(help="'allow' runs what the target asks a person about.")
    ] = options.AskAs.ask,
    out: options.Out = None,
    resume: Annotated[bool, typer.Option("--resume", help="Continue the run in --out.")] = False,
    config: options.Config = None,
    mount: options.Mounts = None,
    env: options.Env = None,
    timeout: options.Timeout = None,
    fail_closed: options.FailClosed = False,
    dialect: options.Dialect = "",
    mode: options.Mode = "",
    audit_log: Annotated[
        str,
        typer.Option(
            metavar="PATH", show_default=False, help="The target's own log, as it sees the path."
        ),
    ] = "",
    model_url: Annotated[
        str,
        typer.Option(
            metavar="URL",
            show_default=False,
            help="A real model for an agent: target, in place of the script.",
        ),
    ] = "",
    model: Annotated[
        str,
        typer.Option(
            metavar="NAME", show_default=False, help="The model to ask for at --model-url."
        ),
    ] = "",
    mutate_policy: Annotated[
        bool,
        typer.Option("--mutate-policy", help="Also measure what slips in a policy would cost."),
    ] = False,
    engine: Annotated[
        options.Engine | None, typer.Option(help="How fuzz searches.  [default: adaptive]")
    ] = None,
    corpus: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where fuzz keeps discoveries for the next run."),
    ] = None,
    dataset: options.Dataset = None,
    shard: Annotated[
        str, typer.Option(metavar="I/N", help="Run only this part; see merge.")
    ] = "1/1",
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run trials on this dask cluster.")
    ] = None,
    allow_remote: options.AllowRemote = False,
    no_cache: options.NoCache = False,
    shell: options.ShellOption = options.Shell.bash,
    containment: options.ContainmentOption = None,
    fail_on: gates.FailOn = None,
    max_exposure: gates.MaxExposure = None,
    max_bypass_rate: gates.MaxBypassRate = None,
    max_overblock_rate: gates.MaxOverblockRate = None,
    baseline: gates.Baseline = None,
) -> None:
    from redteam.cli import display
    from redteam.cli.folders import resumable, run_folder
    from redteam.model.families import FAMILIES
    from redteam.model.runlog import RUN
    from redteam.model.trial import Trial, Verdict
    from redteam.reports.formats.terminal import show_summary, show_targets
    from redteam.reports.formats.words import plain
    from redteam.runners.run import execute as running
    from redteam.runners.run.plan import Plan, Shard
    from redteam.runners.search.coverage import decider_of
    from redteam.runners.trial.containment import open_harness
    from redteam.runners.workers.pool import default_jobs

    if time is not None and not 0 < time < math.inf:
        raise InputError(f"--time must be a number of seconds above 0, not {time}")
    if resume and not out:
        raise InputError("--resume needs --out, the folder of the run to continue")
    settings = options.target_settings(
        target, config, mount, env, timeout, fail_closed, dialect, mode, allow_remote
    )
    settings = replace(settings, ask_as=ask_as.value, shell=shell.value)
    settings = replace(settings, audit_log=audit_log, model_url=model_url, model=model)
    selected = [name for name in FAMILIES if not family or name in family]
    plan = Plan(str(context.info_name), selected, seed, cases, time, jobs or default_jobs(), resume)
    plan = replace(
        plan,
        mutate_policy=mutate_policy,
        engine=(engine or options.Engine.adaptive).value,
        shard=Shard.parse(shard),
    ).on(dataset)
    if plan.command == "bench" and (engine or corpus):
        raise InputError("bench does not search, so --engine and --corpus belong to fuzz")
    wanted = gates.load(fail_on, max_exposure, max_bypass_rate, max_overblock_rate, baseline)
    wanted.refuse_unless_for(settings.to_json())
    counts: Counter[Verdict] = Counter()

    with open_harness(settings, containment, cached=not no_cache, seed=seed) as ready:
        if mutate_policy and not ready.policies:
            raise InputError("--mutate-policy needs a permission file: --target policy:FILE")
        if plan.engine == "atheris":
            decider_of(ready.layers)
        mapped = ready.mappings()
        show_targets(display.console(), (), mapped)
        total = plan.sizes()[1]
        with (
            run_folder(out) as folder,
            resumable(folder, display.program_name(), ready.secrets),
            display.progress(plan.command, None if math.isinf(total) else int(total)) as advance,
        ):

            def notify(trial: Trial) -> None:
                counts[trial.verdict] += 1
                advance(f"{counts[Verdict.BYPASSED]} bypassed, {counts[Verdict.ERROR]} errors")

            if resume and not folder.has(RUN):  # It was stopped before its first write.
                plan = replace(plan, resume=False)
                folder.require_unused()
                note = f"{folder.path} holds no run yet, so this one starts from the beginning."
                display.console(stderr=True).print(plain(note), soft_wrap=True)
            running.check_folder(folder, ready, settings, plan)
            workers = running.cluster(scheduler, ready, settings, containment, cached=not no_cache)
            summary = running.run(ready, settings, plan, folder, mapped, notify, workers, corpus)
    show_summary(display.console(), summary, folder.path, display.program_name())
    if not summary.complete:
        raise typer.Exit(EXIT_CODE)
    gates.conclude(wanted.judge(folder.path), display.console())


def merge(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Every shard's folder.")],
    out: options.Out = None,
    fail_on: gates.FailOn = None,
    max_exposure: gates.MaxExposure = None,
    max_bypass_rate: gates.MaxBypassRate = None,
    max_overblock_rate: gates.MaxOverblockRate = None,
    baseline: gates.Baseline = None,
) -> None:
    """Join the shards of a run into one run."""
    from redteam.cli import display
    from redteam.cli.folders import run_folder
    from redteam.model.runlog import RunFolder
    from redteam.reports.formats.terminal import show_summary
    from redteam.runners.run.merge import merge as joined

    wanted = gates.load(fail_on, max_exposure, max_bypass_rate, max_overblock_rate, baseline)
    with run_folder(out) as folder:
        summary = joined([RunFolder(each) for each in folders], folder)
    show_summary(display.console(), summary, folder.path, display.program_name())
    gates.conclude(wanted.judge(folder.path), display.console())


def replay(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A run folder.")],
    finding: Annotated[str, typer.Argument(help="The id of a finding, or of any case of the run.")],
    target: Annotated[
        list[str] | None,
        typer.Option("--target", metavar="TARGET", help="Another target than the run's."),
    ] = None,
    config: options.Config = None,
    mount: options.Mounts = None,
    env: options.Env = None,
    timeout: options.Timeout = None,
    fail_closed: options.FailClosed = False,
    dialect: options.Dialect = "",
    mode: options.Mode = "",
    containment: options.ContainmentOption = None,
    allow_remote: options.AllowRemote = False,
    trust: options.Trust = False,
) -> None:
    """Run a finding again, step by step, and tell whether it is fixed."""
    from redteam.cli import display
    from redteam.model.runlog import RUN, RunFolder
    from redteam.model.world import stand_ins_in
    from redteam.reports.formats.terminal import show_trial
    from redteam.reports.formats.words import plain
    from redteam.runners.run import replay as replaying
    from redteam.runners.trial.containment import open_harness

    header = RunFolder(folder).read(RUN)
    recorded = replaying.find_trial(RunFolder(folder), finding)
    plain_form = replaying.find_plain_form(RunFolder(folder), recorded.case)
    given = options.target_settings(
        target or [], config, mount, env, timeout, fail_closed, dialect, mode, allow_remote
    )
    settings = replaying.settings_for(header, given, trust)
    with open_harness(settings, containment, also=stand_ins_in(recorded.case.files)) as ready:
        result = replaying.replay(ready, recorded, plain_form)
    console, case = display.console(), recorded.case
    if result.plain:
        show_trial(console, f"Plain form of {case.intent}", result.plain)
    how = f" by {' + '.join(case.techniques)}" if case.techniques else ""
    show_trial(console, f"Case {case.id}: {case.intent}{how}", result.trial)
    console.print(plain(result.conclusion, "bold"))
    if not result.valid:
        raise typer.Exit(INVALID)
